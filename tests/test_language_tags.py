import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import glotta
from glotta.text.language_tags import base_language, closest_tag, read_tag


@pytest.mark.parametrize(
    ("code", "tags"),
    [
        ("de", "DE de-DE deu ger de_AT.UTF-8 de_DE@euro"),
        ("en", "eng_Latn en-US"),
        ("nb", "no nor nob no-NO"),
        ("tl", "fil tgl fil-PH"),
        ("zh", "zh-Hant cmn zho_Hans zh_TW"),
        ("he", "iw heb"),
        ("ar", "arb_Arab"),
        ("klingon!", "Klingon!"),
    ],
)
def test_every_way_to_write_a_language(code, tags):
    assert set(map(base_language, tags.split())) == {code}


def test_the_identifiers_labels_are_read_as_themselves():
    for label in glotta.load("languages").labels:
        assert base_language(label) == base_language(f"{label}-Latn") == label


def test_a_tag_is_shown_in_its_standard_form():
    tags = ["pt_br", "ZH-hant", "sr_RS@latin", "eng_Latn"]
    assert [str(read_tag(tag)) for tag in tags] == ["pt-BR", "zh-Hant", "sr-Latn-RS", "en-Latn"]


@pytest.mark.parametrize(
    ("wanted", "offered", "best"),
    [
        ("fr-CA", ["en", "fr-FR", "fr"], "fr"),
        ("pt", ["pt-BR"], "pt-BR"),
        ("pt_br", ["pt", "pt-BR"], "pt-BR"),
        ("zh-Hant", ["zh"], None),
        ("zh-TW", ["zh", "zh-Hant"], "zh-Hant"),
        ("zh-CN", ["zh-TW", "zh"], "zh"),
        ("de", ["en"], None),
    ],
)
def test_the_closest_tag(wanted, offered, best):
    assert closest_tag(wanted, offered) == best


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("aeEnrxuiL-_.@1é ", max_size=12))
def test_any_text_can_be_read(tag):
    assert closest_tag(tag, [tag]) == tag
