from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import lexicon, sentence_pairs

from glotta.text.tokenizer_choice import choose_tokenizer, choose_tokenizers, has_closed_vocabulary
from glotta.text.tokenizers import TOKENIZERS, UNKNOWN, normalise

SENTENCES = [text for pair in sentence_pairs(100) for text in pair]
SUBWORDS = TOKENIZERS["subword"].learn(SENTENCES, 1000)


@given(st.text())
@settings(derandomize=True, deadline=None, max_examples=300)
def test_any_text_comes_back_from_subwords(text):
    text = normalise(text.replace("▁", ""))
    (tokens,) = SUBWORDS.encode([text])
    assert UNKNOWN not in tokens
    assert SUBWORDS.decode(tokens) == text


@pytest.mark.parametrize("kind", TOKENIZERS)
def test_taught_text_comes_back_as_it_was(kind):
    texts = ["Où est-ce\u202f?", "한국어 낱말", "t͡ʃ aː <unk> </s>", "½ ﬁn…"]
    tokenizer = TOKENIZERS[kind](TOKENIZERS[kind].learn(texts, 1000).content)
    assert [tokenizer.decode(tokens) for tokens in tokenizer.encode(texts)] == texts


def test_tidy_text_is_one_composed_line():
    assert normalise(" cafe\u0301\r\n\tau \u2028 lait ") == "café au lait"


def test_a_word_vocabulary_keeps_the_commonest():
    tokenizer = TOKENIZERS["word"].learn(["b a a c a b"], 2)
    assert tokenizer.encode(["a b c"]) == [[2, 3, UNKNOWN]]
    assert tokenizer.extended(["c d d"]).encode(["a b c d"]) == [[2, 3, 5, 4]]


def test_several_words_are_read_by_letter_where_the_other_side_follows_their_letters():
    words, sounds = zip(*lexicon(4000), strict=True)
    phrases, spoken = ([*map(" ".join, pairwise(side))] for side in (words, sounds))
    assert choose_tokenizers(phrases, spoken) == ("char", "word")
    assert choose_tokenizers(spoken, phrases) == ("word", "char")
    tagged, inflected = [f"{word} V;IND;PST;3;PL" for word in words], [f"{w}ON" for w in words]
    assert choose_tokenizers(tagged, inflected) == ("char", "char")
    assert choose_tokenizers(phrases, ["N V"] * len(phrases)) == ("subword", "word")
    assert choose_tokenizers(phrases, ["greeting"] * len(phrases)) == ("subword", "char")


def test_the_tokenizer_follows_the_data():
    words, phonemes = zip(*lexicon(200), strict=True)
    assert [choose_tokenizer(t) for t in (words, phonemes, SENTENCES)] == [
        "char",
        "word",
        "subword",
    ]
    assert choose_tokenizer(["我们明天去图书馆看书。", "今天的天气很好，我想出去走走。"]) != "word"
    assert has_closed_vocabulary(["the <unk> sat", "the <unk> sat"])
    assert not has_closed_vocabulary(SENTENCES)
