"""Learning a lexical shortlist from the alignment of a corpus's tokens."""

import numpy as np
from numpy.typing import NDArray

from glotta.models.runtime.shortlist import Shortlist
from glotta.search.protocol import Floats, Ints
from glotta.text.tokenizers import END, UNKNOWN
from glotta.training.data.corpus import Corpus

SIZES = range(8000, 2**16)  # of vocabularies; a smaller one's output layer is cheap enough
_COMMON = 512
_LEAST_SHARE = 0.002  # of a source token's occurrences
_MOST_ENTRIES = 32  # for a source token


def learn_shortlist(corpus: Corpus, earlier: Shortlist | None) -> Shortlist:
    """A model that is trained further keeps its `earlier` entries."""
    counts = corpus.target_counts.copy()
    counts[[END, UNKNOWN]] = counts.max() + 1, -1
    commonest = np.argsort(-counts, kind="stable")[:_COMMON].astype(np.int32)
    return shortlist_of(*translation_shares(corpus), commonest, len(counts), earlier)


def translation_shares(corpus: Corpus) -> tuple[Ints, Floats]:
    """Linked tokens, as source * vocabulary + target, and how often the source gives the target."""
    sources, targets, counts = corpus.translations
    shares = counts / np.bincount(corpus.sources.tokens)[sources]
    return sources * len(corpus.target_counts) + targets, shares.astype(np.float32)


def shortlist_of(
    keys: Ints, shares: Floats, common: NDArray[np.int32], size: int, earlier: Shortlist | None
) -> Shortlist:
    common = earlier.common if earlier else common
    wanted = (shares >= _LEAST_SHARE) & ~np.isin(keys % size, common)
    keys = keys[wanted][np.lexsort((-shares[wanted], keys[wanted] // size))]
    ranks = np.arange(len(keys)) - np.searchsorted(keys // size, keys // size)
    keys = np.sort(keys[ranks < _MOST_ENTRIES])
    if earlier:
        owners = np.repeat(np.arange(size, dtype=np.int64), np.diff(earlier.bounds))
        keys = np.union1d(keys, owners * size + earlier.tokens)
    bounds = np.searchsorted(keys // size, np.arange(size + 1)).astype(np.int32)
    return Shortlist(common, bounds, (keys % size).astype(np.uint16))
