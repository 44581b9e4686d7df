"""The sections of a translator's report."""

from collections.abc import Iterator

import numpy as np
from sacrebleu.metrics.chrf import CHRF

from glotta.evaluation.report import charts
from glotta.evaluation.report.html import Html, grid, section, table, tag
from glotta.evaluation.translation import TranslationScores, bleu_by_length
from glotta.models.translator.model import Translator

_WORST = 15
_MAPS = 3
_LONGEST_MAPPED = 200  # characters
_PROJECTED = 1000
_MARKED = 12


def sections(model: Translator, scores: TranslationScores) -> Iterator[Html]:
    by_length = bleu_by_length(scores.sources, scores.references, scores.outputs)
    unit = "words" if any(" " in source for source in scores.sources) else "characters"
    yield section(
        "BLEU by length",
        "Groups of about equal size, by the length of the source.",
        charts.bars(unit, "BLEU", by_length),
    )
    yield _worst(scores)
    if model.file.settings["architecture"]["attention"]:
        yield _attention(model, scores)
    if len(set(scores.sources)) > 2:
        yield _projection(model, list(dict.fromkeys(scores.sources))[:_PROJECTED])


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
    )
    return section(
        "Worst examples",
        "The outputs that share the fewest character sequences with their references.",
        table(["chrF", "Source", "Reference", "Output"], rows[:_WORST]),
    )


def _attention(model: Translator, scores: TranslationScores) -> Html:
    pairs = dict(zip(scores.sources, scores.outputs, strict=True))
    short = [pair for pair in pairs.items() if max(map(len, pair)) <= _LONGEST_MAPPED]
    maps = []
    for source, output in short[:_MAPS]:
        found = model.attention(source, output)
        columns, rows = ([*side[:-1], "(end)"] for side in (found.source, found.target))
        maps.append(grid(columns, rows, found.weights.tolist(), counts=False))
    note = "Where the last layer looks in the source (across) for each token that it writes (down)."
    return section("Attention", note, *maps)


def _projection(model: Translator, sources: list[str]) -> Html:
    vectors = model.vectors(sources)
    vectors = vectors - vectors.mean(axis=0)
    points = vectors @ np.linalg.svd(vectors, full_matrices=False).Vh[:2].T
    marked = [0]  # each next one is the farthest from those before it
    while len(marked) < min(_MARKED, len(sources)):
        distances = np.linalg.norm(points[:, None] - points[marked], axis=2).min(axis=1)
        marked.append(int(distances.argmax()))
    return section(
        "Sentence vectors",
        "The state that the encoder hands to the decoder, projected on two principal components.",
        charts.scatter(points.tolist(), [len(source.split()) for source in sources], marked),
        tag("ol", *(tag("li", sources[index]) for index in marked)),
    )
