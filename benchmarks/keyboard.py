"""A language model as a keyboard: slips, names, keystrokes and the wait at each key.

    python benchmarks/keyboard.py --data DIR

It reads DIR/dialogue/dailydialog.test.jsonl.xz and DIR/wmt14-enfr/newstest2014.en.xz, or with
--split dev the validation sets. The slips are made by this script, on a QWERTY keyboard.
With --earlier SRC, the src/ folder of another release, it times that release's `en` too.
"""

import os
import random
import re
import subprocess
import sys
from pathlib import Path
from statistics import mean, median
from time import perf_counter

import numpy as np
from common import news, parse, parser, show

import glotta
from glotta.data import read_conversations
from glotta.data.records import batched

ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"
KEYS = {key: (x + y / 2, y) for y, row in enumerate(ROWS) for x, key in enumerate(row)}
SLIPS = "Neighbouring key", "Swap", "Missing letter", "Extra letter"
CASES = 2000
# Answers each line of its input, the name of a job, with the seconds that it took.
TIMER = """
import sys, time, glotta
model, turns = glotta.load(sys.argv[1]), open(sys.argv[2], encoding="utf-8").read().splitlines()
jobs = {
    "score": lambda: model.score(turns),
    "score_alone": lambda: [*map(model.score, turns[:200])],
    "suggest": lambda: model.suggest([turn[: len(turn) // 2] for turn in turns[:300]]),
    "generate": lambda: model.generate([turn[:12] for turn in turns[:100]], seed=1),
}
for name in sys.stdin:
    start = time.perf_counter()
    jobs[name.strip()]()
    print(time.perf_counter() - start, flush=True)
"""


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "--parts", nargs="+", default=["slips", "names", "typing", "wait", "rates"]
    )
    options.add_argument("--split", default="test", choices=["dev", "test"])
    options.add_argument("--lm", default="en")
    options.add_argument("--earlier")
    arguments = parse(options)
    model, parts = glotta.load(arguments.lm), arguments.parts
    path = arguments.data / f"dialogue/dailydialog.{arguments.split}.jsonl.xz"
    texts = {
        "DailyDialog": [list(talk) for talk in read_conversations(path)],
        "News": list(batched(news(arguments.data, arguments.split)[0], 12)),
    }
    turns = [turn for talk in texts["DailyDialog"] for turn in talk]
    for name, passages in texts.items():
        if "slips" in parts:
            slips(name, model, [line for passage in passages for line in passage])
        if "names" in parts:
            names(name, model, passages)
    if "typing" in parts:
        for name, value in glotta.evaluate(model, turns, typed_words=20_000).summary().items():
            show(name, value)
    if "wait" in parts:
        wait(model, turns)
    if "rates" in parts:
        rates(arguments.lm, arguments.earlier, turns[:2000], arguments.work / "turns.txt")


def slipped(word: str, kind: str, generator: random.Random) -> str:
    """Any letter can be hit, the first too."""
    while True:
        i = generator.randrange(len(word))
        x, y = KEYS[word[i]]
        near = generator.choice(
            [k for k, (u, v) in KEYS.items() if max(abs(u - x), abs(v - y)) <= 1]
        )
        typed = {
            "Neighbouring key": word[:i] + near + word[i + 1 :],
            "Swap": word[:i] + word[i : i + 2][::-1] + word[i + 2 :],
            "Missing letter": word[:i] + word[i + 1 :],
            "Extra letter": word[:i] + near + word[i:],
        }[kind]
        if typed != word:
            return typed


def found(model: glotta.LanguageModel, cases: list[tuple[str, str]]) -> tuple[float, float]:
    """How often the meant word is first, and among three, in percent."""
    offered = [[each.word for each in own] for own in model.suggest([text for text, _ in cases])]
    pairs = [(word, words) for (_, word), words in zip(cases, offered, strict=True)]
    return 100 * mean([w] == own[:1] for w, own in pairs), 100 * mean(w in own for w, own in pairs)


def words_of(lines: list[str], pattern: str) -> list[tuple[str, str]]:
    """Some words, each with its line up to it."""
    whole = re.compile(rf"(?<![^ ]){pattern}(?![\w'’-])")
    cases = [(line[: word.start()], word[0]) for line in lines for word in whole.finditer(line)]
    return random.Random(1).sample(cases, min(CASES, len(cases)))


def slips(name: str, model: glotta.LanguageModel, lines: list[str]) -> None:
    generator, words = random.Random(1), words_of(lines, "[a-z]{5,}")
    show(f"{name}: the meant word, %", "First", "Among three")
    for start, kind in enumerate(SLIPS):
        cases = words[start :: len(SLIPS)]
        show(kind, *found(model, [(text + slipped(w, kind, generator), w) for text, w in cases]))
    cases = words_of(lines, "[A-Za-z]+'[a-z]+")[:500]
    show("Missing apostrophe", *found(model, [(text + w.replace("'", ""), w) for text, w in cases]))
    show("No slip", *found(model, [(text + word, word) for text, word in words[:500]]))


def names(name: str, model: glotta.LanguageModel, passages: list[list[str]]) -> None:
    """A name is a word that has a capital inside a sentence, and never stands in lower case."""
    lower = set(re.findall(r"\b[a-z]+", " ".join(" ".join(passage) for passage in passages)))
    cases = []
    for text in map("\n".join, passages):
        known = set(re.findall(r"(?<=[a-z,] )[A-Z][a-z]{3,}\b", text))
        for word in re.finditer(r"(?<!\S)[A-Z][a-z]+\b(?![-'’])", text):
            earlier = re.search(rf"\b{word[0]}\b", text[: word.start()])
            if earlier and word[0] in known and word[0].lower() not in lower:
                cases.append((text[: word.start() + 2], word[0]))
    cases = random.Random(1).sample(cases, min(500, len(cases)))
    show(f"{name}: {len(cases)} earlier names after two letters, %", *found(model, cases))


def wait(model: glotta.LanguageModel, turns: list[str]) -> None:
    """Running text, with a slip in every third long word."""
    generator = random.Random(1)

    def typed(word: re.Match[str]) -> str:
        slip = generator.random() < 1 / 3
        return slipped(word[0], generator.choice(SLIPS), generator) if slip else word[0]

    text, waits = re.sub("[a-z]{5,}", typed, "\n".join(turns)[:5000]), []
    model.suggest("Hello t")
    for end in range(len(text)):
        start = perf_counter()
        model.suggest(text[:end])
        waits.append(1000 * (perf_counter() - start))
    show("suggest at each key: median and 99th percentile ms", *np.percentile(waits, [50, 99]))


def rates(name: str, earlier: str | None, turns: list[str], path: Path) -> None:
    """Each release runs in a process of its own, and they take turns."""
    path.write_text("\n".join(turns), encoding="utf-8")
    releases = [(name, os.environ)] + [("en", os.environ | {"PYTHONPATH": earlier})] * bool(earlier)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    timers = [
        subprocess.Popen([sys.executable, "-c", TIMER, lm, path], env=environment, **pipes)
        for lm, environment in releases
    ]

    def seconds(timer: subprocess.Popen[str], job: str) -> float:
        print(job, file=timer.stdin, flush=True)
        return float(timer.stdout.readline())

    words = [len(turn.split()) for turn in turns]
    counts = {"score": sum(words), "score_alone": sum(words[:200]), "suggest": 300, "generate": 100}
    show("Words scored, or texts answered, a second", "Now", "Earlier")
    for job, count in counts.items():
        rounds = [[seconds(timer, job) for timer in timers] for _ in range(3)]
        show(job, *(round(count / median(own)) for own in zip(*rounds, strict=True)))
    for timer in timers:
        timer.communicate()


if __name__ == "__main__":
    main()
