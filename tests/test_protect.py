"""What a translator keeps as it is, and what the check of a translation catches."""

import re
import time

import numpy as np
import pytest

from glotta.documents.check import fault
from glotta.documents.protect import KINDS, find_spans, mask_pair
from glotta.documents.restore import Alignment, InlineTag, insertions

DOG, CHIEN = "The black dog sees a cat.", "Le chien noir voit un chat."
KEPT = [
    *("-18 °C", "50 µg", "43 µm", "5-10 mg/kg", "10 km/h", "€50", "US$5", "¥7000", "75%", "#4"),
    *("01 23 45 67 89", "+33 1 23 45 67 89", "(555) 123-4567"),
    *("%d%%", "%1", "%L2", "%c", "%-10.3lf", "%.*s", "%1$@", "%dx%d", "%Y-%m-%d", "%PATH%"),
    *(
        "${name}",
        "$t(key)",
        "{ $user }",
        "{0:>5}",
        "`%s'",
        "[OPTION]...",
        "[y,n,q]",
        "$%s",
        "<branch>",
    ),
    *("config.yaml", "docs/a.md", "/usr/bin", "~/notes", "C:\\new\\dir", "*.txt", ".gitignore"),
    *("user_name", "camelCase", "run()", "a::b", "UTF-8", "Ctrl+C", "--dry-run", "--out=a/b", "-v"),
    *(":sun:", "[00:00:04.000 --> 00:00:07.500]", "\\n", "#<span>spring</span>"),
    *("<code>git <b>status</b></code>", '<i translate="no">a <i>b</i> c</i>', '<img alt="A > B">'),
]


@pytest.mark.parametrize("span", KEPT)
def test_a_span_is_found_whole_and_comes_through(translator, span):
    text = f"The black dog {span} sees a cat."
    assert [each.text for each in find_spans(text)] == [span]
    assert translator.translate(text).count(span) == 1


def test_prose_is_not_protected():
    prose = (
        "A well-known U.S. firm, e.g. AT&T, and/or its PhD staff - he/she said: _no way_ (a.m.)."
    )
    assert find_spans(prose) == []
    assert [each.text for each in find_spans("In the 1990s, 5 a day[2]")] == ["1990", "5", "[2]"]


def test_a_quantity_finds_its_counterpart_in_another_language():
    masked = mask_pair("5% of €1,250.5 is 62 per cent", "5 % de 1 250,5 € font 62 %", KINDS)
    assert masked[:2] == ("\x01 of \x02 is \x0362 per cent", "\x01 de \x02 font \x03 %")
    assert mask_pair("It is -5", "Il fait 5", KINDS)[2] == []


@pytest.mark.parametrize("sign", "_&~")
def test_an_accelerator_marks_a_letter_of_the_translation(translator, sign):
    for text in (sign + DOG, DOG.replace("The", f"T{sign}he"), DOG.replace("cat", f"{sign}cat")):
        before, _, after = translator.translate(text).partition(sign)
        assert before + after == CHIEN
        assert after[0].isalpha()


def test_known_words_tell_an_accelerator_from_an_identifier(translator):
    assert translator.translate("The bl_ack dog sees a cat.").replace("_", "") == CHIEN
    assert "Black_dog" in translator.translate("Black_dog sees a cat.")
    assert "_cat" in translator.translate(f"{DOG} {DOG} {DOG} The black dog sees a _cat.")


def test_unnumbered_arguments_keep_their_order(translator, monkeypatch):
    def reversing(start, sources, *_):
        from glotta import Hypothesis

        pieces = translator.codec.source.pieces
        texts = [b"".join(pieces[token] for token in each).decode() for each in sources]
        slots = [sorted((c for c in text if c < " "), reverse=True) for text in texts]
        return [[Hypothesis(" chat ".join(["Le", *own]), 0.0, 0.0)] for own in slots]

    profile = translator._profile
    monkeypatch.setattr(translator, "_search", reversing)
    monkeypatch.setattr(translator, "_profile", type(profile)(placeholders="\x01\x02"))
    assert translator.translate("The %1$s dog sees %2$d cats") == "Le chat %2$d chat %1$s"
    assert translator.translate("The %s dog sees %d cats") == "Le chat %s Le chat %d"


def test_the_branches_of_icu_are_translated(translator):
    shape = "{{who, select, she {{{{n, plural, =0 {{{0}}} other {{# - {0}}}}}}} other {{{0}}}}}"
    assert translator.translate(shape.replace("# - ", "").format(DOG)) == shape.replace(
        "# - ", ""
    ).format(CHIEN)
    assert translator.translate(shape.format(DOG)).count("#") == 1


def test_html_in_plain_text_is_read_as_html(translator):
    page = f"<p>The black\n  dog sees a cat.</p>\n<pre>{DOG}\n{DOG}</pre>"
    assert translator.translate(page) == f"<p>{CHIEN}</p>\n<pre>{DOG}\n{DOG}</pre>"


def test_markdown_in_plain_text_keeps_its_pairs(translator):
    output = translator.translate("The **black dog** sees a [cat](docs/a.md).")
    assert re.sub(r"\*\*|\[|\]\(docs/a.md\)", "", output) == CHIEN
    assert re.search(r"\*\*\w.*\w\*\*", output)
    assert re.search(r"\[\w.*\]\(docs/a.md\)", output)


def test_tags_around_a_word_never_land_on_a_sign_alone():
    weights = np.array([[0.6, 0.4, 0], [0, 1, 0]], np.float32)
    alignment = Alignment.of_tokens(["a", "cat", "."], ["chat", "."], weights)
    tags = [InlineTag("<a>", 1), InlineTag("</a>", 4)]
    assert insertions("a cat.", "chat.", tags, alignment) == [(0, 0, "<a>"), (4, 4, "</a>")]


def test_columns_are_translated_apart(translator):
    assert translator.translate(f"  -a    {DOG} | {DOG}") == f"  -a    {CHIEN} | {CHIEN}"


@pytest.mark.parametrize(
    ("source", "translation", "word"),
    [
        ("%s has %d", "%d pour %s", "places"),
        ("Hello {name}", "Bonjour {nom}", "placeholders"),
        ("{n, plural, one {# cat} other {# cats}}", "{n, plural, un {# a} other {# b}}", "holders"),
        ("{n, plural, other {# cats}}", "{n, plural, other {chats}}", "placeholders"),
        ("<b>a <i>b</i></b>", "<b>a <i>b</b></i>", "tags"),
        ("<b>a</b> b", "<b></b> a b", "tags"),
        ("at -18 °C", "à 18 °C", "numbers"),
        ("at 18", "à -18", "numbers"),
        ("50 µg", "50 mg", "numbers"),
        ("two cats", "3 chats", "numbers"),
        ("a\n", "b", "line"),
        ("see www.a.org/b", "voir www.a.org", "address"),
    ],
)
def test_the_check_names_a_fault(source, translation, word):
    assert word in fault(source, translation)


def test_the_check_allows_another_order_and_spelling():
    assert fault("{a} has 1,250.5 and 5% of %1$s", "%1$s : 5 % et 1 250,5 pour {a}") is None


@pytest.mark.parametrize("unit", ["{", "{a{b}", '<a b="', "<!--", "a.", "a_", "1 ", "`", "%", "a/"])
def test_time_grows_in_step_with_the_text(unit):
    start = time.process_time()
    find_spans(unit * 20_000)
    assert time.process_time() - start < 3
