"""The sections of a translator's report."""

from collections.abc import Iterator

import numpy as np
from sacrebleu.metrics.chrf import CHRF

from glotta.evaluation.report import charts
from glotta.evaluation.report.html import ROWS, Html, grid, section, table, tag
from glotta.evaluation.translation import (
    TranslationScores,
    bleu_by_length,
    length_groups,
    source_lengths,
)
from glotta.models.seq2seq import MAX_TOKENS
from glotta.models.translator.model import Translator

_MAPS, _TRIED = 3, 30  # a source that the model was taught has no map
_LONGEST_MAPPED = 120  # characters
_PROJECTED = 1000
_MARKED = 12


def sections(model: Translator, scores: TranslationScores) -> Iterator[Html]:
    yield _worst(scores)
    yield _by_length(scores)
    distinct = [source for source in dict.fromkeys(scores.sources) if model.can_read(source)]
    if model.architecture.attention and (maps := _attention(model, distinct)):
        note = (
            "Where the model looked in the source (across) as it wrote its output (down). "
            "A darker cell had more of its attention."
        )
        yield section("Attention", note, *maps)
    readable = [source for source in distinct if len(source.encode()) < MAX_TOKENS // 2]
    if len(readable) > 2:
        yield _projection(model, readable[:_PROJECTED])


def _by_length(scores: TranslationScores) -> Html:
    if scores.word_error is None:
        name, heights = "BLEU", bleu_by_length(scores.sources, scores.references, scores.outputs)
    else:
        rows = zip(scores.sources, scores.references, scores.outputs, strict=True)
        right = {source for source, reference, output in rows if reference == output}
        sources = list(dict.fromkeys(scores.sources))
        name, heights = (
            "Word error",
            {
                span: 100 * sum(sources[index] not in right for index in members) / len(members)
                for span, members in length_groups(sources).items()
            },
        )
    unit = source_lengths(scores.sources)[1]
    note = "Sources in groups of about equal size. Long ones are usually harder."
    return section(f"{name} by length", note, charts.bars(f"{unit} in the source", name, heights))


def _worst(scores: TranslationScores) -> Html:
    references: dict[tuple[str, str], list[str]] = {}
    for source, reference, output in zip(
        scores.sources, scores.references, scores.outputs, strict=True
    ):
        references.setdefault((source, output), []).append(reference)
    chrf = CHRF()
    rows = sorted(
        (round(chrf.sentence_score(output, given).score), source, given[0], output)
        for (source, output), given in references.items()
        if output not in given
    )
    if not rows:
        return section("Worst examples", "There are none: every output equals its reference.")
    return section(
        "Worst examples",
        "The outputs with the lowest chrF. One may be right in other words than its reference.",
        table(["chrF", "Source", "Reference", "Output"], rows[:ROWS]),
    )


def _attention(model: Translator, sources: list[str]) -> list[Html]:
    short = [source for source in sources if len(source) <= _LONGEST_MAPPED][:_TRIED]
    outputs = [each[0] for each in model.alternatives(short, 1) if each and each[0].passes]
    maps = []
    for output in outputs[:_MAPS]:
        (found,) = model.attention_maps(output, 1)
        columns, rows = ([*side[:-1], "(end)"] for side in (found.source, found.target))
        maps.append(grid(columns, rows, found.weights.tolist(), counts=False))
    return maps


def _projection(model: Translator, sources: list[str]) -> Html:
    vectors = model.vectors(sources)
    vectors = vectors - vectors.mean(axis=0)
    points = vectors @ np.linalg.svd(vectors, full_matrices=False).Vh[:2].T
    marked = [0]  # each next one is the farthest from those before it
    while len(marked) < min(_MARKED, len(sources)):
        distances = np.linalg.norm(points[:, None] - points[marked], axis=2).min(axis=1)
        marked.append(int(distances.argmax()))
    return section(
        "Source vectors",
        "Each dot is a source as the encoder sums it up, flattened to two dimensions. Sources that "
        "the model finds alike lie close. The numbered ones are listed below.",
        charts.scatter(points.tolist(), *source_lengths(sources), marked),
        tag("ol", *(tag("li", sources[index], dir="auto") for index in marked)),
    )
