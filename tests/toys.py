"""Made-up data that a network learns in a second or two."""

import random
import subprocess
import sys
from contextlib import contextmanager

import httpx

ANIMALS = {"cat": "chat", "dog": "chien", "horse": "cheval", "rabbit": "lapin", "wolf": "loup"}
COLOURS = {"black": "noir", "white": "blanc", "grey": "gris", "golden": "doré", "red": "roux"}
VERBS = {"sees": "voit", "follows": "suit", "hears": "entend", "wakes": "réveille"}
SOUNDS = {"a": "ɑ", "i": "iː", "o": "oʊ", "k": "k", "s": "s", "t": "t", "m": "m", "x": "k s"}


def sentence_pairs(count, seed=0):
    generator, pairs = random.Random(seed), []

    def animal():
        name, colour = generator.choice([*ANIMALS]), generator.choice([*COLOURS])
        if generator.random() < 0.3:
            return name, ANIMALS[name]
        return f"{colour} {name}", f"{ANIMALS[name]} {COLOURS[colour]}"

    for _ in range(count):
        first, second, verb = animal(), animal(), generator.choice([*VERBS])
        english = f"The {first[0]} {verb} a {second[0]}."
        pairs.append((english, f"Le {first[1]} {VERBS[verb]} un {second[1]}."))
    return pairs


def lexicon(count, seed=0):
    generator = random.Random(seed)
    words = ["".join(generator.choices([*SOUNDS], k=generator.randint(3, 6))) for _ in range(count)]
    return [(word.upper(), " ".join(SOUNDS[letter] for letter in word)) for word in words]


def write_table(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def run_process(*arguments, stdin=b"", **options):
    """Run the real command in a process of its own."""
    command = [sys.executable, "-m", "glotta", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=300, **options)


@contextmanager
def serving(*arguments):
    """A client of a real server on loopback."""
    command = [sys.executable, "-m", "glotta", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            address = process.stdout.readline().decode().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
                client.process = process
                yield client
        finally:
            process.terminate()
