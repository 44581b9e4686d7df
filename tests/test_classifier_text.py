import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glotta.text.features import split, written_words
from glotta.text.folding import folding
from glotta.training.classifier.terms import Terms, list_terms

LETTERS, EVERYTHING = folding(letters_only=True), folding(letters_only=False)


def keys(text, fold=LETTERS):
    return split([text], fold)[0].keys.tolist()


def test_hashes_are_those_that_released_models_hold():
    assert keys("Žluťoučký 한국 語 हिन्दी") == [748713836, 3226604311, 2393990081, 2692581041]
    words, firsts = split(["né"], EVERYTHING)
    assert np.unique(Terms.of(words, list_terms(words.keys, firsts, True), 1).parts).tolist() == [
        131956392, 156885752, 409260633, 851365841, 1366107854, 1761749823,
        2899955879, 3455211075, 3596258649, 3869642023, 3992509215, 4033810198,
    ]  # fmt: skip


@pytest.mark.parametrize("form", ["NFD", "NFC", "upper", "lower"])
def test_every_letter_folds_like_its_other_forms(form):
    letters = [chr(code) for code in range(0x2000) if chr(code).isalpha()]
    letters += [chr(code) for code in (*range(0x3041, 0x3097), *range(0xAC00, 0xAD00))]
    change = getattr(str, form, lambda text: unicodedata.normalize(form, text))
    assert [letter for letter in letters if keys(change(letter)) != keys(letter)] == []


def test_accents_count_but_their_order_does_not():
    assert keys("a\u0323\u0302") == keys("a\u0302\u0323") == keys("ậ")
    assert len({*keys("a á à â ậ")}) == 5


def test_words():
    assert written_words("L'été, 2 cafés 😀 東京", LETTERS) == ["L", "été", "cafés", "東", "京"]
    assert written_words("It's 2pm! 😀", EVERYTHING) == ["It", "'", "s", "2pm", "!", "😀"]


@pytest.mark.parametrize(
    "text", ["if a < b and c > d", "tea and/or milk", "Stop.Then go", "R&D <<oui>> [sic]"]
)
def test_punctuation_is_not_taken_for_markup(text):
    assert keys(text) == keys("".join(c if c.isalpha() else " " for c in text))


@settings(deadline=None, max_examples=200)
@given(st.lists(st.text() | st.text("<>/@.&;[]=:w1 aé\x1bﷺ\u0301b"), max_size=4), st.booleans())
def test_any_texts_split_alike_alone_and_together(texts, letters_only):
    fold = folding(letters_only)
    words, firsts = split(texts, fold)
    assert (np.diff(words.bounds.astype(int)) > 0).all()
    for number, text in enumerate(texts):
        assert words.keys[firsts[number] : firsts[number + 1]].tolist() == keys(text, fold)
        assert len(written_words(text, fold)) == len(keys(text, fold))
