"""Test perplexity within a budget, with and without the cache, and beside KenLM.

    python benchmarks/language_model.py --data DIR --corpus ptb --train "--time 30m"
    python benchmarks/language_model.py --data DIR --corpus wikitext-2 --parts quality

DIR/CORPUS/ holds {train,valid,test}.txt.xz. A model that is already in --work is used as it is.
The parts kenlm and speed need the Python module kenlm, and its program lmplz on the PATH.
"""

import math
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import Any

from common import command, lines, median_seconds, parse, parser, show

import glotta


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=["quality", "kenlm", "speed"])
    options.add_argument("--corpus", default="ptb")
    options.add_argument("--train", default="--time 130s", help="options of glotta train")
    arguments = parse(options)
    folder, parts = arguments.data / arguments.corpus, arguments.parts
    path = arguments.work / f"{arguments.corpus}.glotta"
    if not path.exists():
        files = folder / "train.txt.xz", "--valid", folder / "valid.txt.xz", "-o", path
        settings = "--tokenizer", "word", "--seed", 1, *arguments.train.split()
        show("Training: seconds, MB", *command("train", "lm", *files, *settings))
    model, text = glotta.load(path), lines(folder / "test.txt.xz")
    if "quality" in parts:
        quality(model, text)
    if "kenlm" in parts:
        total = sum(map(kenlm_model(folder, path).score, map(for_kenlm, text)))
        words = sum(len(line.split()) + 1 for line in text)
        show("KenLM: perplexity by line", math.pow(10, -total / words))
    if "speed" in parts:
        speed(model, kenlm_model(folder, path), text[:1000])


def quality(model: glotta.LanguageModel, text: list[str]) -> None:
    arrays = {name: a for name, a in model.file.arrays.items() if not name.startswith("cache.")}
    plain = glotta.LanguageModel(replace(model.file, arrays=arrays))
    cached, uncached = (glotta.evaluate(each, text).summary() for each in (model, plain))
    show("", "With the cache", "Without")
    for name, value in cached.items():
        show(name, value, uncached[name])


def for_kenlm(line: str) -> str:
    """The corpora's <unk> is an ordinary word, which lmplz would refuse."""
    return line.replace("<unk>", "<rare>")


def kenlm_model(folder: Path, beside: Path) -> Any:
    """Unpruned 5-grams, with modified Kneser-Ney smoothing."""
    import kenlm

    path = beside.with_suffix(".arpa")
    if not path.exists():
        text = "".join(f"{for_kenlm(line)}\n" for line in lines(folder / "train.txt.xz"))
        subprocess.run(["lmplz", "-o5", "-S1G", "--arpa", path], input=text.encode(), check=True)
    return kenlm.Model(str(path))


def speed(model: glotta.LanguageModel, peer: Any, text: list[str]) -> None:
    words, theirs = sum(len(line.split()) for line in text), [*map(for_kenlm, text)]
    seconds = median_seconds(
        lambda: [*map(peer.score, theirs)],
        lambda: model.score(text),
        lambda: [*map(model.score, text)],
    )
    show("", "KenLM", "A list", "One line a call")
    show("Words scored a second", *(round(words / each) for each in seconds))


if __name__ == "__main__":
    main()
