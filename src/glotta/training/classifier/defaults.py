"""Where training starts from, given the texts. Validation may then move some of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glotta.models.classifier.lexicon import frozen, index, numbers_of
from glotta.models.classifier.tfidf import Weighting
from glotta.models.classifier.vectors import WordVectors
from glotta.text.features import MAX_ORDER
from glotta.text.folding import SCRIPT_SHIFT
from glotta.training.classifier.terms import read_words

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 400, 2000
_LONG_TEXT = 60  # words
_MANY_TEXTS, _VERY_MANY_TEXTS, _MANY_LABELS, _MANY_OF_A_LABEL = 1000, 20_000, 10, 300
# The shares of running words in the table of vectors from which it is tried, and is the default.
_PARTLY_ENGLISH, _ENGLISH = 0.55, 0.75
_ENOUGH_STEPS, _FEWEST_EPOCHS, _EPOCHS = 1_500_000, 3, 5


class Choice(NamedTuple):
    """The settings that validation chooses."""

    cost: float  # of mistakes against the size of the weights; noisy labels want less
    vector_weight: float
    relevance: float  # the power of a term's `relevance` that multiplies its idf


class BagPlan(NamedTuple):
    weighting: Weighting
    vectors: WordVectors
    choice: Choice
    least_pair_count: int
    first_bias: float  # below -1, only wrong labels that come near are pushed away

    def alternatives(self) -> Iterator[list[dict[str, float]]]:
        """Series of changes to the choice. Each is followed for as long as it helps."""
        cost, vector_weight, relevance = self.choice
        yield [{"cost": cost / 4}, {"cost": cost / 16}]
        if len(self.vectors.keys):
            yield [{"vector_weight": 0 if vector_weight else self.weighting.vector_weight}]
        if self.weighting.unseen_idf > 1:  # plain words have no idf
            yield [{"relevance": 0 if relevance else 0.5}]


def plan_for(
    texts: list[str], examples: int, labels: int, words_only: bool, several: bool
) -> BagPlan:
    """Long texts hold so many pairs and n-grams that they drown the few words of a rare label."""
    unseen = float(1 + np.log(examples))
    if words_only:
        return BagPlan(Weighting(1, 0, 0, 1, 0), WordVectors.none(), Choice(1, 0, 0), 1, -1)
    words, firsts = read_words([text[:_SAMPLE_CHARACTERS] for text in texts[:_SAMPLE_TEXTS]])
    table = WordVectors.english()
    first_units = words.units[words.bounds[:-1]]
    spelled = (first_units >> SCRIPT_SHIFT > 0) & (first_units & 0x1FFFFF > ord("9"))
    known = numbers_of(index(table.keys), frozen(words.keys[spelled])) >= 0
    english = float(known.mean()) if len(known) else 0
    vectors = table if english >= _PARTLY_ENGLISH else WordVectors.none()
    plenty = examples >= _MANY_TEXTS and english >= _ENGLISH
    if np.diff(firsts).mean() < _LONG_TEXT:
        # The fewer examples a label has, the more the vectors know that they do not.
        vector_weight = 1 + 0.8 * min(labels / examples, 1) ** 0.5
        choice = Choice(0.5, vector_weight, 0.5 * (examples >= _MANY_OF_A_LABEL * labels))
        if several and choice.relevance:  # a tag mostly hangs on a word or two, and is often missed
            choice = Choice(0.25, 0.7, 1)
        least = 1 + (examples >= _VERY_MANY_TEXTS)
        if english < _ENGLISH:
            weighting = Weighting(unseen, 1, 2, 1, vector_weight)
            return BagPlan(weighting, vectors, choice._replace(vector_weight=0), least, -1.25)
        weighting = Weighting(unseen, 1, 1.5, 1 + plenty, vector_weight)
        return BagPlan(weighting, vectors, choice, least, -1.5)
    lengths = np.diff(words.bounds)[np.unique(words.keys, return_index=True)[1]]
    shortest = int(np.clip(lengths.mean() - 0.5, 1, MAX_ORDER))
    # Where they have the least to add, they also cost the most time.
    pairs, grams = not plenty or labels < _MANY_LABELS, not plenty
    weighting = Weighting(unseen, 0.5 * pairs, 0.7 * grams, shortest, 0.5)
    choice = Choice(
        1, weighting.vector_weight * (english >= _ENGLISH), float(examples >= _MANY_TEXTS)
    )
    return BagPlan(weighting, vectors, choice, 2, -1)


def epochs_for(examples: int) -> int:
    return min(max(_ENOUGH_STEPS // examples, _FEWEST_EPOCHS), _EPOCHS)


def name_as_text(label: str) -> str:
    """The words in a label's name, such as `book_flight` or `LostCard`. A code has none."""
    text = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", label)
    return text if re.search(r"[^\W\d]{3}", text) else ""
