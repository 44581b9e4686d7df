"""BLEU, chrF and exact match of a translator."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sacrebleu.metrics.chrf import CHRF

from glotta.evaluation.bleu import bleu_for
from glotta.models.seq2seq import BEAM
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

    def summary(self) -> dict[str, Any]:
        names = "bleu", "chrf", "exact_match", "bleu_signature", "chrf_signature"
        counts = {"pairs": len(self.sources), "sources": len(set(self.sources))}
        return {name: getattr(self, name) for name in names} | counts


def evaluate_translator(
    model: Translator, pairs: Iterable[tuple[str, str]], beam: int = BEAM
) -> TranslationScores:
    """Exact match counts a source once, as right if the output is any of its references."""
    sources, references = ([*map(normalise, side)] for side in zip(*pairs, strict=True))
    outputs = model.translate(sources, beam)
    right = {s for s, r, output in zip(sources, references, outputs, strict=True) if r == output}
    bleu, chrf = bleu_for(references), CHRF()
    return TranslationScores(
        bleu.corpus_score(outputs, [references]).score,
        chrf.corpus_score(outputs, [references]).score,
        100 * len(right) / len(set(sources)),
        str(bleu.get_signature()),
        str(chrf.get_signature()),
        sources,
        references,
        outputs,
    )


def bleu_by_length(
    sources: list[str], references: list[str], outputs: list[str], groups: int = 5
) -> dict[str, float]:
    """BLEU for ranges of source length: in words, or in characters if no source has two words."""
    spaced = any(" " in source for source in sources)
    lengths = np.array([len(source.split()) if spaced else len(source) for source in sources])
    group_of = np.quantile(lengths, np.arange(1, groups) / groups).searchsorted(lengths)
    found, bleu = {}, bleu_for(references)
    for group in np.unique(group_of):
        members = np.flatnonzero(group_of == group)
        chosen = [outputs[i] for i in members], [[references[i] for i in members]]
        span = dict.fromkeys([lengths[members].min(), lengths[members].max()])
        found["–".join(map(str, span))] = bleu.corpus_score(*chosen).score
    return found
