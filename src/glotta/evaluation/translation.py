"""BLEU, chrF and exact match of a translator, and the error rates of a lexicon."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sacrebleu.metrics.chrf import CHRF

from glotta.evaluation.bleu import bleu_for
from glotta.models.translator.model import Translator
from glotta.text.tokenizers import normalise


@dataclass(frozen=True)
class TranslationScores:
    """Scores run from 0 to 100. Lists have an item a pair."""

    bleu: float
    chrf: float
    exact_match: float
    bleu_signature: str
    chrf_signature: str
    sources: list[str]
    references: list[str]
    outputs: list[str]
    taught_sources: int  # that were answered from the model's own lexicon
    # Of a lexicon, which has the second where its targets are spaced symbols and else the third.
    word_error: float | None = None
    phoneme_error: float | None = None
    character_error: float | None = None

    def summary(self) -> dict[str, Any]:
        errors = "word_error", "phoneme_error", "character_error"
        names = [name for name in errors if getattr(self, name) is not None]
        names += "bleu", "chrf", "exact_match", "bleu_signature", "chrf_signature"
        counts = {"pairs": len(self.sources), "sources": len(set(self.sources))}
        counts["taught_sources"] = self.taught_sources
        return {name: getattr(self, name) for name in names} | counts


def evaluate_translator(
    model: Translator, pairs: Iterable[tuple[str, str]], beam: int | None = None
) -> TranslationScores:
    """Exact match counts a source once, as right if the output is any of its references."""
    sources, references = ([*map(normalise, side)] for side in zip(*pairs, strict=True))
    found = model.alternatives([s if model.can_read(s) else "" for s in sources], 1, beam=beam)
    outputs = [each[0].text if each else "" for each in found]
    taught = {s for s, own in zip(sources, found, strict=True) if own and own[0].ended == "memory"}
    right = {s for s, r, output in zip(sources, references, outputs, strict=True) if r == output}
    bleu, chrf = bleu_for(references), CHRF()
    exact_match, errors = 100 * len(right) / len(set(sources)), {}
    kinds = model.codec.source.kind, model.codec.target.kind
    if "char" in kinds and "subword" not in kinds:
        name, split = (
            ("phoneme_error", str.split) if kinds[1] == "word" else ("character_error", str)
        )
        rate = _error_rate(zip(sources, references, outputs, strict=True), split)
        errors = {"word_error": 100 - exact_match, name: rate}
    return TranslationScores(
        bleu.corpus_score(outputs, [references]).score,
        chrf.corpus_score(outputs, [references]).score,
        exact_match,
        str(bleu.get_signature()),
        str(chrf.get_signature()),
        sources,
        references,
        outputs,
        len(taught),
        **errors,
    )


def _error_rate(
    rows: Iterable[tuple[str, str, str]], split: Callable[[str], Sequence[str]]
) -> float:
    """Edits for each hundred symbols, from each source's output to its nearest reference."""
    nearest: dict[str, tuple[int, int]] = {}
    for source, reference, output in rows:
        found = _edit_distance(split(reference), split(output)), len(split(reference))
        nearest[source] = min(found, nearest.get(source, found))
    edits, symbols = map(sum, zip(*nearest.values(), strict=True))
    return float(100 * edits / max(symbols, 1))


def _edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    row = list(range(len(second) + 1))
    for i, a in enumerate(first, 1):
        above, row = row, [i]
        for j, b in enumerate(second):
            row.append(min(above[j] + (a != b), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def source_lengths(sources: list[str]) -> tuple[list[int], str]:
    """Lengths and their unit: words, or characters if no source has two words."""
    if any(" " in source for source in sources):
        return [len(source.split()) for source in sources], "words"
    return [*map(len, sources)], "characters"


def length_groups(sources: list[str], groups: int = 5) -> dict[str, list[int]]:
    """The sources' indexes, by ranges of length that hold about as many each."""
    lengths = np.array(source_lengths(sources)[0])
    group_of = np.quantile(lengths, np.arange(1, groups) / groups).searchsorted(lengths)
    found = {}
    for group in np.unique(group_of):
        members = np.flatnonzero(group_of == group)
        span = dict.fromkeys([lengths[members].min(), lengths[members].max()])
        found["–".join(map(str, span))] = members.tolist()
    return found


def bleu_by_length(
    sources: list[str], references: list[str], outputs: list[str], groups: int = 5
) -> dict[str, float]:
    bleu = bleu_for(references)
    return {
        span: bleu.corpus_score([outputs[i] for i in own], [[references[i] for i in own]]).score
        for span, own in length_groups(sources, groups).items()
    }
