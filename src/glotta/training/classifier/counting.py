"""Training a `spelling` model on users' examples, from nothing or on top of another."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from glotta.errors import DataError
from glotta.models.classifier.model import Classifier
from glotta.models.classifier.postings import Postings
from glotta.training.classifier.examples import Examples
from glotta.training.classifier.run import ClassifierRun, Trained
from glotta.training.classifier.spelling import Column, Vocabulary, estimate_column

_MOST_WORDS = 4_000_000  # shared among the labels
_TIME_TO_COUNT = 0.6  # of the time allowed
_LEAST_GRAM_GAIN = 1e-4
_LOGIT_SCALE = (0.57, 0.3)  # near what calibration gives the built-in model


def train_spelling(
    examples: Examples, labels: list[str], start: Classifier | None, run: ClassifierRun
) -> Trained:
    """Give each label in the data a column of its own. No column of `start` changes."""
    old = start.file.arrays if start else {}
    old_count = len(start.labels) if start else 0
    lenient = bool(start.file.settings.get("lenient")) if start else True
    vocabularies = _count(examples, run, lenient)
    for label in range(old_count, len(labels)):
        if label not in vocabularies:
            raise DataError(f"No letters were read for the label {labels[label]!r}. Give it text.")
    added = len(labels) - old_count
    owners: list[int] = old["owners"].tolist() if start else []
    columns = {}
    for label, vocabulary in sorted(vocabularies.items()):
        place = label
        if label < old_count:
            place = len(labels) + len(owners)
            owners.append(label)
        columns[place] = estimate_column([vocabulary], place, _LEAST_GRAM_GAIN)

    def by_column(before: Iterable[Any], value: Callable[[Column], Any]) -> list[Any]:
        values = list(before)
        for place, column in sorted(columns.items()):
            values.insert(place, value(column))
        return values

    bias: list[float] = old["bias"].tolist() if start else []
    numbers = {
        "bias": bias + [float(np.median(bias or 0))] * added,
        "sharpness": old.get("sharpness", _LOGIT_SCALE),
        "unlisted": by_column(old.get("unlisted", ()), lambda column: column.unlisted),
    }
    arrays = {"owners": np.array(owners, np.int32)}
    if "fit" in old:
        arrays |= {name: old[name] for name in ("fit", "neighbours")}
        numbers["norms"] = by_column(old["norms"], lambda column: column.norms)
        numbers["offsets"] = by_column(old["offsets"], lambda _: 0)
    arrays |= {name: np.array(values, np.float32) for name, values in numbers.items()}
    for table in ("words", "grams"):
        parts = [_make_room(start, table, added)] if start else []
        arrays |= Postings.join(parts + [getattr(c, table) for c in columns.values()]).pack(table)
    scripts = start.file.settings.get("scripts", [""] * len(old["unlisted"])) if start else []
    return Trained(arrays, {"lenient": lenient, "scripts": by_column(scripts, lambda c: c.script)})


def _count(examples: Examples, run: ClassifierRun, lenient: bool) -> dict[int, Vocabulary]:
    run.begin("reading", run.examples, _TIME_TO_COUNT)
    most = _MOST_WORDS // len(examples.counts)
    vocabularies: dict[int, Vocabulary] = {}
    for labels, texts in examples.batches():
        by_label: dict[int, Counter[str]] = defaultdict(Counter)
        for label, text in zip(labels.tolist(), texts[: run.steps_left()], strict=False):
            by_label[label][text] += 1
        for label, counts in by_label.items():
            vocabulary = Vocabulary.of(counts, lenient)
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
