"""Pairs from TMX, PO, MO and XLIFF."""

import gzip
import subprocess
import sys

import polib
import pytest
from test_formats import PO, XLIFF_1

import glotta
from glotta.data import read_pairs


def tmx(*units, start="", source="en-US"):
    variants = (
        "".join(f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in unit.items())
        for unit in units
    )
    body = "".join(f"<tu>{each}</tu>\n" for each in variants)
    return f'{start}<tmx version="1.4"><header srclang="{source}"/><body>\n{body}</body></tmx>'


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def skipped(records):
    return {reason: skip.count for reason, skip in records.report.skipped.items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_a_memory_gives_its_own_languages(save, encoding):
    codes = '<bpt i="1">{\\b </bpt>%s<ept i="1">}</ept> <ph x="7">&lt;img/></ph>'
    text = tmx(
        {"fr-FR": codes % "Été", "EN-us": codes % "Summer"},
        {"en": "A <hi>cat</hi>", "fr": "Un chat"},
        {"en": "Alone"},
        {"en": "Empty", "fr": ""},
        start=f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">',
    )
    records = read_pairs(save("a.tmx.gz", gzip.compress(text.encode(encoding))))
    assert list(records) == [("Summer {0}", "Été {0}"), ("A cat", "Un chat")]
    assert sum(skipped(records).values()) == 2


def test_more_than_two_languages_need_a_choice(save):
    path = save("a.tmx", tmx({"en-US": "Color", "en-GB": "Colour", "fr-CA": "Couleur"}))
    with pytest.raises(glotta.DataError, match="--columns en-US,fr-CA"):
        list(read_pairs(path))
    assert list(read_pairs(path, columns="fr,en-GB")) == [("Couleur", "Colour")]
    with pytest.raises(glotta.DataError, match="has text in en-US, en-GB, fr-CA"):
        list(read_pairs(path, columns="en,de"))


def test_fuzzy_and_empty_entries_are_skipped_and_counted(save, tmp_path):
    plural = 'msgid "%d cat"\nmsgid_plural "%d cats"\nmsgstr[0] "%d chat"\nmsgstr[1] "%d chats"\n#'
    path = save("a.po", PO + plural)
    records, pairs = (
        read_pairs(path),
        [("Open", "Ouvrir"), ("%d cat", "%d chat"), ("%d cats", "%d chats")],
    )
    assert list(records) == pairs
    assert skipped(records) == {"not translated": 3, "fuzzy, or marked for review": 1}
    assert next(iter(read_pairs(path, columns="msgstr,msgid"))) == ("Ouvrir", "Open")
    polib.pofile(PO + plural[:-1]).save_as_mofile(tmp_path / "a.mo")
    assert sorted(read_pairs(tmp_path / "a.mo")) == sorted(pairs)
    with pytest.raises(glotta.DataError, match="damaged"):
        list(read_pairs(save("b.mo", (tmp_path / "a.mo").read_bytes()[:30])))


def test_xliff_gives_its_finished_segments(save):
    records = read_pairs(save("a.xlf", XLIFF_1))
    assert list(records) == [("Open", "Ouvrir"), ("One.", "Un.")]
    assert skipped(records) == {"not translated": 3, "not for translation": 1}


@pytest.mark.parametrize(
    "declarations",
    [
        '[<!ENTITY a SYSTEM "secret.txt">]',
        '[<!ENTITY b "ha"><!ENTITY a "&b;&b;">]',
        f'[<!ENTITY a "{"ha" * 99}">]',
        'SYSTEM "outside.dtd"',
    ],
)
def test_an_entity_is_never_loaded_or_expanded_without_bound(save, declarations):
    save("secret.txt", "secret")
    save("outside.dtd", '<!ENTITY a "secret">')
    path = save("a.tmx", tmx({"en": "&a;", "fr": "b"}, start=f"<!DOCTYPE tmx {declarations}>"))
    with pytest.raises(glotta.DataError, match=r"line \d: the entity"):
        list(read_pairs(path))


def test_a_memory_streams(save):
    path = save("a.tmx", tmx(*[{"en": "a" * 2000, "fr": "b" * 2000}] * 12_000))
    # In a process of its own, where no table that earlier tests filled can grow meanwhile.
    program = """
import sys, tracemalloc
from glotta.data import read_pairs
next(iter(read_pairs(sys.argv[1])))  # what the first reading imports is not the file's cost
tracemalloc.start()
print(sum(1 for _ in read_pairs(sys.argv[1])), tracemalloc.get_traced_memory()[1])
"""
    count, peak = map(int, subprocess.check_output([sys.executable, "-c", program, path]).split())
    assert count == 12_000
    assert peak < path.stat().st_size / 1.5


def test_the_commands_read_a_memory(save, command, translator_path, tmp_path):
    dog = {"en": "The black dog sees a cat.", "fr": "Le chien noir voit un chat."}
    path = save("a.tmx", tmx(dog))
    assert "100" in "".join(command("evaluate", "-m", translator_path, path).lines)
    assert command("clean", path, "-o", tmp_path / "a.tsv").status == 0
    assert "\t".join(dog.values()) in (tmp_path / "a.tsv").read_text()
