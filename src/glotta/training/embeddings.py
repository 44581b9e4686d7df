"""First embeddings from counts, which a network would take many steps to learn.

Tokens start close together if they have like neighbours (Levy and Goldberg 2014), or translate
each other. A source word also takes on its translations' neighbours, which tell their gender.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from glotta.training.data.corpus import Corpus
from glotta.training.data.sequences import Sequences

_NEIGHBOURS = 256  # the commonest tokens; all others count as one
_BLOCK = 2**22  # tokens that are counted at a time
_LOWEST_ASSOCIATION = -1.0
_LEAST_LINK = 0.01
_IDENTITY = 0.5  # the weight of a token's own random vector, beside that of its neighbours


def counted_embeddings(corpus: Corpus, width: int) -> Tensor:
    """A unit vector for each token of a vocabulary that both sides share."""
    size = len(corpus.target_counts)
    sides = [side for side in (corpus.sources, corpus.targets) if len(side)]
    counts = torch.stack([_counts(side, size) for side in sides])
    shares = (counts / counts.sum(0).clamp_min(1)).sqrt()[..., None]
    parts = zip(sides, counts, shares, strict=True)
    contexts = torch.cat([_associations(side, own) * share for side, own, share in parts], 1)
    identities = normalize(torch.randn(size, width))
    if len(corpus.sources):
        links = _links(corpus, counts)
        contexts, identities = contexts + links @ contexts, identities + links @ identities
    components = normalize(_whitened(contexts, min(width // 2, _NEIGHBOURS)))
    rotation = torch.linalg.qr(torch.randn(width, components.shape[1]))[0]
    return normalize(components @ rotation.T + _IDENTITY * normalize(identities))


def _counts(side: Sequences, size: int) -> Tensor:
    blocks = (side.tokens[start : start + _BLOCK] for start in range(0, len(side.tokens), _BLOCK))
    return torch.tensor(sum(np.bincount(block, minlength=size) for block in blocks)).float()


def _associations(side: Sequences, counts: Tensor) -> Tensor:
    """Each token's smoothed pointwise mutual information with what stands before and after it."""
    ranks = counts.argsort(descending=True, stable=True).argsort().clamp_max(_NEIGHBOURS - 1)
    together = torch.zeros(2, len(counts), _NEIGHBOURS)
    for start in range(0, len(side.tokens), _BLOCK):
        block = torch.from_numpy(side.tokens[start : start + _BLOCK + 1].astype(np.int64))
        pairs = (block[1:], block[:-1]), (block[:-1], block[1:])
        for table, (own, other) in zip(together.flatten(1), pairs, strict=True):
            table += torch.bincount(own * _NEIGHBOURS + ranks[other], minlength=len(table))
    expected = together.sum(2, True) * (together.sum(1, True) / len(side.tokens))
    associations = ((together + 1) / (expected + 1)).log().clamp_min(_LOWEST_ASSOCIATION)
    return normalize(associations.transpose(0, 1).flatten(1))


def _links(corpus: Corpus, counts: Tensor) -> Tensor:
    """A sparse, symmetric matrix of how surely two tokens translate each other."""
    sources, targets, together = map(torch.from_numpy, corpus.translations)
    strengths = together.float() / ((counts[0, sources] + 1) * (counts[1, targets] + 1)).sqrt()
    kept = (strengths > _LEAST_LINK) & (sources != targets)
    places, shape = torch.stack([sources, targets])[:, kept], (counts.shape[1],) * 2
    places, strengths = torch.cat([places, places.flip(0)], 1), strengths[kept].repeat(2)
    return torch.sparse_coo_tensor(places, strengths, shape, check_invariants=False)


def _whitened(rows: Tensor, count: int) -> Tensor:
    """The rows along their first `count` principal axes, each scaled to the same variance."""
    left, spreads, _ = torch.pca_lowrank(rows, min(count, len(rows)), niter=3)
    whitened: Tensor = left * (spreads > 0.03)  # an axis without spread is rounding noise
    return whitened
