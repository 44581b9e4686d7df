import pytest
from conftest import QUICK
from toys import sentence_pairs

import glotta

DOG = "The black dog sees a cat."


@pytest.fixture(scope="module")
def marked():
    return glotta.train_translator(sentence_pairs(100), tokenizer="marked", steps=2, **QUICK)


def test_attention_rows_are_distributions_in_reading_order():
    pairs = [("abc", "A B C"), ("cab", "C A B")]
    model = glotta.train_translator(pairs, reverse_source=True, steps=2, quiet=True)
    found = model.attention("abc", "A B")
    assert (found.source, found.target) == (["a", "b", "c", ""], [" A", " B", ""])
    assert found.weights.sum(axis=1) == pytest.approx([1, 1, 1])


def test_each_sentence_has_the_map_of_its_own_pass(translator):
    wolf = "The wolf hears a horse."
    best = translator.alternatives(f"{DOG}\nSign in\n{wolf}", memory={"Sign in": "Connexion"})[0]
    maps = translator.attention_maps(best)
    for source, found in zip((DOG, wolf), maps, strict=True):
        alone = translator.attention(source, translator.translate(source))
        assert (found.source, found.target) == (alone.source, alone.target)
        assert found.weights == pytest.approx(alone.weights, abs=1e-4)
    assert len(translator.attention_maps(best, 1)) == 1


def test_protected_parts_and_terms_show_as_their_text():
    model, text = glotta.load("en-fr"), "Put it in the cart at https://example.org/a before 12 May."
    best = model.alternatives(text, glossary={"cart": "zorglub"})[0]
    (found,) = model.attention_maps(best)
    assert "".join(found.source).replace(" → zorglub", "").strip() == text
    assert "".join(found.target).strip().lower() == best.text.lower()


def test_a_capital_that_the_network_did_not_see_is_shown(translator):
    best = translator.alternatives("Dog sees a cat.")[0]
    (found,) = translator.attention_maps(best)
    assert best.passes[0].lowered
    assert "".join(found.source).strip() == "Dog sees a cat."
    assert "".join(found.target).strip() == best.text


@pytest.mark.parametrize("kind", ["translator", "marked"])
def test_labels_are_whole_words_with_no_marks_or_stray_bytes(kind, request):
    found = request.getfixturevalue(kind).attention("Zebras (ÉTÉ) l'Écran مرحبا 你好", "Le chien")
    words = [" Zebras", " (", "ÉTÉ", ")", " l'", "Écran", " مرحبا", " 你", "好", ""]
    assert (found.source, found.target) == (words, [" Le", " chien", ""])
    assert found.weights.shape == (3, len(words))


def test_marks_of_case_take_no_room_where_tags_are_placed(marked):
    source, target = "The Black Dog (Sees) A CAT.", "Le Chien NOIR"
    (alignment,) = marked._alignments([(source, target)])
    assert alignment.weights.shape == tuple(len(text.replace(" ", "")) for text in (target, source))
