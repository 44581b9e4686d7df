"""How often a classifier is right, overall and by label, and what it confuses."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from glotta.data import label_key
from glotta.errors import DataError
from glotta.models.classifier.model import Classifier
from glotta.text.display import printable

_BATCH_CHARACTERS = 2_000_000
_CONFUSIONS_SHOWN = 10


@dataclass(frozen=True)
class LabelScore:
    """Scores from 0 to 100, and the number of examples that have the label."""

    precision: float
    recall: float
    f1: float
    examples: int


@dataclass(frozen=True)
class ClassifierEvaluation:
    """`confusions` says how often each (true label, answer) occurred. Scores run from 0 to 100."""

    confusions: Counter[tuple[str, str]]
    unknown_labels: tuple[str, ...] = ()  # in the data but not the model, so always wrong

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
        scores = {}
        for label, count in sorted(examples.items()):
            right = 100 * self.confusions[label, label]
            f1 = 2 * right / (count + answers[label])
            scores[label] = LabelScore(right / max(answers[label], 1), right / count, f1, count)
        return scores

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
            "unknown_labels": list(self.unknown_labels),
        }

    def table(self) -> list[str]:
        """A table that is safe to print on a terminal, with the headline last."""
        scores = {printable(label): score for label, score in self.by_label.items()}
        width = max(len("label"), *map(len, scores))
        lines = [f"{'label':{width}}  precision  recall     F1  examples"]
        lines += [
            f"{label:{width}}  {s.precision:9.1f}  {s.recall:6.1f}  {s.f1:5.1f}  {s.examples:8,}"
            for label, s in scores.items()
        ]
        if mistakes := self.mistakes():
            lines += ["", "Commonest confusions:"]
            lines += [
                f"{n:8,}  {true} taken for {answer or 'nothing'}" for true, answer, n in mistakes
            ]
        if self.unknown_labels:
            lines += ["", f"Labels that the model lacks: {', '.join(self.unknown_labels[:20])}"]
        headline = f"Accuracy {self.accuracy:.2f}, macro F1 {self.macro_f1:.2f}"
        return list(map(printable, [*lines, "", f"{headline}, on {self.examples:,} examples"]))


def evaluate_classifier(
    model: Classifier, records: Iterable[tuple[str, str]]
) -> ClassifierEvaluation:
    """Score a model on (label, text) records. A label may differ from the model's in case."""
    written: Counter[tuple[str, str]] = Counter()
    for labels, texts in _batches(records):
        written.update(zip(labels, model.classify(texts).labels, strict=True))
    if not written:
        raise DataError("There are no examples to evaluate on.")
    known = {label_key(label): label for label in model.labels}
    counts: Counter[tuple[str, str]] = Counter()
    for (label, answer), count in written.items():
        counts[known.get(label_key(label), label), answer] += count
    possible = {*model.labels, *(answer for _, answer in counts)}
    return ClassifierEvaluation(counts, tuple(sorted({t for t, _ in counts} - possible)))


def _batches(records: Iterable[tuple[str, str]]) -> Iterator[tuple[list[str], list[str]]]:
    labels, texts, size = [], [], 0
    for label, text in ((label, text) for *some, text in records for label in some):
        labels.append(label)
        texts.append(text)
        size += len(text) + 1
        if size > _BATCH_CHARACTERS:
            yield labels, texts
            labels, texts, size = [], [], 0
    yield labels, texts
