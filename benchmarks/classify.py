"""The classifier with no options beside fastText and a linear SVM, each on one thread.

    pip install -r benchmarks/requirements-classify.txt
    python benchmarks/classify.py --data DIR [PART ...]

The parts are clinc150, trec, sst2, reuters, goemotions and few, which all run by default, and
large. DIR/classify/ holds NAME.{train,test}.tsv.xz (label, TAB, text; GoEmotions has commas
between its labels, and a dev set), and reuters.{train,test}.jsonl.xz with "labels" and "text".
"""

import ctypes
import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from time import perf_counter

import fasttext
import numpy as np
from common import command, median_seconds, parse, parser, show
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import glotta
from glotta.data import read_labelled

M_PERTURB = -6
LARGE_LINES = 10_000_000
SEEDS = range(3)

Rows = list[tuple[list[str], str]]


def read(folder: Path, name: str, *parts: str) -> list[Rows]:
    """Of Reuters, the stories with one topic, among the topics that both parts have."""
    paths = (next(folder.glob(f"{name}.{part}.*")) for part in parts)
    sets = [[(",".join(row[:-1]).split(","), row[-1]) for row in read_labelled(p)] for p in paths]
    if name == "reuters":
        shared = set.intersection(*({tuple(labels) for labels, _ in rows} for rows in sets))
        return [[r for r in rows if len(r[0]) == 1 and tuple(r[0]) in shared] for rows in sets]
    return sets


def texts_of(rows: Rows) -> list[str]:
    return [text for _, text in rows]


def f1(rows: Rows, answers: list[list[str]]) -> np.ndarray:
    """Micro F1, which for one label a text is accuracy, and macro F1."""
    binarizer = MultiLabelBinarizer().fit(labels for labels, _ in rows)
    truth, given = binarizer.transform(labels for labels, _ in rows), binarizer.transform(answers)
    return 100 * np.array([f1_score(truth, given, average=how) for how in ("micro", "macro")])


def timed(job: Callable, *arguments: object, **options: object) -> tuple:
    start = perf_counter()
    return job(*arguments, **options), perf_counter() - start


def train_glotta(rows: Rows, seed: int = 0) -> glotta.Classifier:
    return glotta.train_classifier(rows, seed=seed, threads=1, quiet=True)


def glotta_f1(model: glotta.Classifier, test: Rows) -> np.ndarray:
    return f1(test, [[tag.label for tag in tags] for tags in model.tags(texts_of(test))])


def train_svm(rows: Rows, words_only: bool = False, **options: object) -> Callable:
    """Gives a function from texts to their scores and the labels."""
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    svm, labels = LinearSVC(random_state=0, **options), [own for own, _ in rows]
    if any(len(own) > 1 for own in labels):
        svm, y = OneVsRestClassifier(svm), MultiLabelBinarizer().fit_transform(labels)
    else:
        y = [own[0] for own in labels]
    words = TfidfVectorizer(sublinear_tf=True)
    pipeline = make_pipeline(words if words_only else features, svm).fit(texts_of(rows), y)

    def scores(texts: list[str]) -> tuple[np.ndarray, list[str]]:
        found = pipeline.decision_function(texts)
        return np.c_[-found, found] if found.ndim == 1 else found, sorted(set().union(*labels))

    return scores


def tokens(text: str) -> str:
    return " ".join(re.findall(r"\w+|\S", text.lower()))


def train_fasttext(rows: Rows, **options: object):
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for labels, text in random.Random(0).sample(rows, len(rows)):  # it does not shuffle
            print(*(f"__label__{label}" for label in labels), tokens(text), file=file)
        file.flush()
        # On one thread fastText leaves most of its matrix as it found it, and may end in NaN.
        ctypes.CDLL(None).mallopt(M_PERTURB, 255)  # glibc then hands out zeros
        model = fasttext.train_supervised(file.name, thread=1, verbose=0, **options)
        ctypes.CDLL(None).mallopt(M_PERTURB, 0)
    return model


def fasttext_scores(model) -> Callable:
    def scores(texts: list[str]) -> tuple[np.ndarray, list[str]]:
        ranked = zip(*model.predict(list(map(tokens, texts)), k=-1), strict=True)
        rows = [dict(zip(*own, strict=True)) for own in ranked]
        names = [label.removeprefix("__label__") for label in model.labels]
        return np.array([[row.get(label, 0) for label in model.labels] for row in rows]), names

    return scores


def peer_f1(scores: Callable, test: Rows, dev: Rows | None = None) -> np.ndarray:
    """The best label, and with `dev` also all above the one threshold that does best there."""

    def answers(found: np.ndarray, names: list[str], threshold: float) -> list[list[str]]:
        chosen = (found > threshold) | np.eye(len(names), dtype=bool)[found.argmax(axis=1)]
        return [[names[at] for at in np.flatnonzero(row)] for row in chosen]

    threshold = np.inf
    if dev:
        found, names = scores(texts_of(dev))
        tried = np.quantile(found, np.linspace(0.93, 0.99, 7))
        threshold = max(tried, key=lambda each: f1(dev, answers(found, names, each)).sum())
    return f1(test, answers(*scores(texts_of(test)), threshold))


def compare(folder: Path, name: str) -> None:
    train, test = read(folder, name, "train", "test")
    dev = read(folder, name, "dev")[0] if name == "goemotions" else None
    train_glotta(train[::10]).tags(texts_of(test))  # loads the compiled kernels
    models, seconds = zip(*(timed(train_glotta, train, seed) for seed in SEEDS), strict=True)
    scores = np.array([glotta_f1(model, test) for model in models])
    show(name, "glotta", *scores.mean(axis=0), mean(seconds), scores.round(1).tolist())
    for options in [{}, {"class_weight": "balanced"}][: 1 + (name == "reuters")]:
        svm, taken = timed(train_svm, train, name == "reuters", **options)
        show(name, f"SVM {options}", *peer_f1(svm, test, dev), taken)
    tuned, taken = timed(train_fasttext, train, epoch=5 if dev else 25, lr=0.5, wordNgrams=2)
    show(name, "fastText, word pairs", *peer_f1(fasttext_scores(tuned), test, dev), taken)
    # fastText is timed at its fastest: with its defaults, on texts that are already tokenised.
    plain, texts = train_fasttext(train), texts_of(test) * (4000 // len(test) + 1)
    split = list(map(tokens, texts))
    ours, theirs = median_seconds(
        lambda: models[0].classify(texts), lambda: plain.predict(split), rounds=7
    )
    show(name, "texts a second; times fastText's", len(texts) / ours, theirs / ours)


def few_examples(folder: Path) -> None:
    """Means over five draws of the examples. Numbers for labels show what their names add."""
    for name, count in (
        ("clinc150", 1),
        ("clinc150", 5),
        ("clinc150", 10),
        ("sst2", 50),
        ("trec", 50),
    ):
        train, test = read(folder, name, "train", "test")
        by_label = defaultdict(list)
        for row in train:
            by_label[row[0][0]].append(row)
        numbers = {label: [str(number)] for number, label in enumerate(by_label)}
        scores = []
        for rng in map(random.Random, range(5)):
            few = [row for rows in by_label.values() for row in rng.sample(rows, count)]
            coded = [[(numbers[own[0]], text) for own, text in rows] for rows in (few, test)]
            named, numbered = (glotta_f1(train_glotta(a), b)[0] for a, b in ((few, test), coded))
            scores.append((named, numbered, peer_f1(train_svm(few), test)[0]))
        show(name, count, "glotta; with numbers for labels; SVM", *np.mean(scores, axis=0))


def train_large(folder: Path) -> None:
    """Time and memory for a label-sorted file, made by repeating each line with a number added."""
    train = sorted(read_labelled(folder / "trec.train.tsv.xz"))
    copies = -(-LARGE_LINES // len(train))
    with tempfile.TemporaryDirectory() as work:
        with (large := Path(work, "large.tsv")).open("w", encoding="utf-8") as file:
            for at, (label, text) in enumerate(train):
                file.writelines(f"{label}\t{text} {at * 7 + n * 1009}\n" for n in range(copies))
        print(
            f"{copies * len(train):,} lines; seconds and MB:",
            command("train", "classifier", large, "-q", "-o", model := f"{work}/m.glotta"),
        )
        print("Accuracy:", glotta.evaluate(model, folder / "trec.test.tsv.xz").accuracy)


def main() -> None:
    options = parser(__doc__)
    usual = ["clinc150", "trec", "sst2", "reuters", "goemotions", "few"]
    options.add_argument("parts", nargs="*", default=usual)
    arguments = parse(options)
    folder = arguments.data / "classify"
    for part in arguments.parts:
        job = {"few": few_examples, "large": train_large}.get(part)
        job(folder) if job else compare(folder, part)


if __name__ == "__main__":
    main()
