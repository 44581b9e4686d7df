"""Perplexity of a language model, and how much its suggestions help someone who types."""

import math
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from glotta.data.records import batched
from glotta.errors import DataError, require_between
from glotta.models.language_model.model import LanguageModel, count_predictions, perplexity_of
from glotta.text.tokenizers import normalise, visible
from glotta.text.words import is_word, is_word_character

TYPED_WORDS = 3000
_SHOWN = 3
_CHUNK_LINES = 2000


@dataclass(frozen=True)
class PredictionScores:
    """Perplexities are for each word and line end. Accuracies and savings are percentages."""

    perplexity: float  # context is carried across lines
    perplexity_by_line: float
    bits_per_byte: float
    top1_accuracy: float
    top3_accuracy: float
    keystrokes_saved: float
    lines: int
    words: int
    unknown_words: int
    typed_words: int  # the percentages are measured on these

    def summary(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class _Typing:
    words: int = 0
    first: int = 0
    shown: int = 0
    characters: int = 0
    saved: int = 0

    def type_line(self, model: LanguageModel, line: str) -> None:
        """One key accepts a suggestion, together with the space after it."""
        self.characters += len(line) + 1
        for match in re.finditer("[^ ]+", line):
            if not is_word(match[0]):
                continue
            end = max(i for i, character in enumerate(match[0], 1) if is_word_character(character))
            forms = {match[0], match[0][:end]}  # with and without the punctuation after it
            self.words += 1
            for typed in range(end):
                offered = [s.word for s in model.suggest(line[: match.start() + typed], _SHOWN)]
                if hits := forms.intersection(offered):
                    self.first += typed == 0 and offered[0] in forms
                    self.shown += typed == 0
                    self.saved += max(map(len, hits)) - typed
                    break


def evaluate_language_model(
    model: LanguageModel, texts: Iterable[str], typed_words: int = TYPED_WORDS
) -> PredictionScores:
    """`texts` is read twice. Typing is simulated on evenly spread lines of about `typed_words`."""
    require_between("typed words", typed_words, 1, 10**12)
    scorer = model.scorer(1)
    carried = by_line = 0.0
    lines = predictions = size = unknown = 0
    for chunk in batched(map(normalise, texts), _CHUNK_LINES):
        by_line += sum(model.score(chunk))
        folded = [model.fold(visible(line)) for line in chunk]
        tokens = list(chain(*model.codec.encode_targets(folded)))
        carried += float(scorer.read([tokens], last=True)[0].sum(dtype=np.float64))
        for line in folded:
            if spelling := model.tokenizer.spelling_log_prob(line):
                carried += spelling
                unknown += sum(bool(model.tokenizer.unknown(word)) for word in line.split(" "))
            predictions += count_predictions(line)
            size += len(line.encode()) + 1
        lines += len(chunk)
    if predictions == lines:
        raise DataError("The data holds only empty lines.")

    typing = _Typing()
    stride = math.ceil((predictions - lines) / typed_words)
    for line in islice(filter(None, map(normalise, texts)), 0, None, stride):
        typing.type_line(model, " ".join(line.split(" ")[:typed_words]))
    return PredictionScores(
        perplexity_of(carried, predictions),
        perplexity_of(by_line, predictions),
        -carried / math.log(2) / size,
        100 * typing.first / max(1, typing.words),
        100 * typing.shown / max(1, typing.words),
        100 * typing.saved / typing.characters,
        lines,
        predictions - lines,
        unknown,
        typing.words,
    )
