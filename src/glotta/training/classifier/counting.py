"""Training a `spelling` model on users' examples, from nothing or on top of another."""

from collections import Counter, defaultdict

import numpy as np

from glotta.errors import DataError
from glotta.models.classifier.model import Classifier
from glotta.models.classifier.rows import Postings
from glotta.training.classifier.examples import Examples
from glotta.training.classifier.run import ClassifierRun, Trained
from glotta.training.classifier.spelling import Vocabulary, assemble, estimate_column

_MOST_WORDS = 4_000_000  # shared among the labels
_TIME_TO_COUNT = 0.6  # of the time allowed
_LEAST_GRAM_GAIN = 1e-4
_LOGIT_SCALE = (0.57, 0.3)  # near what calibration gives the built-in model


def train_spelling(
    examples: Examples, labels: list[str], start: Classifier | None, run: ClassifierRun
) -> Trained:
    """Give each label in the data a column of its own. No column of `start` changes."""
    vocabularies = _count(examples, run)
    old = start.file.arrays if start else {}
    old_count = len(start.labels) if start else 0
    for label in range(old_count, len(labels)):
        if label not in vocabularies:
            raise DataError(f"No letters were read for the label {labels[label]!r}. Give it text.")
    added = len(labels) - old_count
    owners: list[int] = old["owners"].tolist() if start else []
    unlisted: list[float] = old["unlisted"].tolist() if start else []
    unlisted[old_count:old_count] = [0.0] * added
    words, grams = [], []
    if start:
        words, grams = ([_make_room(start, name, added)] for name in ("words", "grams"))
    for label, vocabulary in sorted(vocabularies.items()):
        place = label
        if label < old_count:
            place = len(unlisted)
            owners.append(label)
            unlisted.append(0.0)
        column = estimate_column([vocabulary], place, _LEAST_GRAM_GAIN)
        unlisted[place] = column.unlisted
        words.append(column.words)
        grams.append(column.grams)
    bias: list[float] = old["bias"].tolist() if start else []
    arrays = assemble(
        Postings.join(words),
        Postings.join(grams),
        owners=owners,
        unlisted=unlisted,
        bias=bias + [float(np.median(bias or 0))] * added,
        logit_scale=old["sharpness"].tolist() if start else _LOGIT_SCALE,
    )
    return Trained(arrays, {})


def _count(examples: Examples, run: ClassifierRun) -> dict[int, Vocabulary]:
    run.begin("reading", run.examples, _TIME_TO_COUNT)
    most = _MOST_WORDS // len(examples.counts)
    vocabularies: dict[int, Vocabulary] = {}
    for labels, texts in examples.batches():
        by_label: dict[int, Counter[str]] = defaultdict(Counter)
        for label, text in zip(labels.tolist(), texts[: run.steps_left()], strict=False):
            by_label[label][text] += 1
        for label, counts in by_label.items():
            vocabulary = Vocabulary.of(counts)
            if label in vocabularies:
                vocabulary = Vocabulary.join([vocabularies[label], vocabulary]).commonest(most)
            if len(vocabulary.amounts):
                vocabularies[label] = vocabulary
        run.advance(len(texts[: run.steps_left()]), "counting words")
        if run.done() >= 1:
            break
    return vocabularies


def _make_room(start: Classifier, table: str, added: int) -> Postings:
    """A table whose extra columns have moved up, past the columns of the added labels."""
    postings = Postings.unpack(start.file, table)
    postings.columns[postings.columns >= len(start.labels)] += added
    return postings
