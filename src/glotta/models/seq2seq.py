"""Searching and scoring with an encoder-decoder: the base of the translator and the chatbot."""

from collections.abc import Callable, Sequence

import numpy as np

from glotta.errors import ItemError, ModelError, require_between
from glotta.models.file import ModelFile
from glotta.models.neural import NeuralModel
from glotta.models.runtime.shortlist import ShortlistDecoding
from glotta.search.beam import Found, beam_search
from glotta.search.forced import total_log_probs
from glotta.search.protocol import Decoding, Hypothesis, Ints, Pass
from glotta.search.right_to_left import both_ways, reranked, reversed_all

BEAM = 5
BATCH_SIZE = 32
MAX_BEAM = 1000
MAX_TOKENS = 1024  # in a source, and in a target that is scored
_MAX_OUTPUT_TOKENS = 2048
_MAX_ROWS = 1024  # hypotheses in a batch
_MAX_TOKEN_CHARACTERS = 64
_TOO_LONG = f"is longer than {MAX_TOKENS:,} tokens. Split it into sentences."

Start = Callable[[Sequence[Sequence[int]]], Decoding]


def within_limit(
    encode: Callable[[list[str]], list[list[int]]], texts: list[str]
) -> list[list[int]]:
    """The encoded texts. One that is too long is refused, a huge one without encoding it."""
    for index, text in enumerate(texts):
        if len(text) > MAX_TOKENS * _MAX_TOKEN_CHARACTERS:
            raise ItemError(index, _TOO_LONG)
    encoded = encode(texts)
    for index, tokens in enumerate(encoded):
        if len(tokens) > MAX_TOKENS + 1:
            raise ItemError(index, _TOO_LONG)
    return encoded


class Seq2Seq(NeuralModel):
    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        super().__init__(file, threads)
        limit = file.settings["length_limit"]
        self._slope, self._slack = float(limit["slope"]), float(limit["slack"])
        if not (self._slope >= 1 and self._slack >= 0 and self.allowed[1:].any()):
            raise ModelError("it can put out nothing")
        graphs = file.settings["graphs"]
        self._right_to_left = self._network(graphs["mirror"]) if "mirror" in graphs else None

    def _start(self, sources: Sequence[Sequence[int]]) -> Decoding:
        return self.network.start(sources)

    def _start_right_to_left(self, sources: Sequence[Sequence[int]]) -> Decoding | None:
        """The networks that read from right to left, if there are any."""
        return self._right_to_left.start(reversed_all(sources)) if self._right_to_left else None

    def _reads_both_ways(self) -> bool:
        return self._right_to_left is not None

    def _search(
        self, start: Start, sources: list[list[int]], beam: int, wanted: int, batch_size: int
    ) -> list[list[Hypothesis]]:
        require_between("beam", beam, 1, MAX_BEAM)
        require_between("batch size", batch_size, 1, 1_000_000)

        def search(batch: list[int]) -> list[list[Found]]:
            chosen = [sources[index] for index in batch]
            limits = [min(self._slope * len(s) + self._slack, _MAX_OUTPUT_TOKENS) for s in chosen]
            backward = self._start_right_to_left(chosen)
            kept = beam if backward else wanted
            found = self._beam_search(start(chosen), np.array(limits, np.int64), beam, kept)
            return [best[:wanted] for best in reranked(backward, found)] if backward else found

        size = min(batch_size, max(1, _MAX_ROWS // beam))
        found = self._in_batches([*map(len, sources)], size, search)
        return [*map(self._hypotheses, sources, found, strict=True)]

    def _beam_search(
        self, decoding: Decoding, limits: Ints, beam: int, wanted: int
    ) -> list[list[Found]]:
        if not isinstance(decoding, ShortlistDecoding):
            return beam_search(decoding, limits, self.allowed, beam, wanted)
        found = beam_search(decoding, limits, np.ones(decoding.lists.shape[1], bool), beam, wanted)
        return [
            [each._replace(tokens=tokens[each.tokens].tolist()) for each in own]
            for tokens, own in zip(decoding.lists, found, strict=True)
        ]

    def _log_probs(self, sources: list[list[int]], targets: list[str]) -> list[float]:
        """The log-probability of each normalised target, given its source."""
        encoded = within_limit(self.codec.encode_targets, targets)

        def score(batch: list[int]) -> list[float]:
            chosen, outputs = [sources[i] for i in batch], [encoded[i] for i in batch]
            forward = total_log_probs(self._start(chosen), outputs)
            backward = self._start_right_to_left(chosen)
            return both_ways(backward, outputs, forward) if backward else forward

        lengths = [max(len(s), len(t)) for s, t in zip(sources, encoded, strict=True)]
        totals = self._in_batches(lengths, 8 * BATCH_SIZE, score)
        spelling = map(self.codec.target.spelling_log_prob, targets)
        return [total + extra for total, extra in zip(totals, spelling, strict=True)]

    def _hypotheses(self, source: list[int], found: list[Found]) -> list[Hypothesis]:
        """The distinct texts among a search's results: different tokens can spell the same."""
        distinct: dict[str, Hypothesis] = {}
        for tokens, log_prob, score, cut in found:
            if text := self.codec.target.decode(tokens):
                hypothesis = Hypothesis(text, log_prob, score).ended_by("limit" if cut else "end")
                hypothesis.passes = [Pass(source, tokens)]
                distinct.setdefault(text, hypothesis)
        return list(distinct.values())
