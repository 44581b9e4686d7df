"""What a report shows for each kind of model."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from glotta.data import Records
from glotta.evaluation.report.html import ROWS, Html, section, table
from glotta.evaluation.report.model import model_section, training_section
from glotta.evaluation.report.scores import scores_section

_RANKED_LINES = 2000
_LONGEST_RANKED = 1000  # characters


def all_for(model: Any, scores: Any, records: Records[Any]) -> Iterator[Html]:
    yield scores_section(scores.summary(), records.report.lines())
    if model.kind == "translator":
        from glotta.evaluation.report import translator

        yield from translator.sections(model, scores)
    elif model.kind == "classifier":
        from glotta.evaluation.report import classifier

        yield from classifier.sections(model, scores, records)
    elif model.kind == "chatbot":
        yield from _replies(scores)
    else:
        yield _surprises(model, records)
    if training := training_section(model.file.record):
        yield training
    yield model_section(model)


def _replies(scores: Any) -> Iterator[Html]:
    pairs = zip(scores.examples, scores.outputs, strict=True)
    rows = [(turns[-1], true, output) for (turns, true), output in pairs]
    note = "A random sample."
    if scores.declined is not None:  # a taught question has one right answer
        rows = [row for row in rows if row[1].split() != row[2].split()]
        note = "A random sample of the wrong ones." if rows else "Every one is right."
    examples = [table(["Last turn", "True reply", "Reply"], rows[:ROWS])] if rows else []
    yield section("Replies", note, *examples)
    common = Counter(scores.outputs).most_common(ROWS // 2)
    yield section(
        "Commonest replies", "Stock phrases show here.", table(["Reply", "Times"], common)
    )


def _surprises(model: Any, texts: Records[str]) -> Html:
    lines = [*{line[:_LONGEST_RANKED] for line in islice(filter(None, texts), _RANKED_LINES)}]
    ranked = sorted(zip(model.perplexity(lines), lines, strict=True), reverse=True)
    return section(
        "Least likely lines",
        f"Of up to {_RANKED_LINES:,} from the start of the data. They show what it has not learnt.",
        table(["Line", "Perplexity"], [(line, value) for value, line in ranked[:ROWS]]),
    )
