"""Embeddings that start from counts."""

import numpy as np
import pytest
import torch
from toys import ANIMALS, COLOURS, VERBS, sentence_pairs

from glotta.training import embeddings
from glotta.training.data.corpus import Corpus
from glotta.training.data.sequences import SequenceWriter

PAIRS = [[text.rstrip(".").split() for text in pair] for pair in sentence_pairs(600)]
WORDS = ["", *sorted({word for pair in PAIRS for side in pair for word in side}), "unseen"]


def similarities(with_sources):
    sides = SequenceWriter(len(WORDS)), SequenceWriter(len(WORDS))
    for side in (0, 1)[not with_sources :]:
        sides[side].add([[*map(WORDS.index, pair[side]), 0] for pair in PAIRS])
    corpus = Corpus(sides[0].finish(), sides[1].finish(), sides[1].counts, [(len(PAIRS), 1)])
    torch.manual_seed(0)
    table = embeddings.counted_embeddings(corpus, 16)
    assert torch.allclose(table.norm(dim=1), torch.tensor(1.0))
    return table @ table.T


def mean(table, firsts, seconds):
    pairs = [(a, b) for a in firsts for b in seconds if a != b]
    return np.mean([table[WORDS.index(a), WORDS.index(b)] for a, b in pairs])


@pytest.mark.parametrize("with_sources", [True, False])
def test_words_of_a_kind_start_together(with_sources):
    table, verbs = similarities(with_sources), VERBS.values()
    assert mean(table, verbs, verbs) > mean(table, verbs, ANIMALS.values()) + 0.3


def test_words_start_near_their_translations():
    table = similarities(True)
    assert mean(table, VERBS, VERBS.values()) > mean(table, VERBS, COLOURS.values()) + 0.3


def test_counting_in_blocks_loses_no_neighbours(monkeypatch):
    whole = similarities(True)
    monkeypatch.setattr(embeddings, "_BLOCK", 7)
    assert torch.allclose(similarities(True), whole)
