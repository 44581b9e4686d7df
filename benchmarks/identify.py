"""The built-in language identifier beside its peers, by public calls with default settings.

    pip install -r benchmarks/requirements-classify.txt
    python benchmarks/identify.py --data DIR accuracy | speed | languages

DIR/langid/eval/SET/CODE.txt.xz holds a text a line. `speed` needs Linux and a quiet machine.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import eldc
import numpy as np

import glotta
from glotta.data import read_lines

LINGUA_SETS = ("lingua-words", "lingua-pairs", "lingua-sentences")
FLORES = "flores200-dev"
PEER_CODES = {"no": "nb", "iw": "he", "jw": "jv", "zh-Hant": "zh", "fil": "tl", "cmn": "zh"}
BINS = 15

Texts = dict[str, list[str]]
System = Callable[[list[str]], list[str]]


def read_set(data: Path, name: str) -> Texts:
    paths = sorted((data / "langid" / "eval" / name).glob("*.txt.xz"))
    return {path.name.split(".")[0]: list(read_lines(path)) for path in paths}


def by_language(system: System, texts: Texts, most: int | None = None) -> dict[str, float]:
    scores = {}
    for language, lines in texts.items():
        answers = system(lines[:: len(lines) // most or 1][:most] if most else lines)
        scores[language] = 100 * np.mean([PEER_CODES.get(a, a) == language for a in answers])
    return scores


def mean_accuracy(system: System, texts: Texts, most: int | None = None) -> str:
    return f"{np.mean(list(by_language(system, texts, most).values())):.1f}"


def calibration_error(texts: Texts, languages: list[str] | None) -> str:
    answers = glotta.identify([t for lines in texts.values() for t in lines], languages=languages)
    truth = [language for language, lines in texts.items() for _ in lines]
    gaps = answers.probabilities - (np.array(answers.labels) == truth)
    bins = np.minimum(answers.probabilities * BINS, BINS - 1).astype(int)
    return f"{np.abs(np.bincount(bins, gaps)).sum() / len(truth):.3f}"


def ours(languages: list[str] | None) -> System:
    return lambda lines: glotta.identify(lines, languages=languages).labels


def peers() -> dict[str, tuple[System, int | None]]:
    """Each peer, and how many texts a language it is given if not all."""
    import heliport
    import langcodes
    import lingua
    import pycld2

    detector = lingua.LanguageDetectorBuilder.from_all_languages().build()
    heli = heliport.Identifier()

    def ask_lingua(line: str) -> str:
        found = detector.detect_language_of(line)
        return found.iso_code_639_1.name.lower() if found else "und"

    def ask_heliport(line: str) -> str:
        return langcodes.standardize_tag(heli.identify(line, ignore_confidence=True), macro=True)

    def ask_cld2(line: str) -> str:
        return pycld2.detect("".join(filter(str.isprintable, line)), bestEffort=True)[2][0][1]

    askers = {"lingua": ask_lingua, "heliport": ask_heliport, "CLD2": ask_cld2, "ELDC": eldc.detect}
    return {
        name: (lambda lines, ask=ask: list(map(ask, lines)), 100 if name == "lingua" else None)
        for name, ask in askers.items()
    }


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def accuracy(data: Path) -> None:
    sets, flores = [read_set(data, name) for name in LINGUA_SETS], read_set(data, FLORES)
    theirs = list(sets[0])
    row("System", "Words", "Pairs", "Sentences", "FLORES")
    row("glotta, among 75", *(mean_accuracy(ours(theirs), texts) for texts in sets), "")
    row("glotta, among all", *(mean_accuracy(ours(None), texts) for texts in (*sets, flores)))
    row("calibration, among 75", *(calibration_error(texts, theirs) for texts in sets), "")
    row("calibration, among all", *(calibration_error(texts, None) for texts in (*sets, flores)))
    for name, (system, most) in peers().items():
        row(name, *(mean_accuracy(system, texts, most) for texts in (*sets, flores)))
    codes = [code for code in eldc.LANGUAGES if PEER_CODES.get(code, code) in theirs]
    shared = [PEER_CODES.get(code, code) for code in eldc.set_languages(codes)]
    sets = [{language: texts[language] for language in shared} for texts in sets]
    for name, system in (("glotta", ours(shared)), ("ELDC", lambda t: list(map(eldc.detect, t)))):
        row(f"{name}, on {len(shared)}", *(mean_accuracy(system, texts) for texts in sets), "")


def languages(data: Path) -> None:
    """The model card's table: accuracy by language, among all languages."""
    scores = [by_language(ours(None), read_set(data, name)) for name in (*LINGUA_SETS, FLORES)]
    model = glotta.load("languages")
    for label in model.labels:
        cells = (f"{score[label]:.0f}" if label in score else "" for score in scores)
        row(f"`{label}`", model.names[label], *cells)


def best_seconds(jobs: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The shortest time of each job. They take turns, so that all meet the same conditions."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            start = perf_counter()
            job()
            best[name] = min(best[name], perf_counter() - start)
    return best


def run_command(*arguments: str, environment: dict[str, str] | None = None) -> float:
    """Run `glotta identify`, and give its peak memory in MB as GNU time reports it."""
    command = ["/usr/bin/time", "-f", "%M", sys.executable, "-m", "glotta", "identify", *arguments]
    result = subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment, check=True
    )
    return int(result.stderr.split()[-1]) * 1024 / 1e6


def speed(data: Path) -> None:
    lines = [line for texts in read_set(data, LINGUA_SETS[2]).values() for line in texts]
    shuffled = random.Random(0).sample(lines, len(lines))
    one, two = (glotta.load("languages", threads=threads) for threads in (1, 2))
    for order, texts in (("by language", lines), ("shuffled", shuffled)):
        jobs = {
            "ELDC": lambda texts=texts: list(map(eldc.detect, texts)),
            "list, one thread": lambda texts=texts: one.classify(texts),
            "list, two threads": lambda texts=texts: two.classify(texts),
            "spans, one thread": lambda texts=texts: one.spans(texts),
            "one a call": lambda texts=texts: list(map(glotta.identify, texts)),
        }
        seconds = best_seconds(jobs, 15)
        for name, taken in seconds.items():
            row(name, order, f"{len(texts) / taken:,.0f}/s", f"{seconds['ELDC'] / taken:.2f}x ELDC")
    with tempfile.TemporaryDirectory() as folder:
        large, document = Path(folder, "large.txt"), Path(folder, "document.txt")
        large.write_text("".join(f"{line}\n" for line in lines) * 150, encoding="utf-8")
        document.write_bytes(" ".join(lines * 3).encode()[: 10**7].rpartition(b" ")[0])
        commands = {
            "one sentence": ["el tren sale a las ocho"],
            "a 10 MB document": ["-i", str(document)],
            f"{len(lines) * 150:,} lines, one thread": ["-i", str(large), "--threads", "1"],
            f"{len(lines) * 150:,} lines, two threads": ["-i", str(large), "--threads", "2"],
        }
        for name, arguments in commands.items():
            taken = best_seconds({name: lambda given=arguments: run_command(*given)}, 2)[name]
            row(f"command, {name}", f"{taken:.2f} s", f"{run_command(*arguments):.0f} MB")
        start = perf_counter()
        peak = run_command("hola", environment=os.environ | {"NUMBA_CACHE_DIR": folder})
        row("command, first run", f"{perf_counter() - start:.1f} s", f"{peak:.0f} MB")


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, speed, languages)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    eldc.init()
    parts[arguments.part](arguments.data)


if __name__ == "__main__":
    main()
