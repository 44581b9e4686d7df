"""Training the network that judges how well a text fits. Part of languages.py."""

import random
import warnings
from collections.abc import Iterable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from glotta.kernels import Array, kernel
from glotta.models.classifier.answers import LAG, read_ahead, room_for
from glotta.models.classifier.fit import MEASURES, NORMS, OUTCOMES, clearly_fits, measure_fit
from glotta.models.classifier.identifier import Identifier
from glotta.models.classifier.votes import NO_COLUMN, vote
from glotta.text.features import encode_all, measure

HIDDEN_UNITS = 47
SPAN_WORDS = (1, 1, 2, 2, 3, 4, 5, 7)


def pieces(rng: random.Random, sentences: list[str], count: int) -> list[str]:
    """Sentences, runs of a few words, and some paragraphs."""
    made = []
    for sentence in rng.choices(sentences, k=count):
        words, draw = sentence.split(), rng.random()
        if draw < 0.35:
            start = rng.randrange(max(len(words) - (size := rng.choice(SPAN_WORDS)), 0) + 1)
            sentence = " ".join(words[start : start + size])
        elif draw > 0.8:
            sentence = " ".join(rng.choices(sentences, k=rng.choice([2, 2, 3, 8])))
        made.append(sentence)
    return made


def as_posted(rng: random.Random, text: str, others: list[str]) -> str:
    """With the flaws of real posts: slips, run-on words, abbreviations and foreign words."""
    words = text.split()
    for at in rng.sample(range(len(words)), min(rng.randint(1, 3), len(words) // 3)):
        word, cut = words[at], rng.randrange(len(words[at]))
        words[at] = rng.choice(
            [
                word[:cut] + word[cut + 1 :] or word,
                word + rng.choice(words),
                "".join(rng.choice(words)[0] for _ in range(rng.randint(2, 4))),
                word[0] + "".join(letter for letter in word[1:] if letter not in "aeiou"),
                *rng.choices(rng.choice(others).split(), k=2),
            ]
        )
    return " ".join(words)


def measured(model: Identifier, texts: Iterable[str]) -> tuple[Array, Array, Array]:
    """Each text's measures, its best column, and whether the network would be asked about it."""
    texts, scorer = list(texts), model._scorer
    codes, lengths = encode_all(texts), measure(texts)
    scorer.folding.learn(codes)
    tables, judge = scorer.tables(), scorer.judge(model.file.arrays["bias"])
    room = room_for(len(codes) + len(texts), len(judge.bias))
    return _measure_all(tables, judge, room, codes, lengths)


@kernel
def _measure_all(tables, judge, room, codes, lengths):
    for text in range(-LAG, len(lengths)):
        read_ahead(tables, room, codes, lengths, room.ends[:0], text)
    tally, firsts = room.tally, room.firsts
    measures = np.zeros((len(lengths), MEASURES), np.float32)
    columns, asked = np.empty(len(measures), np.int64), np.zeros(len(measures), np.bool_)
    for text in range(len(measures)):
        stretch = room.words, room.found, firsts[text], firsts[text + 1]
        winner = vote(tables, tally, *stretch, judge.bias)
        columns[text] = winner.column
        if winner.column != NO_COLUMN:
            asked[text] = not clearly_fits(judge.norms, *stretch, winner)
            measure_fit(tables, tally, judge.norms, *stretch, winner, measures[text])
    return measures, columns, asked


def train_network(measures: Array, outcomes: Array, weights: Array) -> Array:
    """The rows that `judge_fit` reads."""
    rng = np.random.default_rng(0)
    mean, spread = measures.mean(axis=0), measures.std(axis=0)
    inputs = (measures - mean) / spread
    # The last measures describe the column. Noise keeps the network from knowing it by them.
    inputs[:, -NORMS - 1 :] += rng.normal(0, 0.25, (len(inputs), NORMS + 1))
    learner = MLPClassifier(
        [HIDDEN_UNITS], alpha=1e-3, batch_size=512, learning_rate_init=4e-3, max_iter=40,
        random_state=0,
    )  # fmt: skip
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        learner.fit(inputs, outcomes, sample_weight=weights / weights.mean())
        learner.set_params(warm_start=True, learning_rate_init=3e-4, max_iter=6)
        learner.fit(inputs, outcomes, sample_weight=weights / weights.mean())
    (into, out_of), (hidden_bias, output_bias) = learner.coefs_, learner.intercepts_
    into = into.T / spread
    units = np.column_stack([into, hidden_bias - into @ mean, out_of])
    always_on = np.concatenate([np.zeros(MEASURES), [1], output_bias[:OUTCOMES]])
    return np.vstack([units, always_on]).astype(np.float32)
