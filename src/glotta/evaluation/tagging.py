"""How well a classifier finds all the labels of texts that have several."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from glotta.evaluation.labels import LabelScore, label_table, unknown_line
from glotta.models.classifier.model import Classifier
from glotta.text.display import printable

RANKS = 1, 3, 5


@dataclass(frozen=True)
class TaggingEvaluation:
    """Scores run from 0 to 100. The F1 scores are those of `tags`.

    `precision_at[k]` and `recall_at[k]` are fastText's P@k and R@k: the true labels among the k
    best, as a share of the labels given and of the true labels.
    """

    examples: int
    micro_f1: float
    precision_at: dict[int, float]
    recall_at: dict[int, float]
    by_label: dict[str, LabelScore]
    unknown_labels: tuple[str, ...]  # in the data but not the model, so always missed

    @property
    def macro_f1(self) -> float:
        """The mean F1 over the labels that the data has."""
        return sum(score.f1 for score in self.by_label.values()) / max(len(self.by_label), 1)

    def summary(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        return {
            "micro_f1": self.micro_f1,
            "macro_f1": self.macro_f1,
            **{f"precision_at_{k}": score for k, score in self.precision_at.items()},
            **{f"recall_at_{k}": score for k, score in self.recall_at.items()},
            "examples": self.examples,
            "labels": {label: asdict(score) for label, score in self.by_label.items()},
            "unknown_labels": list(self.unknown_labels),
        }

    def table(self) -> list[str]:
        """A table that is safe to print on a terminal, with the headline last."""
        lines = [*label_table(self.by_label), *unknown_line(self.unknown_labels), ""]
        lines += [
            f"P@{k} {precision:6.2f}   R@{k} {self.recall_at[k]:6.2f}"
            for k, precision in self.precision_at.items()
        ]
        headline = f"Micro F1 {self.micro_f1:.2f}, macro F1 {self.macro_f1:.2f}"
        return list(map(printable, [*lines, "", f"{headline}, on {self.examples:,} examples"]))


def evaluate_tags(
    model: Classifier, batches: Iterable[tuple[list[Sequence[str]], list[str]]]
) -> TaggingEvaluation:
    """Score a model on batches of each text's labels, spelt as the model's, and the texts."""
    true, given, right = Counter[str](), Counter[str](), Counter[str]()
    ranks = [k for k in RANKS if k <= len(model.labels)]
    found_at, examples = dict.fromkeys(ranks, 0), 0
    for truths, texts in batches:
        examples += len(texts)
        answers = zip(truths, model.tags(texts), model.classify(texts, top=ranks[-1]), strict=True)
        for truth, tags, ranked in answers:
            true.update(truth)
            given.update(tag.label for tag in tags)
            right.update(tag.label for tag in tags if tag.label in truth)
            for k in ranks:
                found_at[k] += sum(best.label in truth for best in ranked[:k])
    return TaggingEvaluation(
        examples,
        200 * right.total() / max(true.total() + given.total(), 1),
        {k: 100 * found / (k * examples) for k, found in found_at.items()},
        {k: 100 * found / max(true.total(), 1) for k, found in found_at.items()},
        {label: LabelScore.of(right[label], given[label], n) for label, n in sorted(true.items())},
        tuple(sorted(true.keys() - set(model.labels))),
    )
