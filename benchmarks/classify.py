"""The classifier with no options beside fastText and a linear SVM, each on one thread.

    pip install -r benchmarks/requirements-classify.txt
    python benchmarks/classify.py --data DIR [--large]

DIR/classify/ holds {clinc150,trec}.{train,test}.tsv.xz: label, TAB, text.
"""

import argparse
import ctypes
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median
from time import perf_counter

import fasttext
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import glotta
from glotta.data import read_labelled

M_PERTURB = -6
LARGE_LINES = 10_000_000

Rows = list[tuple[str, str]]
Predict = Callable[[list[str]], list[str]]


def train_glotta(rows: Rows, seed: int, features: str | None = None) -> Predict:
    model = glotta.train_classifier(rows, features=features, seed=seed, threads=1, quiet=True)
    return lambda texts: model.classify(texts).labels


def train_svm(rows: Rows, seed: int) -> Predict:
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    labels, texts = zip(*rows, strict=True)
    return make_pipeline(features, LinearSVC(random_state=seed)).fit(texts, labels).predict


def train_fasttext(rows: Rows, seed: int, **options: float) -> Predict:
    def tokens(text: str) -> str:
        return " ".join(re.findall(r"\w+|\S", text.lower()))

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        order = random.Random(seed).sample(range(len(rows)), len(rows))  # it does not shuffle
        file.writelines(f"__label__{rows[at][0]} {tokens(rows[at][1])}\n" for at in order)
        file.flush()
        # On one thread fastText leaves most of its matrix as it found it, and may end in NaN.
        ctypes.CDLL(None).mallopt(M_PERTURB, 255)  # glibc then hands out zeros
        model = fasttext.train_supervised(file.name, thread=1, seed=seed, verbose=0, **options)
        ctypes.CDLL(None).mallopt(M_PERTURB, 0)
    return lambda texts: [
        found[0].removeprefix("__label__") for found in model.predict(list(map(tokens, texts)))[0]
    ]


SYSTEMS = {
    "glotta": (train_glotta, 5),
    "glotta, words": (partial(train_glotta, features="words"), 5),
    "linear SVM": (train_svm, 1),
    "fastText, defaults": (train_fasttext, 1),
    "fastText, word pairs": (partial(train_fasttext, epoch=25, lr=0.5, wordNgrams=2), 5),
    "fastText, n-grams": (partial(train_fasttext, epoch=25, lr=1, wordNgrams=2, minn=2, maxn=5), 1),
}


def time_command(data: Path, folder: str) -> str:
    command = ["/usr/bin/time", "-f", "%e s, %M KiB", sys.executable, "-m", "glotta", "train"]
    command += ["classifier", str(data), "-q", "-o", f"{folder}/model.glotta"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr.strip()


def compare(train_path: Path, test: Rows) -> None:
    train = list(read_labelled(train_path))
    truth, texts = map(list, zip(*test, strict=True))
    train_glotta(train[::50], 0)(texts)  # loads the compiled kernels
    for system, (fit, runs) in SYSTEMS.items():
        scores, training, predicting = [], [], []
        for seed in range(runs):
            start = perf_counter()
            predict = fit(train, seed)
            trained = perf_counter()
            answers = predict(texts)
            predicting.append(perf_counter() - trained)
            training.append(trained - start)
            scores.append(100 * mean(map(str.__eq__, map(str, answers), truth)))
        spread = f" ({min(scores):.1f} to {max(scores):.1f})" if runs > 1 else ""
        rate = len(texts) / median(predicting)
        print(
            f"| {system} | {mean(scores):.1f}{spread} | {median(training):.2f} s | {rate:,.0f}/s |"
        )
    with tempfile.TemporaryDirectory() as folder:
        print("The command:", time_command(train_path, folder))


def train_large(train_path: Path, test: Rows) -> None:
    """Time and memory for a label-sorted file, made by repeating each line with a number added."""
    train = sorted(read_labelled(train_path))
    copies = -(-LARGE_LINES // len(train))
    with tempfile.TemporaryDirectory() as folder:
        with (large := Path(folder, "large.tsv")).open("w", encoding="utf-8") as file:
            for at, (label, text) in enumerate(train):
                file.writelines(f"{label}\t{text} {at * 7 + n * 1009}\n" for n in range(copies))
        print(f"{copies * len(train):,} lines:", time_command(large, folder))
        print("Accuracy:", glotta.evaluate(f"{folder}/model.glotta", test).accuracy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--large", action="store_true", help="Train on ten million lines instead.")
    arguments = parser.parse_args()
    for name in ("trec",) if arguments.large else ("clinc150", "trec"):
        train, test = (
            arguments.data / "classify" / f"{name}.{p}.tsv.xz" for p in ("train", "test")
        )
        print(name)
        (train_large if arguments.large else compare)(train, list(read_labelled(test)))


if __name__ == "__main__":
    main()
