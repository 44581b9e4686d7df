"""The sections of a classifier's report."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

from glotta.evaluation.classification import ClassifierEvaluation, labelled_batches
from glotta.evaluation.report.html import ROWS, Html, grid, section, table, tag
from glotta.evaluation.tagging import TaggingEvaluation
from glotta.models.classifier.model import Classifier

_GRID_LABELS = 25
_NOTHING = "(nothing)"

Batches = Iterable[tuple[list[Sequence[str]], list[str]]]


def sections(
    model: Classifier,
    scores: ClassifierEvaluation | TaggingEvaluation,
    records: Iterable[tuple[str, ...]],
) -> Iterator[Html]:
    if scores.unknown_labels:
        note = "The data has these, but the model was never taught them, so it always misses them."
        labels = tag("ul", *(tag("li", label, dir="auto") for label in scores.unknown_labels))
        yield section("Labels that the model lacks", note, labels)
    batches = labelled_batches(model, records)
    if isinstance(scores, TaggingEvaluation):
        yield _worst_tagged(model, batches)
    else:
        yield _worst(model, batches)
        yield from _confusions(scores)
        yield _thresholds(scores)
    ranked = sorted(scores.by_label.items(), key=lambda item: item[1].f1)
    yield section(
        "By label",
        "The weakest first. Precision is the share of the texts given a label that truly have it, "
        "recall the share of those that have it that were given it, and F1 their harmonic mean.",
        table(
            ["Label", "Precision, %", "Recall, %", "F1, %", "Examples"],
            [
                (label, *(f"{x:.1f}" for x in (s.precision, s.recall, s.f1)), s.examples)
                for label, s in ranked
            ],
        ),
    )


def _worst(model: Classifier, batches: Batches) -> Html:
    mistakes = (
        (probability, text, true, answer)
        for truths, texts in batches
        for (true,), text, (answer, probability) in zip(
            truths, texts, model.classify(texts), strict=True
        )
        if answer != true
    )
    # A label that the model lacks says little of the model, so those examples come last.
    known = set(model.labels)
    worst = heapq.nlargest(ROWS, mistakes, key=lambda row: (row[2] in known, row[0]))
    rows = [(text, true, answer or _NOTHING, f"{p:.0%}") for p, text, true, answer in worst]
    note = "The wrong answers of which the model was surest. Check their true labels too."
    return _examples(note, ["Text", "True label", "Answer", "Probability"], rows)


def _worst_tagged(model: Classifier, batches: Batches) -> Html:
    def mistakes() -> Iterator[tuple[float, str, str, str]]:
        for truths, texts in batches:
            for truth, text, tags in zip(truths, texts, model.tags(texts), strict=True):
                given = dict(tags)
                wrong = [given[label] for label in given if label not in truth]
                if harm := sum(wrong) + sum(label not in given for label in truth):
                    yield harm, text, ", ".join(truth) or _NOTHING, ", ".join(given) or _NOTHING

    rows = [row[1:] for row in heapq.nlargest(ROWS, mistakes())]
    note = "The texts with the most labels missed, or given wrongly and with confidence."
    return _examples(note, ["Text", "True labels", "Answer"], rows)


def _examples(note: str, header: list[str], rows: Sequence[Sequence[str]]) -> Html:
    if not rows:
        return section("Worst examples", "There are none: every answer is right.")
    return section("Worst examples", note, table(header, rows))


def _confusions(scores: ClassifierEvaluation) -> Iterator[Html]:
    if not (mistakes := scores.mistakes(ROWS)):
        return
    pairs = [*(mistake[:2] for mistake in mistakes), *scores.confusions]
    ranked = [label for pair in pairs for label in pair]
    labels = sorted(list(dict.fromkeys(ranked))[:_GRID_LABELS])
    truths = [label for label in labels if label in scores.by_label]
    values = [[scores.confusions[true, given] for given in labels] for true in truths]
    yield section(
        "Confusions",
        f"How often each true label (down) got each answer (across), for up to {_GRID_LABELS} "
        "labels: the most confused. The commonest mistakes follow.",
        grid([label or _NOTHING for label in labels], truths, values, counts=True),
        table(
            ["True label", "Answer", "Times"],
            [(true, answer or _NOTHING, count) for true, answer, count in mistakes],
        ),
    )


def _thresholds(scores: ClassifierEvaluation) -> Html:
    return section(
        "Choosing a threshold",
        "With classify --threshold, a text gets no answer unless one is at least that likely.",
        table(
            ["Threshold", "Texts answered, %", "Accuracy on those, %"],
            [(f"{t:.2f}", f"{share:.1f}", f"{right:.1f}") for t, share, right in scores.coverage],
        ),
    )
