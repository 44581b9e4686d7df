"""A model that turns one sequence into another: a translation, a pronunciation, an inflection."""

from collections.abc import Iterable
from typing import NamedTuple, overload

import numpy as np

from glotta.errors import DataError, ModelError, require_between
from glotta.models.neural import tidy_all
from glotta.models.seq2seq import BATCH_SIZE, BEAM, MAX_BEAM, Hypothesis, Seq2Seq, within_limit
from glotta.search.protocol import Floats
from glotta.text.tokenizers import END


class Attention(NamedTuple):
    """Weights with a row for each target token. Both sides end in the end mark, an empty string."""

    source: list[str]
    target: list[str]
    weights: Floats


class Translator(Seq2Seq):
    """A string gives one answer, and a list gives a list. An empty text gives an empty answer."""

    kind = "translator"

    @overload
    def translate(self, text: str, beam: int = ..., *, batch_size: int = ...) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def translate(
        self, text: Iterable[str], beam: int = ..., *, batch_size: int = ...
    ) -> list[str]: ...
    def translate(
        self, text: str | Iterable[str], beam: int = BEAM, *, batch_size: int = BATCH_SIZE
    ) -> str | list[str]:
        """The best translation that a beam of this width finds."""
        found = self._best(tidy_all(text), beam, 1, batch_size)
        best = [hypotheses[0].text if hypotheses else "" for hypotheses in found]
        return best[0] if isinstance(text, str) else best

    @overload
    def alternatives(  # type: ignore[overload-overlap]
        self, text: str, count: int = ..., *, beam: int = ..., batch_size: int = ...
    ) -> list[Hypothesis]: ...
    @overload
    def alternatives(
        self, text: Iterable[str], count: int = ..., *, beam: int = ..., batch_size: int = ...
    ) -> list[list[Hypothesis]]: ...
    def alternatives(
        self,
        text: str | Iterable[str],
        count: int = 3,
        *,
        beam: int = BEAM,
        batch_size: int = BATCH_SIZE,
    ) -> list[Hypothesis] | list[list[Hypothesis]]:
        """Up to `count` different translations, the best first. The beam is at least that wide."""
        require_between("alternatives", count, 1, MAX_BEAM)
        require_between("beam", beam, 1, MAX_BEAM)
        beam = max(beam, count)
        found = self._best(tidy_all(text), beam, beam if count > 1 else 1, batch_size)
        found = [hypotheses[:count] for hypotheses in found]
        return found[0] if isinstance(text, str) else found

    @overload
    def score(self, sources: str, targets: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, sources: str | Iterable[str], targets: Iterable[str]) -> list[float]: ...
    def score(
        self, sources: str | Iterable[str], targets: str | Iterable[str]
    ) -> float | list[float]:
        """The natural-log probability of each target given its source. One source may have many."""
        tidy_sources, tidy_targets = tidy_all(sources), tidy_all(targets)
        encoded = within_limit(self.codec.encode_sources, tidy_sources)
        if isinstance(sources, str):
            encoded *= len(tidy_targets)
        if len(encoded) != len(tidy_targets):
            raise DataError(f"There are {len(encoded)} sources but {len(tidy_targets)} targets.")
        log_probs = self._log_probs(encoded, tidy_targets)
        return log_probs[0] if isinstance(targets, str) else log_probs

    def attention(self, source: str, target: str) -> Attention:
        """Where in the source the last layer looks for each token of the target."""
        codec = self.codec
        (source_tokens,) = within_limit(codec.encode_sources, tidy_all(source))
        (target_tokens,) = within_limit(codec.encode_targets, tidy_all(target))
        decoding, rows = self.network.start([source_tokens]), []
        order = codec.finish(list(range(1, len(source_tokens))))  # places from one; END is zero
        columns = [(place - 1) % len(order) for place in order]
        for token in [END, *target_tokens[:-1]]:
            decoding.step(np.array([[token]]))
            if decoding.attention is None:
                raise ModelError("This translator has one fixed vector, and no attention.")
            rows.append(decoding.attention[0, :, 0].mean(axis=0)[columns])
        return Attention(
            [codec.source.pieces[source_tokens[i]].decode(errors="replace") for i in columns],
            [codec.target.pieces[token].decode(errors="replace") for token in target_tokens],
            np.array(rows),
        )

    def vectors(self, texts: Iterable[str]) -> Floats:
        """The state that the encoder hands to the decoder: a row for each text."""
        sources = within_limit(self.codec.encode_sources, tidy_all(texts))

        def encode(batch: list[int]) -> Floats:
            return np.concatenate(self.network.start([sources[i] for i in batch]).state, 2)[:, 0]

        return np.array(self._in_batches([*map(len, sources)], BATCH_SIZE, encode), np.float32)

    def _best(
        self, texts: list[str], beam: int, wanted: int, batch_size: int
    ) -> list[list[Hypothesis]]:
        encoded = dict(zip(texts, within_limit(self.codec.encode_sources, texts), strict=True))
        encoded = {text: tokens for text, tokens in encoded.items() if tokens != [END]}
        found = self._search(self._start, list(encoded.values()), beam, wanted, batch_size)
        by_text = dict(zip(encoded, map(self._hypotheses, found), strict=True))
        return [list(by_text.get(text, ())) for text in texts]
