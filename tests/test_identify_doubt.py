"""Junk, missing languages, mixed text, second scripts, and what must not sway an answer."""

import base64
import json
import pickle
import random
import string
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glotta
from glotta import identify, identify_spans
from glotta.text.features import written_words
from glotta.text.folding import folding

FIXTURES = Path(__file__).with_name("fixtures")

# All model-written.
GERMAN = "Die Straße vor unserem Haus wird nächste Woche wegen einer Baustelle gesperrt. "
ENGLISH = "We have decided to take the early train because the roads are very busy today. "
FRENCH = "Nous avons acheté du pain et du fromage avant de partir à la campagne. "
RUSSIAN = "Завтра мы пойдём на рынок за свежей рыбой, если не будет дождя. "
CHINESE = "我们明天下午一起去图书馆看书，然后回家吃饭。"


def random_words(count):
    rng = random.Random(count)
    sizes = (rng.randint(2, 9) for _ in range(count))
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=size)) for size in sizes)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(random_words(200), id="200 random words"),
        random_words(8),
        "asdfgh jkl sdfkj hgfds",
        "zzzzzzzzzzzz",
        RUSSIAN.encode().decode("cp1252", "replace"),
        RUSSIAN.encode().decode("cp1251", "replace"),
        RUSSIAN.encode("cp1251").decode("latin-1"),
        CHINESE.encode().decode("latin-1"),
        CHINESE.encode().decode("gbk", "replace"),
        "สวัสดีครับ วันนี้อากาศดี".encode().decode("cp1252", "replace"),
        base64.b85encode(ENGLISH.encode()).decode(),
        ENGLISH.encode().hex(" "),
    ],
)
def test_junk_has_no_language(text):
    assert identify(text) == identify(text, languages=["en", "ru"]) == ("und", 0)
    assert not glotta.load("languages").probabilities(text).any()


@pytest.mark.parametrize(
    "text",
    [
        "Mir gönd hüt am Aabig zäme go ässe und nachher no chli go spaziere",  # Swiss German
        "Nimitztlazohtla nochi noyollo ihuan ahmo nimitzilcahuaz queman",  # Nahuatl
        "Kuv xav mus tsev vim hais tias kuv tshaib plab heev hnub no",  # Hmong
    ],
)
def test_a_missing_language_is_doubted(text):
    assert identify(text).probability < 0.5


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("und", GERMAN),
        ("und", FRENCH),
        ("es", "Amanhã vamos ao mercado com os nossos filhos depois do almoço"),
        ("en", ENGLISH),
    ],
)
def test_a_sentence_in_a_language_that_is_not_allowed(label, text):
    assert identify(text, languages=["en", "es"]).label == label


def test_a_short_text_gets_the_best_allowed_but_not_in_a_rare_script():
    assert identify("guten Morgen", languages=["en", "es"]).label in ("en", "es")
    assert identify("privet", languages=["ru", "en"]).label == "ru"
    for allowed in ("ru", "ru,zh"):
        assert identify(["hello", "good morning"], languages=allowed).labels == ["und", "und"]


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("en", "pleeeeeeeeeeeeeeease"),
        ("es", "holaaaaaaaaaaaaaaaa"),
        ("ru", "спасибоооооооо"),
        ("en", "hi"),
        ("zh", "都"),
        ("de", f"Use the <script> tag. {GERMAN * 3}"),
        pytest.param("de", f'<img alt="{ENGLISH * 40}">{GERMAN}', id="a long attribute"),
        ("de", '<img alt="Home > all the things that you need">Guten Morgen'),
        ("de", "Endlich Wochenende! #weekend #coffee #morning #friends #food #life"),
        ("en", "#weekend #coffee #morning"),
        ("he", "הֶחָתוּל יָשַׁב עַל הַכִּסֵּא וְשָׁתָה חָלָב"),
    ],
)
def test_what_must_not_mislead(label, text):
    assert identify(text).label == label


@pytest.mark.parametrize(
    ("marked", "bare"), [("חָלָב", "חלב"), ("كَتَبَ الوَلَدُ", "كتب الولد"), ("молоко\u0301", "молоко")]
)
def test_optional_marks_change_no_answer(marked, bare):
    assert identify(marked, top=3) == identify(bare, top=3)


def test_an_acute_that_makes_a_letter_counts():
    assert identify("к\u0301е", top=2) == identify("ќе", top=2) != identify("ке", top=2)


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (("uz", "Cyrl"), "Бугун ҳаво жуда иссиқ, шунинг учун биз уйда қолдик."),
        (("uz", "Latn"), "Bugun havo juda issiq, shuning uchun biz uyda qoldik."),
        (("ur", "Latn"), "hukumat ko chahiye ke awam ke masail jald az jald hal kare"),
        (("ru", "Latn"), "privet, kak dela? ya segodnya ne smogu priyti"),
        (("ta", "Latn"), "naan naalaikku ungal veettukku varugiren"),
        (("el", "Grek"), "Αγόρασα το νέο Microsoft Surface Laptop"),
        (("zh", "Hans"), CHINESE),
        (("zh", "Hans"), "你好"),
        (("hi", "Latn"), "nahi yaar"),
        (("zh", "Hant"), "這是我們的新學校"),
        (("ja", "Jpan"), "明日は図書館で本を借りるつもりです"),
        (("und", ""), "12:30"),
    ],
)
def test_scripts(answer, text):
    one, many = identify(text), identify([text, text])
    assert (one.label, one.script) == answer and len(one) == 2
    same = [many[1], *many[1:], identify(text, top=2)[0], pickle.loads(pickle.dumps(one))]
    assert {each.script for each in same} == {*many.scripts} == {one.script}


def test_languages_are_read_as_tags():
    tags = ["pt-BR", "no", "fil", "zh-Hant", "eng_Latn", "DEU"]
    ranked = identify("ok", languages=tags, top=9)
    assert sorted(answer.label for answer in ranked) == ["de", "en", "nb", "pt", "tl", "zh"]


def test_spans_cut_between_sentences():
    parts = [ENGLISH * 2, "25 Autos! " + GERMAN, CHINESE, FRENCH, RUSSIAN, random_words(30)]
    text = "".join(parts)
    spans = identify_spans(text)
    assert [span.label for span in spans] == ["en", "de", "zh", "fr", "ru", "und"]
    assert [text[start:end] for start, end, _, _ in spans] == parts
    assert [span.script for span in spans] == ["Latn", "Latn", "Hans", "Latn", "Cyrl", ""]
    assert min(span.probability for span in spans[:-1]) > 0.9
    assert identify_spans([text, "", "12"]) == [spans, [], [(0, 2, "und", 0)]]


def test_spans_keep_tags_and_loans_with_their_text():
    parts = [f'<p class="a b">{ENGLISH}</p>', f'<p class="c d">{GERMAN}</p>']
    assert [span.end for span in identify_spans("".join(parts))] == [*np.cumsum([*map(len, parts)])]
    assert len(identify_spans("Das Meeting war ein echter Game Changer für uns")) == 1
    narrowed = identify_spans(ENGLISH + GERMAN, languages="en,es")
    assert [span.label for span in narrowed] == ["en", "und"]


@pytest.mark.parametrize("page", [ENGLISH + GERMAN, (ENGLISH * 9 + GERMAN * 9) * 5])
def test_a_mixed_page_gives_each_language_its_share(page):
    english, german = identify(page, top=2)
    assert (english.label, german.label) == ("en", "de")
    assert english.probability == pytest.approx(15 / 26, abs=0.05)
    assert german.probability == pytest.approx(11 / 26, abs=0.05)


PIECES = [ENGLISH, RUSSIAN, CHINESE, *"<>=\"'#.\n \u0301ﬃaש\u05b8", "<script>", "</script>", "aaaa"]


@settings(derandomize=True, max_examples=120, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join))
def test_spans_cover_any_text(text):
    spans = identify_spans(text)
    assert [0, *(span.end for span in spans)] == [*(span.start for span in spans), len(text)]
    assert all(span.start < span.end and 0 <= span.probability <= 1 for span in spans)
    assert all(left.label != right.label for left, right in pairwise(spans))
    assert 0 <= identify(text).probability <= 1


@pytest.mark.parametrize("unit", ["<script>", '<a b="<a" ', "#a ", "<a b='"])
def test_markup_that_is_never_closed_is_read_once(unit):
    # In quadratic time, this would take minutes.
    assert written_words(unit * 200_000 + " 1 Ende", folding(True, True))[-1] == "Ende"


def test_a_taught_model_keeps_its_doubts_and_scripts():
    data = [("toy", "ᚠᚢᚦᚨ ᚱᚲᚷ ᚹᚺᚾ"), ("ja", "ashita wa toshokan de hon wo kariru tsumori desu")]
    taught = glotta.train_classifier(data, start_from="languages", quiet=True)
    answers = taught.classify([text for _, text in data] + ["這是我們的新學校", random_words(50)])
    assert answers.labels == ["toy", "ja", "zh", "und"]
    assert answers.scripts == ["Runr", "Latn", "Hant", ""]


def test_the_command_gives_spans_shares_and_scripts(command):
    text = GERMAN + RUSSIAN
    (line,) = command("identify", "--spans", text).lines
    cut = len(GERMAN)
    assert [span.split()[:3] for span in line.split("\t")] == [
        ["0", str(cut), "de"],
        [str(cut), str(len(text)), "ru"],
    ]
    plain, empty = map(json.loads, command("identify", "--json", stdin=f"{text}\n\n").lines)
    assert plain["shares"] == pytest.approx(
        {"de": cut / len(text), "ru": 1 - cut / len(text)}, 1e-3
    )
    assert plain["script"] in ("Latn", "Cyrl") and empty["shares"] == {}
    (full,) = map(json.loads, command("identify", "--json", "--spans", text).lines)
    assert [(span["text"], span["script"]) for span in full["spans"]] == [
        (GERMAN, "Latn"),
        (RUSSIAN, "Cyrl"),
    ]


def test_a_model_of_format_1_reads_as_it_did():
    model = glotta.load(FIXTURES / "identifier-v1.glotta")
    answers = model.classify(["שָׁלוֹם", "sooooon amigo", "xqzjk wvvkq zzqxj kqjwx pfft"])
    assert answers.labels == ["he", "en", "en"]
    assert answers.probabilities == pytest.approx([1, 0.499998, 0.994027], abs=1e-5)


def test_a_model_of_format_2_has_scripts_and_doubts():
    model = glotta.load(FIXTURES / "identifier-v2.glotta")
    answers = model.classify(["good morning, my friend", "xqzjk wvvkq zzqxj kqjwx pfft"])
    assert (answers.labels, answers.scripts) == (["en", "und"], ["Latn", ""])
