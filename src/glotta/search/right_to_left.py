"""A second opinion from a network that reads both sides from right to left.

A decoder's errors grow out of its own earlier choices, so the two directions err in different
places. An output counts with the mean of its two log-probabilities.
"""

from collections.abc import Sequence

import numpy as np

from glotta.search.beam import Found
from glotta.search.forced import total_log_probs
from glotta.search.protocol import Decoding
from glotta.text.tokenizers import END

SHARE = 0.5  # of the right-to-left network in an output's log-probability


def reversed_all(sequences: Sequence[Sequence[int]]) -> list[list[int]]:
    """Each sequence backward, with its end mark still at the end."""
    return [[*tokens[-2::-1], END] for tokens in sequences]


def both_ways(
    backward: Decoding, targets: Sequence[Sequence[int]], forward: Sequence[float]
) -> list[float]:
    """The `forward` log-probability of each target, mixed with the other direction's."""
    theirs = total_log_probs(backward, reversed_all(targets))
    return [a + SHARE * (b - a) for a, b in zip(forward, theirs, strict=True)]


def reranked(backward: Decoding, found: list[list[Found]]) -> list[list[Found]]:
    """Each text's hypotheses as both directions rank them. `backward` has just started."""
    texts = np.repeat(np.arange(len(found)), [len(hypotheses) for hypotheses in found])
    if not len(texts):
        return found
    backward.select(texts, texts[:, None])
    every = [each for hypotheses in found for each in hypotheses]
    targets, forward = [[*each.tokens, END] for each in every], [each.log_prob for each in every]
    judged: list[list[Found]] = [[] for _ in found]
    for text, each, log_prob in zip(
        texts, every, both_ways(backward, targets, forward), strict=True
    ):
        judged[text].append(
            each._replace(log_prob=log_prob, score=log_prob / (len(each.tokens) + 1))
        )
    return [sorted(hypotheses, key=lambda each: -each.score) for hypotheses in judged]
