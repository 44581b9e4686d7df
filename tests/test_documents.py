"""Real text through a translator of sentences: nothing is cut, lost, doubled or invented."""

import re
import textwrap
from pathlib import Path

import pytest
from conftest import QUICK
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import sentence_pairs

import glotta
from glotta.documents.loops import seems_to_loop, without_loops
from glotta.documents.names import with_names_mended

DOG, CHIEN = "The black dog sees a cat.", "Le chien noir voit un chat."
PARTS = [
    "https://example.org/help/start?id=42&x=(1).",
    "ana.b+c@mail.example.org",
    "1,234.50",
    "10:30",
    "{count}",
    "{{user.name}}",
    "%s",
    "%(total)d",
    "%1$s",
    "<img src='a. B.png'/>",
    "&amp;",
    "👩‍🚀",
    "🇫🇷",
    "1️⃣",
]


@pytest.fixture(scope="module", params=["trained", "first format"])
def any_translator(request, translator):
    """The parts come through even where the network has never seen one."""
    old = Path(__file__).with_name("fixtures") / "translator-v1.glotta"
    return translator if request.param == "trained" else glotta.load(old)


def test_a_document_keeps_its_layout(translator):
    layout = "  {0} {0}\r\n\n\t- {0}  {0}\u2028<p>{0}</p><p>{0}</p>\n12\n"
    assert translator.translate(layout.format(DOG)) == layout.format(CHIEN)


WRAPPED = "\n".join(textwrap.wrap(f"{DOG} " * 7, 46))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_wrapped_paragraph_is_translated_whole_into_as_many_lines(
    translator, command, tmp_path, end
):
    text = f"{DOG}\n\n{WRAPPED}\n".replace("\n", end)
    output = translator.translate(text)
    assert output.split() == f"{CHIEN} ".split() * 8
    assert output.count(end) == text.count(end)

    source, target, model = tmp_path / "a.txt", tmp_path / "b.txt", tmp_path / "m.glotta"
    source.write_bytes(text.encode())
    translator.save(model)
    translator.translate_file(source, target)
    assert target.read_bytes() == output.encode()
    assert command("translate", "-m", model, stdin=text).lines == output.splitlines()
    remembered = translator.translate(WRAPPED, memory={WRAPPED: "Oui."})
    assert remembered == "Oui." + "\n" * WRAPPED.count("\n")


def test_a_paragraph_stays_whole_wherever_it_stands_in_a_long_file(translator, command, tmp_path):
    source, model = tmp_path / "a.txt", tmp_path / "m.glotta"
    source.write_text("\n" * 1998 + WRAPPED)
    translator.save(model)
    lines = command("translate", "-m", model, "-i", source).lines
    assert lines == [""] * 1998 + translator.translate(WRAPPED).splitlines()


@pytest.mark.parametrize(
    "lines",
    [
        WRAPPED.lower().splitlines(),
        WRAPPED.removesuffix(".").splitlines(),
        [DOG, DOG, "The black dog sees a cat and the grey wolf hears a cat", "a dog", DOG, DOG],
        ["The black dog sees a cat and the grey wolf hears a white rabbit too"] * 3 + [DOG],
    ],
)
def test_the_lines_of_a_corpus_are_not_joined(translator, lines):
    assert translator.translate("\n".join(lines)).split("\n") == translator.translate(lines)


def test_nothing_is_cut_however_long(translator):
    assert translator.translate(f"{DOG} " * 3000) == f"{CHIEN} " * 3000
    endless = translator.translate("The black dog sees a cat and " * 200)
    assert endless.count("Le ") >= 200 * 29 / 120
    assert translator.translate("a" * 50_000)


@pytest.mark.parametrize("part", PARTS)
def test_a_part_comes_through_once(any_translator, part):
    part = part.removesuffix(".")
    for text in (f"{part} {DOG}", f"The black dog {part} sees a cat.", f"{DOG[:-1]} {part}."):
        assert any_translator.translate(text).count(part) == 1


@pytest.mark.parametrize(
    "text", ["!!!!!!!!!!!!", "🍋 🍋🍋", "3.14", " \n", "<br>", "%s: {0}", "— … —"]
)
def test_text_with_no_words_passes_through(any_translator, text):
    assert any_translator.translate(text) == text


def test_a_sentence_of_very_many_tokens_is_not_refused(any_translator):
    assert "🙂" in any_translator.translate("語" * 190 + "🙂" + "語" * 190)


def test_tags_follow_their_words(translator):
    assert translator.translate(f"<b>{DOG}</b> 🙂") == f"<b>{CHIEN}</b> 🙂"
    tagged = translator.translate("The black dog sees a <a href='#'>cat</a>.")
    assert re.fullmatch(r"Le .*<a href='#'>.+</a>.*", tagged)
    assert re.sub("<.*?>", "", tagged) == CHIEN


PIECES = [
    *DOG.split(),
    " ",
    " ",
    " ",
    "\n",
    ". ",
    "<b>",
    "</b>",
    "<i>",
    "</i>",
    "\x01",
    "é",
    *PARTS,
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_mixture_keeps_its_parts_and_lines(translator, pieces):
    text = " ".join(pieces)
    output = translator.translate(text)
    for part in ("\n", "<b>", "</b>", "<i>", "</i>", *PARTS[1:]):
        assert output.count(part) == text.count(part)
    assert "\x01" not in output


def test_capitals_are_read_as_ordinary_text_and_stay_capitals(translator):
    assert translator.translate(DOG.upper()) == CHIEN.upper()


def test_alternatives_of_a_document_are_whole_and_ranked(translator):
    found = translator.alternatives(f"{DOG}\n{DOG} 🙂", 3)
    assert found[0].text == f"{CHIEN}\n{CHIEN} 🙂"
    assert all(each.text.count("\n") == each.text.count("🙂") == 1 for each in found)
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("soup", "soupe soupe soupe soupe", "soupe"),
        ("Welcome", "Bienvenue, bienvenue !", "Bienvenue !"),
        ("He came home late", "Il est rentré tard, rentré tard.", "Il est rentré tard."),
        ("Mr Kakuta spoke", "M. Kakukukukukuta a parlé", "M. Kakuta a parlé"),
        ("We hurry", "Nous nous dépêchons", "Nous nous dépêchons"),
        ("No, no, no!", "Non, non, non !", "Non, non, non !"),
        ("Slowly", "Petit à petit", "Petit à petit"),
        ("It grows more and more", "Il grandit de plus en plus", "Il grandit de plus en plus"),
    ],
)
def test_only_false_repetition_is_removed(source, output, expected):
    assert without_loops(source, output) == expected


def test_a_doubtful_repetition_makes_the_search_look_further():
    assert seems_to_loop("soup", "soupe de soupe")
    assert seems_to_loop("red fruit", "et de la pomme, et de la poire, et de la prune")
    assert not seems_to_loop("the cat and the dog", "le chat et le chien")


def test_only_a_misspelt_rare_name_is_mended():
    source, known = "Marsupials met McAllister in Tunisia", {"met", "tunisia"}
    output = with_names_mended(source, "Marsupiaux ont vu McAllgou en Tunisie", known)
    assert output == "Marsupiaux ont vu McAllister en Tunisie"


def test_output_that_rightly_repeats_is_left_alone():
    chants = [
        (f"chant for the {a}", f"{b} {b} {b}") for a, b in [("cat", "miaou"), ("dog", "ouaf")]
    ]
    assert glotta.train_translator(chants, **QUICK).translate("chant for the dog") == chants[1][1]
    sounds = [("aaaa", "a a a a"), ("abab", "a b a b"), ("b. a1", "b a")]
    model = glotta.train_translator(sounds, **QUICK)
    assert model.translate([word for word, _ in sounds]) == [phones for _, phones in sounds]


def test_numbers_change_where_the_data_teaches_it():
    pairs = [
        ("we need 2 chairs", "we need two chairs"),
        ("we need 3 chairs", "we need three chairs"),
    ]
    assert glotta.train_translator(pairs, **QUICK).translate("we need 3 chairs") == pairs[1][1]


def test_a_network_learns_where_numbers_go():
    pairs = [
        (f"{n} times: {a}", f"{b[:-1]} {n} fois.") for n, (a, b) in enumerate(sentence_pairs(900))
    ]
    model = glotta.train_translator(pairs, steps=200, **QUICK)
    assert model.translate(f"70,000.5 times: {DOG}").endswith(" 70,000.5 fois.")
    assert model.translate(f"{{n}} times: {DOG}") == f"{CHIEN[:-1]} {{n}} fois."
