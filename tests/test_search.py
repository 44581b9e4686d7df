"""The search against the truth, on tables of probabilities small enough to enumerate."""

import itertools

import numpy as np
import pytest

from glotta.search.average import Average
from glotta.search.beam import beam_search
from glotta.search.forced import token_log_probs
from glotta.search.sampling import draw
from glotta.text.tokenizers import END


class Table:
    """A decoding in which `distribution(text, prefix)` gives the next token's probabilities."""

    def __init__(self, distribution, texts):
        self.distribution = distribution
        self.rows = [(text, None) for text in texts]

    def advance(self, tokens, rows):
        self.rows = [
            (text, () if prefix is None else (*prefix, int(token)))
            for (text, prefix), token in zip(self.rows, tokens.ravel(), strict=True)
        ]
        return np.log([self.distribution(*self.rows[row]) for row in rows]).astype(np.float32)

    def select(self, texts, parents):
        self.rows = [self.rows[row] for row in parents.ravel()]


def random_table(text, prefix):
    return np.random.default_rng([text, len(prefix), *prefix]).dirichlet([0.7] * 4)


def search(distribution, texts, limit, beam, wanted=1, allowed=(True,) * 4):
    limits = np.full(len(texts), limit)
    return beam_search(Table(distribution, texts), limits, np.array(allowed), beam, wanted)


def enumerate_all(text, limit):
    found = []
    for length in range(1, limit + 1):
        for tokens in itertools.product([1, 2, 3], repeat=length):
            steps = [random_table(text, tokens[:i])[t] for i, t in enumerate([*tokens, END])]
            found.append((np.log(steps).mean(), np.log(steps).sum(), list(tokens)))
    return sorted(found, reverse=True)


@pytest.mark.parametrize("wanted", [1, 7])
def test_a_wide_beam_equals_exhaustive_search(wanted):
    for text, found in enumerate(search(random_table, range(15), 4, 200, wanted)):
        scores, log_probs, tokens = zip(*enumerate_all(text, 4)[:wanted], strict=True)
        assert [hypothesis.tokens for hypothesis in found] == list(tokens)
        assert [hypothesis.score for hypothesis in found] == pytest.approx(scores, abs=1e-5)
        assert [hypothesis.log_prob for hypothesis in found] == pytest.approx(log_probs, abs=1e-5)


def test_a_beam_of_one_is_greedy():
    for text, (found,) in enumerate(search(random_table, range(15), 6, 1)):
        tokens = [1 + int(random_table(text, ())[1:].argmax())]
        while len(tokens) < 6 and (token := int(random_table(text, tuple(tokens)).argmax())):
            tokens.append(token)
        assert found.tokens == tokens


def test_a_beam_finds_what_greedy_misses():
    def table(_, prefix):
        known = {(): [0.01, 0.5, 0.48, 0.01], (2,): [0.97, 0.01, 0.01, 0.01]}
        return known.get(prefix, [0.28, 0.24, 0.24, 0.24])

    assert search(table, [0], 5, 1)[0][0].tokens == [1]
    assert search(table, [0], 5, 2)[0][0].tokens == [2]


def test_neighbours_change_nothing():
    together = search(random_table, range(12), 6, 3, 3)
    assert together == [search(random_table, [text], 6, 3, 3)[0] for text in range(12)]


def test_ties_go_to_the_lower_token_and_output_is_never_empty():
    assert search(lambda *_: [0.97, 0.01, 0.01, 0.01], [0], 3, 1)[0][0].tokens == [1]


def test_there_is_no_filler_and_no_forbidden_token():
    (found,) = search(random_table, [0], 2, 50, 50, allowed=[True, False, True, False])
    assert sorted(hypothesis.tokens for hypothesis in found) == [[2], [2, 2]]


def test_forced_scores_reproduce_the_search():
    found = [each[0] for each in search(random_table, range(8), 6, 3)]
    forced = token_log_probs(Table(random_table, range(8)), [[*f.tokens, END] for f in found])
    assert [row.sum() for row in forced] == pytest.approx([f.log_prob for f in found], abs=1e-5)


def test_an_average_takes_the_mean_of_probabilities():
    both = Average([Table(random_table, [0]), Table(random_table, [1])])
    mean = (random_table(0, ()) + random_table(1, ())) / 2
    assert np.exp(both.advance(np.array([[END]]), np.array([0]))[0]) == pytest.approx(mean, 1e-5)


@pytest.mark.parametrize(
    ("temperature", "top_p", "expected"),
    [
        (1, 1, [0.5, 0.3, 0.2, 0]),
        (1, 0.7, [0.625, 0.375, 0, 0]),
        (0.5, 1, [25 / 38, 9 / 38, 4 / 38, 0]),
        (0, 1, [1, 0, 0, 0]),
    ],
)
def test_sampling_follows_the_distribution(temperature, top_p, expected):
    log_probs, allowed = np.log([0.25, 0.15, 0.1, 0.5]), np.array([True, True, True, False])
    generator = np.random.default_rng(0)
    drawn = [draw(log_probs, allowed, temperature, top_p, generator) for _ in range(2000)]
    assert np.bincount(drawn, minlength=4) / 2000 == pytest.approx(expected, abs=0.03)
