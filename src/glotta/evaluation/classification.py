"""How often a classifier is right, overall and by label, and what it confuses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from glotta.data import label_key
from glotta.errors import DataError
from glotta.evaluation.labels import LabelScore, label_table, unknown_line
from glotta.evaluation.tagging import TaggingEvaluation, evaluate_tags
from glotta.models.classifier.model import Classifier
from glotta.text.display import printable
from glotta.text.labels import LIST, SEPARATORS, split_label

_BATCH_CHARACTERS = 2_000_000
_CONFUSIONS_SHOWN = 10
_THRESHOLDS = 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99


class Coverage(NamedTuple):
    """The share of the texts that get an answer at a threshold, and the accuracy on those."""

    threshold: float
    coverage: float
    accuracy: float


@dataclass(frozen=True)
class ClassifierEvaluation:
    """`confusions` says how often each (true label, answer) occurred. Scores run from 0 to 100."""

    confusions: Counter[tuple[str, str]]
    unknown_labels: tuple[str, ...] = ()  # in the data but not the model, so always wrong
    coverage: tuple[Coverage, ...] = ()

    @property
    def examples(self) -> int:
        return sum(self.confusions.values())

    @property
    def accuracy(self) -> float:
        right = sum(count for (true, answer), count in self.confusions.items() if true == answer)
        return 100 * right / self.examples

    @property
    def macro_f1(self) -> float:
        """The mean F1 over the labels that the data has."""
        scores = self.by_label.values()
        return sum(score.f1 for score in scores) / len(scores)

    @property
    def by_label(self) -> dict[str, LabelScore]:
        examples, answers = Counter[str](), Counter[str]()
        for (true, answer), count in self.confusions.items():
            examples[true] += count
            answers[answer] += count
        return {
            label: LabelScore.of(self.confusions[label, label], answers[label], count)
            for label, count in sorted(examples.items())
        }

    def mistakes(self, most: int = _CONFUSIONS_SHOWN) -> list[tuple[str, str, int]]:
        """The commonest mistakes, as true label, answer and count."""
        mistakes = [(*pair, count) for pair, count in self.confusions.items() if pair[0] != pair[1]]
        return sorted(mistakes, key=lambda mistake: (-mistake[2], mistake))[:most]

    def summary(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        return {
            "accuracy": self.accuracy,
            "macro_f1": self.macro_f1,
            "examples": self.examples,
            "labels": {label: asdict(score) for label, score in self.by_label.items()},
            "confusions": [
                {"label": true, "answer": answer, "count": count}
                for true, answer, count in self.mistakes()
            ],
            "coverage": [row._asdict() for row in self.coverage],
            "unknown_labels": list(self.unknown_labels),
        }

    def table(self) -> list[str]:
        """A table that is safe to print on a terminal, with the headline last."""
        lines = label_table(self.by_label)
        if mistakes := self.mistakes():
            lines += ["", "Commonest confusions:"]
            lines += [
                f"{n:8,}  {true} taken for {answer or 'nothing'}" for true, answer, n in mistakes
            ]
        lines += [*unknown_line(self.unknown_labels), "", "--threshold  coverage  accuracy"]
        lines += [f"{t:11.2f}  {share:8.1f}  {right:8.1f}" for t, share, right in self.coverage]
        headline = f"Accuracy {self.accuracy:.2f}, macro F1 {self.macro_f1:.2f}"
        return list(map(printable, [*lines, "", f"{headline}, on {self.examples:,} examples"]))


def evaluate_classifier(
    model: Classifier, records: Iterable[tuple[str, ...]]
) -> ClassifierEvaluation | TaggingEvaluation:
    """Score a model on (*labels, text) records, which may be read twice.

    The scores are those for tags if the model or any record has several labels.
    """
    counts: Counter[tuple[str, str]] = Counter()
    answered, right = np.zeros((2, len(_THRESHOLDS)), np.int64)
    for truths, texts in labelled_batches(model, records):
        if model.tagging or any(len(truth) != 1 for truth in truths):
            return evaluate_tags(model, labelled_batches(model, records))
        labels, found = [truth[0] for truth in truths], model.classify(texts)
        counts.update(zip(labels, found.labels, strict=True))
        passed = found.probabilities[:, None] >= np.array(_THRESHOLDS, np.float32)
        answered += passed.sum(axis=0)
        right += passed[list(map(str.__eq__, labels, found.labels, strict=True))].sum(axis=0)
    if not counts:
        raise DataError("There are no examples to evaluate on.")
    possible = {*model.labels, *(answer for _, answer in counts)}
    rows = zip(_THRESHOLDS, answered.tolist(), right.tolist(), strict=True)
    coverage = [Coverage(t, 100 * n / counts.total(), 100 * good / n) for t, n, good in rows if n]
    unknown = sorted({true for true, _ in counts} - possible)
    return ClassifierEvaluation(counts, tuple(unknown), tuple(coverage))


def labelled_batches(
    model: Classifier, records: Iterable[tuple[str, ...]]
) -> Iterator[tuple[list[Sequence[str]], list[str]]]:
    """Each text's labels, which may differ from the model's in case, and the texts."""
    known = {label_key(label): label for label in model.labels}
    separator = model.tagging.separator if model.tagging else None

    def split(cell: str) -> list[str]:
        for mark in ("", LIST, *SEPARATORS):
            if known.keys() >= set(map(label_key, parts := split_label(cell, mark))) and parts:
                return parts
        return split_label(cell, separator)

    @cache
    def spelt(cells: tuple[str, ...]) -> list[str]:
        labels = (known.get(label_key(label), label) for cell in cells for label in split(cell))
        return list(dict.fromkeys(labels))

    truths: list[Sequence[str]] = []
    texts, size = [], 0
    for record in records:
        truths.append(spelt(record[:-1]))
        texts.append(record[-1])
        size += len(record[-1]) + 1
        if size > _BATCH_CHARACTERS:
            yield truths, texts
            truths, texts, size = [], [], 0
    if texts:
        yield truths, texts
