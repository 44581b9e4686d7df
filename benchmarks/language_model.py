"""Test perplexity within a time, and the speed of suggesting and scoring.

    python benchmarks/language_model.py --data DIR --corpus ptb --time 130s --speed
    python benchmarks/language_model.py --data DIR --corpus wikitext-2 --time 30m --cores 2

DIR/CORPUS/ holds {train,valid,test}.txt.xz. A model that is already in --work is used as it is.
"""

from pathlib import Path
from time import perf_counter

import numpy as np
from common import command, lines, median_seconds, parse, parser, show

import glotta


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--corpus", default="ptb")
    options.add_argument("--time", default="130s")
    options.add_argument("--tokenizer", default="word")
    options.add_argument("--speed", action="store_true")
    arguments = parse(options)
    folder = arguments.data / arguments.corpus
    path = arguments.work / f"{arguments.corpus}-{arguments.tokenizer}-{arguments.time}.glotta"
    if not path.exists():
        files = folder / "train.txt.xz", "--valid", folder / "valid.txt.xz", "-o", path
        settings = "--time", arguments.time, "--tokenizer", arguments.tokenizer
        show("Training: seconds, MB", *command("train", "lm", *files, *settings))
        for name, value in glotta.evaluate(path, folder / "test.txt.xz").summary().items():
            show(name, value)
    if arguments.speed:
        speed(path, [line.strip() for line in lines(folder / "test.txt.xz") if line.strip()])


def speed(path: Path, text: list[str]) -> None:
    model = glotta.load(path)
    model.suggest("")
    typed, waits = " ".join(text)[:2000], []
    for end in range(len(typed)):
        start = perf_counter()
        model.suggest(typed[:end])
        waits.append(1000 * (perf_counter() - start))
    show("suggest at each key: median and 99th percentile ms", *np.percentile(waits, [50, 99]))
    some = text[:1000]
    words = sum(len(line.split()) for line in some)
    together, alone = median_seconds(lambda: model.score(some), lambda: [*map(model.score, some)])
    show("Words scored a second: a list, one line a call", words / together, words / alone)
    show("One suggestion by the command: seconds, MB", *command("suggest", "-m", path, "the "))
    path.with_name("text.txt").write_text("\n".join(text))
    seconds, _ = command("score", "-m", path, "-i", path.with_name("text.txt"))
    show("Words scored a second by the command", len(" ".join(text).split()) / seconds)


if __name__ == "__main__":
    main()
