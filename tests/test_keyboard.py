"""Suggestions as someone types: slips, real words, case, and the words of the text at hand."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import QUICK

import glotta
from glotta.text.slips import SortedKeys

FIXTURES = Path(__file__).parent / "fixtures"
LINES = [
    "we didn't reach the café today",
    "they met Alice in the garden",
    "the form came from them",
]


@pytest.fixture(scope="module", params=["subword", "word", "char"])
def small(request):
    return glotta.train_lm(LINES, tokenizer=request.param, steps=60, **QUICK)


def words(model, text, **options):
    return [each.word for each in model.suggest(text, **options)]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("they met Alice in the garfen", "garden"),
        ("they met Alice in the agrden", "garden"),
        ("they met Alice in the grden", "garden"),
        ("they met Alice in the gardenn", "garden"),
        ("they met Alice in the gsrd", "garden"),
        ("we didnt", "didn't"),
        ("we didn't reach the cafe", "café"),
    ],
)
def test_any_model_mends_a_slip(small, text, meant):
    first = small.suggest(text)[0]
    assert (first.word, first.corrected, first.replaces) == (meant, True, text.split()[-1])


def test_a_word_that_is_right_is_not_displaced(small):
    assert words(small, "the form came form") == ["form", "from"]
    found = small.suggest("the form came form")
    assert found[0].probability >= found[1].probability
    assert not found[0].corrected


def test_only_real_words_come(small):
    real = set(" ".join(LINES).lower().split())
    for text in "", "they ", "the g", "we d", "they met Alice in the gardens":
        assert {word.lower() for word in words(small, text, top=20)} <= real
    assert small.suggest("the xqz") == []


def test_words_of_the_text_and_of_the_user_count_and_are_not_kept(small):
    assert words(small, "they met Kwame and then Kw") == ["Kwame"]
    assert words(small, "they met Kwame and then Kwmae") == ["Kwame"]
    assert "Kwame" in words(small, "they met Kwame's son and Kw")
    assert words(small, "they met kw", words=["Kwame Nkrumah"]) == ["Kwame"]
    assert words(small, "they met Kw") == []


def test_case_and_apostrophes_follow_the_typing(small):
    assert words(small, "they met Alice in the Gar")[0] == "Garden"
    assert words(small, "THEY MET ALICE IN THE GAR")[0] == "GARDEN"
    assert words(small, "THEY MET ")[0] == "ALICE"
    assert words(small, "they met al")[0] == "Alice"
    assert words(small, "we didn’")[0] == "didn’t"
    assert words(small, "we didn’t\nwe di")[0] == "didn’t"


def test_text_that_reads_the_same_is_treated_the_same(small):
    assert small.score("we didn’t say “so”") == small.score('we didn\'t say "so"')
    assert small.score("WE DIDN'T REACH THE CAFÉ") == small.score("we didn't reach the cafe\u0301")
    assert small.suggest("they\xa0met\u202f") == small.suggest("they met ")
    assert [each.word for each in small.word_scores("WE didn’t")] == ["WE", "didn’t", ""]


def test_a_model_of_one_case_reads_any():
    model = glotta.train_lm(["GO TO THE STATION"], steps=40, **QUICK)
    assert model.score("Go to the station") == model.score("GO TO THE STATION")
    assert [words(model, text)[0] for text in ("go to the st", "GO TO ")] == ["station", "THE"]


def test_a_script_without_spaces_is_ranked_and_completed():
    line = "我们今天去公园散步然后回家吃饭"
    model = glotta.train_lm([line, "他们明天在学校上课"], steps=60, **QUICK)
    real, shuffled = model.perplexity([line * 20, line[::-1] * 20])
    assert real < shuffled < 1e6
    assert words(model, line[:5])[0] == line


@pytest.mark.parametrize("name", ["lm-v1", "lm-v2"])
def test_a_file_without_a_word_list_mends_slips(name):
    assert words(glotta.load(FIXTURES / f"{name}.glotta"), "the ketlte")[0] == "kettle"


def test_a_file_with_a_word_list_a_cache_and_an_adaptive_softmax_still_opens():
    model = glotta.load(FIXTURES / "lm-keyboard-v2.glotta")
    scores = model.score(["Ada met Ada near the kettle", "Ada met Ben near the kettle"])
    assert scores == pytest.approx([-19.845, -21.344], abs=0.05)
    assert words(model, "the ketle") == ["kettle"]


@pytest.mark.parametrize(
    "name", ["words.text", "words.first", "cache.rarity", "softmax.tiers", "softmax.bias"]
)
def test_a_part_that_does_not_fit_is_refused(name, tmp_path):
    file = glotta.load(FIXTURES / "lm-keyboard-v2.glotta").file
    replace(file, arrays=file.arrays | {name: file.arrays[name][:3]}).write(tmp_path / "m")
    with pytest.raises(glotta.ModelError):
        glotta.load(tmp_path / "m")


def test_training_further_keeps_the_words():
    base = glotta.train_lm(LINES, steps=1, **QUICK)
    model = glotta.train_lm(["a zebra"], start_from=base, steps=1, **QUICK)
    assert [words(model, text)[0] for text in ("the gard", "a ze")] == ["garden", "zebra"]


def test_a_list_gets_the_answers_of_its_items(lm_path):
    texts = ["", "Le ", "Le chein", "LE CHAT V", "Le chat voit un (l", "Le loup\n" * 30, "?"] * 3
    together = glotta.load(lm_path, threads=2).suggest(texts)
    for found, alone in zip(together, map(glotta.load(lm_path).suggest, texts), strict=True):
        assert dict(found) == pytest.approx(dict(alone), abs=1e-5)


def test_every_word_within_one_slip_is_found():
    generator = random.Random(1)
    keys = sorted(
        {"".join(generator.choices("abcd", k=generator.randint(1, 7))) for _ in range(300)}
    )
    index = SortedKeys(keys)
    for _ in range(100):
        typed = "".join(generator.choices("abcd", k=generator.randint(4, 6)))
        cuts = [(typed[:i], typed[i:]) for i in range(len(typed))]
        meant = {a + c + b[skip:] for a, b in cuts for c in ("", *"abcd") for skip in (0, 1)}
        meant |= {a + b[1::-1] + b[2:] for a, b in cuts}
        found = {key for first, stop, _ in index.matching(typed) for key in keys[first:stop]}
        assert found == {key for key in keys if key.startswith(tuple(meant))}


def test_any_typing_gets_sound_suggestions(lm):
    generator = random.Random(1)
    parts = [
        "Le",
        "ch",
        "CHAT",
        " ",
        "\n",
        "'",
        "’",
        "-",
        "(",
        "é",
        "\u0301",
        "ß",
        "İ",
        "\u200b",
        "字",
    ]
    texts = ["".join(generator.choices(parts, k=generator.randint(0, 8))) for _ in range(400)]
    for text, found in zip(texts, lm.suggest(texts), strict=True):
        chances = [each.probability for each in found]
        assert chances == sorted(chances, reverse=True)
        assert sum(chances) < 1.001
        assert all(text.endswith(each.replaces) and each.word.strip() for each in found)


def test_the_command_takes_words_and_tells_corrections(lm_path, command, tmp_path):
    (tmp_path / "names.txt").write_text("Zoé\n")
    arguments = "suggest", "-m", lm_path, "--words", tmp_path / "names.txt", "--json"
    found = [
        json.loads(line)["suggestions"][0] for line in command(*arguments, "zo", "Le lpain").lines
    ]
    described = [(each["word"], each["replaces"], each["corrected"]) for each in found]
    assert described == [("Zoé", "zo", False), ("lapin", "lpain", True)]
