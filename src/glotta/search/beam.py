"""Batched beam search with length normalisation.

A hypothesis that ends leaves the beam, which is then one narrower. A text leaves the batch when
its beam is empty, or when nothing in it could still overtake the finished hypotheses.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glotta.kernels import inner, int64, lazy_kernel
from glotta.kernels.operations import RUN, skip_below
from glotta.search.protocol import Decoding, Floats, Ints
from glotta.text.tokenizers import END

Doubles = NDArray[np.float64]


class Found(NamedTuple):
    """A finished hypothesis. `score` is `log_prob` for each token, the end mark included."""

    tokens: list[int]
    log_prob: float
    score: float
    cut: bool  # the limit on its length ended it


def beam_search(
    decoding: Decoding, limits: Ints, allowed: NDArray[np.bool_], beam: int, wanted: int = 1
) -> list[list[Found]]:
    """For each text, its `wanted` best hypotheses or fewer, the best first.

    A hypothesis has at least one token and at most its text's limit, all of them `allowed`.
    """
    count, longest = len(limits), int(limits.max())
    history = np.empty((longest + 1, count, beam, 2), np.int32)  # each token and its parent's slot
    finished = np.full((count, wanted, 4), -np.inf)  # score, log_prob, length, last slot
    widths = np.full(count, beam)
    texts = rows = np.arange(count)
    tokens, totals = np.full((count, 1), END), np.zeros((count, 1))
    for length in range(longest + 1):
        log_probs = np.ascontiguousarray(decoding.advance(tokens, rows), np.float32)
        kept, parents, tokens, totals, rows = _extend(
            log_probs, totals, texts, length, limits, allowed, widths, history, finished
        )
        if len(kept) == 0:
            break
        decoding.select(kept if len(kept) < len(texts) else None, parents)
        texts = texts[kept]
    return [
        [
            Found(
                _trace(history, text, int(length), int(slot)).tolist(),
                log_prob,
                score,
                bool(length >= limits[text]),
            )
            for score, log_prob, length, slot in entries
            if score > -np.inf
        ]
        for text, entries in enumerate(finished.tolist())
    ]


@lazy_kernel(lambda log_probs, *_: 2e-4 * len(log_probs) + 1e-8 * log_probs.size)
def _extend(
    log_probs: Floats,
    totals: Doubles,
    texts: Ints,
    length: int,
    limits: Ints,
    allowed: NDArray[np.bool_],
    widths: Ints,
    history: NDArray[np.int32],
    finished: Doubles,
) -> tuple[Ints, Ints, Ints, Doubles, Ints]:
    """Grow each live hypothesis by a token. A dead slot has a total of minus infinity."""
    count, slots = totals.shape
    beam = history.shape[2]
    kept, rows = np.zeros(count, np.int64), np.zeros(count * beam, np.int64)
    parents, tokens = np.zeros((count, beam), np.int64), np.zeros((count, beam), np.int64)
    new_totals = np.zeros((count, beam))
    candidates = np.zeros((beam, 4))  # total, unused, token, slot
    row = kept_count = row_count = 0
    for index in range(count):
        text = texts[index]
        best = candidates[: widths[text]]
        for rank in range(len(best)):
            best[rank, 0] = -np.inf
        first = END + 1 if length == 0 else END
        stop = END + 1 if length >= limits[text] else log_probs.shape[1]
        for slot in range(slots):
            if totals[index, slot] > -np.inf:
                _offer_row(best, log_probs[row], first, stop, allowed, totals[index, slot], slot)
                row += 1
        live = 0
        for rank in range(len(best)):
            total, token, slot = best[rank, 0], int(best[rank, 2]), int(best[rank, 3])
            if token == END and total > -np.inf:
                _insert(finished[text], total / (length + 1), total, length, slot)
                widths[text] -= 1
            elif total / (limits[text] + 1) > finished[text, -1, 0]:
                parents[kept_count, live] = index * slots + slot
                tokens[kept_count, live] = history[length, text, live, 0] = token
                history[length, text, live, 1] = slot
                new_totals[kept_count, live] = total
                rows[row_count] = kept_count * beam + live
                row_count += 1
                live += 1
        if live:
            for slot in range(live, beam):
                new_totals[kept_count, slot] = -np.inf
            kept[kept_count] = index
            kept_count += 1
    n = kept_count
    return kept[:n], parents[:n], tokens[:n], new_totals[:n], rows[:row_count]


@inner
def _offer_row(
    best: Doubles,
    log_probs: Floats,
    first: int,
    stop: int,
    allowed: NDArray[np.bool_],
    total: float,
    slot: int,
) -> None:
    """Put into `best` the tokens that beat its last entry. Few do, so runs are tested whole."""
    start = int64(first)
    while start < stop:
        bar = np.float32(best[-1, 0] - total)
        start = skip_below(log_probs, start, stop, bar)
        for token in range(start, min(start + RUN, stop)):
            if log_probs[token] >= bar and allowed[token]:
                _insert(best, total + log_probs[token], 0.0, token, slot)
        start += RUN


@inner
def _insert(table: Doubles, key: float, second: float, third: int, fourth: int) -> None:
    """Insert a row into a table sorted by falling key, dropping the last. Earlier rows win ties."""
    place = len(table) - 1
    if key > table[place, 0]:
        while place and key > table[place - 1, 0]:
            for column in range(4):
                table[place, column] = table[place - 1, column]
            place -= 1
        table[place, 0], table[place, 1] = key, second
        table[place, 2], table[place, 3] = third, fourth


@lazy_kernel(lambda _history, _text, length, _slot: 3e-6 * length)
def _trace(history: NDArray[np.int32], text: int, length: int, slot: int) -> Ints:
    tokens = np.zeros(length, np.int64)
    for position in range(length - 1, -1, -1):
        tokens[position], slot = history[position, text, slot, 0], history[position, text, slot, 1]
    return tokens
