"""The order in which a corpus is read. It follows from the seed and the epoch alone."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from glotta.nn.batch import PADDING, Batch, decoder_inputs
from glotta.search.protocol import Ints
from glotta.text.tokenizers import END
from glotta.training.data.corpus import Corpus

WINDOW = 32
_BLOCK = 200_000  # examples that are sorted by length together
_BLOCK_A_TOKEN = 50  # of a batch: large batches need more examples to find like lengths
_FRESH_SHARE = 0.125


def pair_batches(
    corpus: Corpus,
    size: int,
    generator: np.random.Generator,
    skip: int = 0,
    epoch: int = 0,
    blank_share: float = 0.0,
) -> Iterator[Batch]:
    """An epoch of pairs, in batches of like length and about `size` tokens, less the first `skip`.

    A share of the sources can be blanked, so that the network also learns the targets alone.
    """
    for indexes, source_lengths, target_lengths in islice(
        _similar_lengths(corpus, size, generator, epoch, blank_share), skip, None
    ):
        targets = corpus.targets.padded(indexes, target_lengths, PADDING)
        sources = corpus.sources.padded(indexes, source_lengths, END)
        share = float(target_lengths.sum() / corpus.epoch_tokens)
        replayed = indexes >= len(corpus.targets) - corpus.replayed if corpus.replayed else None
        yield Batch(decoder_inputs(targets), targets, share, sources, source_lengths, 0, replayed)


def _similar_lengths(
    corpus: Corpus, size: int, generator: np.random.Generator, epoch: int, blank_share: float
) -> Iterator[tuple[Ints, Ints, Ints]]:
    count = len(corpus)
    blocks = math.ceil(count / max(_BLOCK, _BLOCK_A_TOKEN * size))
    for block in generator.permutation(blocks):
        # Every block spans the whole corpus, so sorted or concatenated files are mixed.
        indexes = corpus.examples(generator.permutation(np.arange(block, count, blocks)), epoch)
        source, target = corpus.sources.lengths(indexes), corpus.targets.lengths(indexes)
        source[generator.random(len(source)) < blank_share] = 1
        # Target lengths rise and fall by turns, so they stay close where the source length changes.
        order = np.lexsort((np.where(source % 2, target, -target), source))
        batches = np.split(order, _cuts(np.maximum(target, source // 3)[order], size))
        for batch in generator.permutation(len(batches)):
            rows = batches[batch]
            yield indexes[rows], source[rows], target[rows]


def _cuts(lengths: Ints, size: int) -> list[int]:
    """Where to cut rows into batches of about `size` tokens, padding included."""
    cuts = [0]
    while cuts[-1] < len(lengths):
        longest = np.maximum.accumulate(lengths[cuts[-1] : cuts[-1] + size])
        padded = longest * np.arange(1, len(longest) + 1)
        rows = max(1, int(padded.searchsorted(size, "right")))
        unit = 1 << max(0, rows.bit_length() - 3)  # round row counts let kernels be used again
        cuts.append(cuts[-1] + (len(padded) if padded[-1] < 1.3 * size else rows // unit * unit))
    return cuts[1:-1]


def stream_batches(
    corpus: Corpus, size: int, generator: np.random.Generator | None, skip: int
) -> Iterator[Batch]:
    """An epoch of running text, in windows of about `size` tokens, less the first `skip`.

    Most rows read on from batch to batch. The others start afresh at a random line, so that the
    network also does well without context. With no generator, the text is read once as it stands.
    """
    tokens, starts = corpus.targets.tokens, corpus.targets.bounds[:-1]
    rows = max(2, size // WINDOW)
    fresh = math.ceil(rows * _FRESH_SHARE) if generator else 0
    steps = math.ceil(len(tokens) / ((rows - fresh) * WINDOW))
    carried = math.ceil(len(tokens) / (steps * WINDOW))
    offset = generator.choice(starts) if generator else 0
    for step in range(steps):
        first = offset + (np.arange(carried) * steps + step) * WINDOW
        if generator:
            first = np.concatenate([first, generator.choice(starts, rows - carried)])
        if step >= skip:
            places = first[:, None] + np.arange(-1, WINDOW)
            window = tokens[places % len(tokens)].astype(np.int64)
            targets = window[:, 1:]
            if not generator:
                targets = np.where(places[:, 1:] < len(tokens), targets, PADDING)
            yield Batch(window[:, :-1], targets, 1 / steps, carried=carried if step else 0)
