"""The built-in `en-fr` and `en`."""

import re

import pytest
from conftest import QUICK

import glotta
from glotta.models.loading import BUILT_IN


@pytest.fixture(scope="module")
def en_fr():
    return glotta.load("en-fr")


@pytest.mark.parametrize(("name", "megabytes"), [("en-fr", 15), ("en", 8)])
def test_each_is_within_its_size(name, megabytes):
    assert (BUILT_IN / f"{name}.glotta").stat().st_size <= megabytes * 10**6


def test_the_commands_work_by_name(command):
    (french,) = command("translate", "-m", "en-fr", "The train leaves at eight.").lines
    assert french.startswith("Le train part à")
    assert "week" in command("suggest", "-m", "en", "See you next ").lines[0].split("\t")


def test_one_word_is_said_once(en_fr):
    for output in en_fr.translate(["soup", "Welcome"]):
        words = output.lower().split()
        assert 1 <= len(set(words)) == len(words) <= 2
    assert en_fr.translate(["cheese", "Welcome!"]) == ["fromage", "Bienvenue !"]


def test_lone_words_come_out_right(en_fr):
    right = {"Cancel": "Annuler", "Next": "Suivant", "Welcome": "Bienvenue", "soup": "soupe"}
    assert en_fr.translate([*right]) == [*right.values()]


def test_it_says_vous_throughout(en_fr):
    output = en_fr.translate("Click the button below to reset your password.")
    assert output.startswith("Cliquez ")
    assert "votre mot de passe" in output
    assert {"vous", "votre"} <= {
        *re.findall(r"\w+", en_fr.translate("Do you like your job?").lower())
    }


def test_parts_stand_in_their_places(en_fr):
    assert en_fr.translate("See you at the lake 🛶").endswith(" lac 🛶")
    url = "https://example.org/help/start?id=42"
    assert en_fr.translate(f"详情请见 {url}") == f"详情请见 {url}"
    assert "avez {count} " in en_fr.translate("You have {count} new messages.")
    assert "voiture <b>rouge</b>" in en_fr.translate("I bought a <b>red</b> car.")
    assert "1,250 euros" in en_fr.translate("It costs 1,250 euros.")


@pytest.mark.parametrize("name", ["Zbigniew Wrzesniak", "Oluwaseun", "Siobhan", "Šťastný"])
def test_rare_names_are_copied(en_fr, name):
    assert name in en_fr.translate(f"Yesterday I met {name} at the station.")


def test_capitals_translate_as_ordinary_text_does(en_fr):
    text = "I think that Paris is a very beautiful city."
    assert en_fr.translate(text.upper()) == en_fr.translate(text).upper()


def test_a_sentence_with_no_end_is_translated_whole(en_fr):
    output = en_fr.translate("the cat is next to the door and " * 200)
    assert output.count("chat") >= 150


def test_adapting_keeps_the_old_habits():
    pairs = [("The kettle is hot.", "La bouilloire est 熱い.")]
    model = glotta.train_translator(pairs, start_from="en-fr", steps=3, **QUICK)
    assert model.translate(pairs[0][0]) == pairs[0][1]
    assert model.languages == ("en", "fr")
    assert "{name}" in model.translate("Hello, {name}.")
