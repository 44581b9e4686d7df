"""Users' own terms: a glossary, a memory, and the lexicon that a model was taught."""

import random
import re

import pytest
from conftest import QUICK
from toys import lexicon, sentence_pairs, write_table

import glotta
from glotta.documents.glossary import HINT, HINT_END, TERM, missing_terms
from glotta.documents.loops import seems_to_loop, without_loops
from glotta.text.capitals import truecased, truecased_pair
from glotta.training.data.hints import hinted_pairs
from glotta.training.tasks import translator as task

DOG, CHIEN = "The black dog sees a cat.", "Le chien noir voit un chat."
WORDS = lexicon(1200)


def found(glossary, text, **options):
    terms = glotta.Glossary(glossary, **options).find(text)
    return [(text[term.start : term.end], term.target) for term in terms]


@pytest.mark.parametrize(
    ("glossary", "text", "expected"),
    [
        ({"cart": "panier"}, "Cart, carts, carton", [("Cart", "panier"), ("carts", "panier")]),
        ({"cart": "a", "cart total": "b"}, "the cart total", [("cart total", "b")]),
        ({"entry": "entrée", "it": "il"}, "its entries", [("entries", "entrée")]),
        ({"IT": "informatique"}, "Is it IT?", [("IT", "informatique")]),
        ({"Word": "Word"}, "A word in Word", [("Word", "Word")]),
        ({"Bill": "Bill", "bill": "note"}, "Bill's bill", [("Bill", "Bill"), ("bill", "note")]),
        ({"Cart": "Panier"}, "the cart", [("cart", "panier")]),
        ({"user's guide": "guide"}, "a user’s guide", [("user’s guide", "guide")]),
        ({"购物车": "cart"}, "加入购物车吧", [("购物车", "cart")]),
        ({}, "nothing", []),
    ],
)
def test_terms_are_found(glossary, text, expected):
    assert found(glossary, text) == expected


def test_german_nouns_keep_their_capital():
    assert found({"Cart": "Korb"}, "a cart", languages=("en", "de")) == [("cart", "Korb")]


@pytest.mark.parametrize(
    ("source", "target", "output", "used"),
    [
        ("carts", "panier", "Les paniers", True),
        ("horses", "cheval", "Les chevaux", True),
        ("cancel", "annuler", "Annulez-la", True),
        ("potatoes", "pomme de terre", "des pommes de terre", True),
        ("email", "courriel", "un courrier", False),
        ("key", "clé", "un cycle bouclé", False),
        ("cart, cart", "panier", "un panier, un chariot", False),
    ],
)
def test_a_translation_may_be_inflected(source, target, output, used):
    singular = {"carts": "cart", "horses": "horse", "potatoes": "potato", "cart, cart": "cart"}
    terms = glotta.Glossary({singular.get(source, source): target}).find(source)
    assert terms
    assert (not missing_terms(terms, output)) == used


def test_any_translator_obeys_a_glossary(translator, tmp_path):
    path = write_table(tmp_path / "terms.tsv", [("term", "translation"), ("dog", "toutou")])
    for glossary in ({"dog": "toutou"}, path, glotta.Glossary(path)):
        output = translator.translate(DOG, glossary=glossary)
        assert "toutou" in output
        assert output.endswith("voit un chat.")
    assert translator.translate(DOG, glossary={"dog": "chien"}) == CHIEN
    assert translator.translate(["Dog", "DOG"], glossary=path) == ["Toutou", "TOUTOU"]


def test_a_term_may_hold_a_protected_span_but_not_lie_in_one(translator):
    glossary = {"R2D2 cat": "chat R2D2", "dog": "toutou"}
    output = translator.translate("The https://dog.example sees a R2D2 cat.", glossary=glossary)
    assert "https://dog.example" in output
    assert "chat R2D2" in output
    assert "toutou" not in output


def test_any_glossary_is_obeyed_on_any_text(translator):
    generator = random.Random(0)
    scraps = ["dog", "Dogs", "cat", "the", "%s", "%d", "<b>", "</b>", "12", ".", "’", "🙂", "MP3"]
    for _ in range(60):
        terms = {" ".join(generator.choices(scraps, k=2)): "truc", "cat": "minou"}
        text = " ".join(generator.choices(scraps, k=6))
        output = translator.translate(text, glossary=terms)
        assert not re.search("[\0-\x1f]", output)
        assert "minou" in output.lower() or "truc" in output.lower() or "cat" not in text


def test_a_memory_answers_whole_texts_and_sentences(translator):
    memory = [("It’s a dog.", "Voilà."), ("One. Two.", "Un, deux."), ("Hi", "A"), ("Hi", "B")]
    memory.append(("Hi", "B"))
    texts = [" One. Two.\n", f"It's a  dog. {DOG}", "Hi"]
    assert translator.translate(texts, memory=memory) == [" Un, deux.\n", f"Voilà. {CHIEN}", "B"]
    first, second = translator.alternatives(DOG, 2, memory={DOG: "Autre."})
    assert (first.text, first.ended, second.text, second.ended) == (
        "Autre.",
        "memory",
        CHIEN,
        "end",
    )


@pytest.fixture(scope="module")
def pronouncer():
    return glotta.train_translator([*WORDS, ("MA'AM", "m a m")], steps=120, **QUICK)


def test_a_pronouncer_gives_what_it_was_taught(pronouncer, tmp_path):
    pronouncer.save(tmp_path / "p.glotta")
    model = glotta.Translator.load(tmp_path / "p.glotta")
    assert model.translate([word.lower() for word, _ in WORDS]) == [sounds for _, sounds in WORDS]
    assert model.translate("ma’am") == "m a m"
    scores = glotta.evaluate(model, [*WORDS[:5], ("TAXIMASK", "t"), ("Привет", "p")])
    assert scores.summary()["taught_sources"] == 5
    assert model.translate("taxi", glossary={"taxi": "t i"}) == "t i"


def test_training_further_keeps_the_old_entries_and_replaces_those_taught_anew(pronouncer):
    (first, _), (second, sounds) = WORDS[:2]
    model = glotta.train_translator([(first, "k k")], start_from=pronouncer, steps=3, **QUICK)
    assert model.translate([first, second]) == ["k k", sounds]


def test_a_translator_of_many_sentences_stores_none(translator):
    assert translator.info()["lexicon_entries"] == 0


def test_unseen_letters_are_read_as_the_nearest_or_refused(pronouncer):
    assert pronouncer.translate(["tâxímø", "mast’a"]) == pronouncer.translate(["taximo", "mast'a"])
    with pytest.raises(glotta.DataError, match="Text 2 is in letters"):
        pronouncer.translate([WORDS[0][0], "Привет"])


def test_an_inflector_copies_unseen_letters():
    pairs = [(word.lower(), word.lower() + "sk") for word, _ in WORDS]
    model = glotta.train_translator(pairs, steps=200, **QUICK)
    assert model.translate("mǿtáś") == "mǿtáśsk"


def test_made_up_hints_hold_the_terms_translation():
    pairs = [*hinted_pairs(sentence_pairs(1500))]
    assert len(pairs) > 500
    hints = [(re.findall(f"{TERM} (.*?){HINT} (.*?){HINT_END}", s), t) for s, t in pairs]
    assert all(hint.lower() in target.lower() for own, target in hints for _, hint in own)
    for_dog = [hint for own, _ in hints for term, hint in own if term == "dog"]
    assert 0.5 < for_dog.count("chien") / len(for_dog) < 1


def test_a_model_takes_its_languages_from_a_memory(tmp_path):
    sides = (
        '<tuv xml:lang="en-US"><seg>Cart</seg></tuv><tuv xml:lang="pt_br"><seg>Cesto</seg></tuv>'
    )
    path = tmp_path / "memory.tmx"
    path.write_text(f'<tmx><header srclang="en-US"/><body><tu>{sides}</tu></body></tmx>')
    assert glotta.train_translator(path, steps=1, **QUICK).languages == ("en-US", "pt-BR")


def test_a_loop_of_signs_is_said_once():
    source, output = "“%s” is not valid", "« " * 60 + "x » n'est pas valide"
    assert seems_to_loop(source, output)
    assert without_loops(source, output) == "« x » n'est pas valide"
    assert not seems_to_loop("Wait.... what", "Attendez.... quoi")


def test_capitals_go_where_they_hide_a_common_word():
    forms = {"buyer": "buyer", "the": "the", "baker": "baker", "tom": "Tom", "mr": "Mr"}

    def size(word):
        return 1 + (word in ("Buyer", "Baker"))

    text = "The Buyer met Tom Baker and Mr. Baker."
    assert truecased(text, forms, size) == "The buyer met Tom Baker and Mr. Baker."
    assert truecased_pair("Buyer pays", "Acheteur", forms, size) == ("buyer pays", "acheteur")
    assert truecased_pair("Buyer of Tom", "Tom achète", forms, size)[1] == "Tom achète"
    assert truecased_pair("The Buyer", "Le client", forms, size) == ("The buyer", "Le client")


def test_adapting_reads_capitals_as_translating_will(monkeypatch, translator):
    read, encoded = [], task._encoded
    monkeypatch.setattr(task, "_encoded", lambda *given: read.extend(given[1]) or encoded(*given))
    glotta.train_translator(
        [("Dog sees Cat", "Chien voit chat")], start_from=translator, steps=1, **QUICK
    )
    assert ("dog sees cat", "chien voit chat") in read


@pytest.mark.parametrize(("least", "taught"), [(1, True), (10**6, False)])
def test_hints_are_given_only_to_a_network_that_has_read_enough(monkeypatch, least, taught):
    monkeypatch.setattr(task, "_LEAST_TO_ALIGN", 100)
    monkeypatch.setattr(task, "_LEAST_HINTS", least)
    model = glotta.train_translator(sentence_pairs(400), steps=2, **QUICK)
    assert model.file.settings["habits"]["takes_hints"] is taught
