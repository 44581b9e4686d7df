"""Files come back with their prose translated, and all the rest as it was."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import glotta
from glotta.documents.pipeline import Pipeline
from glotta.documents.protect import find_spans, replaced

DOG, CHIEN = "The black dog sees a cat.", "Le chien noir voit un chat."


def shout(text):
    """A translation that shows what the translator was given."""
    edges = [0, *(edge for span in find_spans(text) for edge in span[:2]), len(text)]
    return replaced(
        text, [(a, b, text[a:b].upper()) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    )


def through(text, format, translate=shout, languages=("en", "fr")):
    def ranked(texts, count):
        found = [translate(each) for each in texts]
        return [[each] if isinstance(each, str) else each[:count] for each in found]

    return Pipeline(ranked, languages).texts([text], "f", format)[0]


def sources(text, format):
    seen = []
    through(text, format, lambda each: seen.append(each) or each)
    return sorted(re.sub(r"g\d+", "g", each) for each in seen)


def marked(template):
    """A file and its translation, from one text whose prose is between « and »."""
    return re.sub("[«»]", "", template), re.sub(
        "«(.*?)»", lambda m: m[1].upper(), template, flags=re.S
    )


MARKDOWN = """---
title: front matter
---
# «A heading» {#its-id}

«This is **very important**. Read the [guide]»(docs/a.md "title") «before
you run» `git status`«, see» <https://a.org/b> «and» $x + y$.[^note]

> [!NOTE]
> «A quoted sentence on
> two lines.»\x20\x20
> «Another» &copy; «2 \\* 3»

- [ ] «A task» <kbd>Enter key</kbd>
  1. ![«A picture»](a.png) «and» [«a link»][ref]

| «Name» | «Use» |
|---|---|
| `a \\| b` | «this \\| that» |

```sh
echo fenced
```

    indented code

<div translate="no">

Not for translation.

</div>

<p align="center"><img alt="«A logo»" src="logo.png"> «Some text»</p>

[ref]: https://a.org/ref
[^note]: «A footnote.»
"""
HTML = """<!DOCTYPE html>
<html lang="en"><head><title>«A title»</title><meta name="description" content="«A page»">
<style>p > a { content: "text" }</style><script>if (a<b) say("<p>text</p>")</script></head>
<body><!-- a comment --><p class=intro
  title='«A tip»'>«Run» <code>git <b>status</b></code> «and
  read» <a href="a b.html">«the guide»</a> &amp; &lt;div&gt;.<p translate="no">Stays <i>here</i>
<p>«Follow» #<span>spring</span> «now»<img alt="«Home &gt; Shop»" src=a.png><br>«A new line»
<pre>some
code</pre><ul><li class="notranslate">Stays<li>«Goes»</ul>
<input type=submit value="«Send»"><input value="data" placeholder="«Name»"></body></html>
""".replace("«Home &gt; Shop»", "«Home» &gt; «Shop»")
JSON = """{
  "@@locale": "en", "menu": {"open": "«Open the file»", "list": ["«One»", 2, true, null]},
  "greeting":\t"«Say \\"hello\\" to» {name}\\n«now»", "id": "main", "link": "https://a.org/b",
  "button": {"message": "«Go»", "description": "A note"}, "@greeting": {"description": "A note"}
}"""
SRT = """1
00:00:01,000 --> 00:00:02,000 X1:1
{\\an8}<i>«A cue on
two lines.»</i>

2
00:00:03,000 --> 00:00:04,000
- «Who is there?»
- «It is a long sentence that»

3
00:00:04,100 --> 00:00:05,000
«goes on in the next cue.»
"""
VTT = """WEBVTT A title
Kind: captions

STYLE
::cue { color: red }

NOTE A note

an id
00:01.000 --> 00:02.000 align:start line:0
<v Ann Lee>«Salt» &amp; <b>«pepper»</b> <00:01.500>«please»
"""
FILES = {"markdown": MARKDOWN, "html": HTML, "json": JSON, "srt": SRT, "vtt": VTT}
PO = r"""# A comment
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#: a.c:1
#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

msgid "Open"
msgstr   "Ouvrir"

#| msgid "Old"
msgctxt "verb"
msgid "Open"
msgstr ""

#, fuzzy
msgid "Close"
msgstr "Clore"

msgid "A \"sentence\" that was wrapped at the end\nof its line.\n\033[0m"
msgstr ""

#~ msgid "Gone"
#~ msgstr ""
"""
XLIFF_1 = """<?xml version="1.0"?>
<xliff version="1.2"><file source-language="en-US" original="a"><body>
 <trans-unit id="1">
  <source>Press <g id="1">the <x id="2"/> key</g> &amp; <bpt id="3">b</bpt>go<ept id="3"/></source>
  <note>A note</note><alt-trans><source>Other</source><target>Autre</target></alt-trans>
 </trans-unit>
 <trans-unit id="2"><source>Open</source><target state="final">Ouvrir</target></trans-unit>
 <trans-unit id="3"><source>Open</source><target state='new'>Open</target></trans-unit>
 <group translate="no"><trans-unit id="4"><source>Locked</source></trans-unit></group>
 <trans-unit id="5"><source>One. Two.</source><seg-source><mrk mtype="seg" mid="1">One.</mrk> <mrk
  mtype="seg" mid="2">Two.</mrk></seg-source><target><mrk mtype="seg" mid="1">Un.</mrk> <mrk
  mtype="seg" mid="2"/></target></trans-unit>
</body></file></xliff>"""
XLIFF_2 = """<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">
<x:file id="f"><x:unit id="1"><x:segment><x:source><![CDATA[A <b>]]> <x:pc id="1">big</x:pc> <x:mrk
id="m" translate="no">Name</x:mrk></x:source></x:segment></x:unit></x:file></x:xliff>"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("format", FILES)
def test_only_prose_changes(format, newline):
    source, expected = (f"\ufeff{text}".replace("\n", newline) for text in marked(FILES[format]))
    assert through(source, format, str)[0] == source
    output, report = through(source, format)
    assert output == expected
    assert not report.untranslated


def test_a_sentence_is_translated_whole():
    assert sources("> One *long\n> sentence* with `code`.", "markdown") == [
        "One <g>long sentence</g> with {g}."
    ]
    assert sources("<p>One\n<b>long</b><br>sentence.<br>Two", "html") == [
        "One <g>long</g> sentence.",
        "Two",
    ]
    assert sources(marked(SRT)[0], "srt") == [
        "A cue on two lines.",
        "It is a long sentence that goes on in the next cue.",
        "Who is there?",
    ]


def test_the_links_of_a_menu_are_translated_apart():
    assert sources("<a>Home</a> »\n<a>The <b>shop</b></a>", "html") == ["Home", "The <g>shop</g>"]
    assert through("[Home](a) | [Shop](b).", "markdown")[0] == "[HOME](a) | [SHOP](b)."


def test_a_note_that_holds_times_is_no_cue():
    text = "WEBVTT\n\nNOTE 00:01.000 --> 00:02.000\n"
    assert through(text, "vtt")[0] == text


def test_a_link_whose_text_is_its_name_still_leads_there():
    assert through("See [it].\n\n[it]: a.md", "markdown")[0] == "SEE [IT][it].\n\n[it]: a.md"


@pytest.mark.parametrize(
    "broken", ["1. Un <g1>mot</g1>", "Un<g1> mot</g1>", "Un [a](b) <g1>mot</g1>", "Un mot"]
)
def test_a_translation_that_would_break_markdown_gives_way(broken):
    assert through("A *word*", "markdown", lambda _: [broken, "Un <g1>mot</g1>"])[0] == "Un *mot*"
    output, report = through(
        "Title\n=\n\nA *word*", "markdown", lambda t: broken if "<" in t else t
    )
    assert output == "Title\n=\n\nA *word*"
    assert [each[:2] for each in report.untranslated] == [(4, "A *word*")]


def test_what_a_translation_holds_is_escaped():
    assert through("<p title='A b'>A b", "html", lambda _: "l'a & b")[0] == (
        "<p title='l&#x27;a &amp; b'>l'a &amp; b"
    )
    assert through("|A b|\n|-|", "markdown", lambda _: "a | b")[0] == "|a \\| b|\n|-|"
    assert json.loads(through('["Of {name}"]', "json", lambda _: "D'{name}")[0]) == ["D’{name}"]


def test_a_catalogue_keeps_its_translations_and_marks_new_ones(tmp_path):
    output, report = through(PO, "po")
    assert (report.translated, report.reused, report.kept) == (3, 1, 2)
    for part in (
        '"Language: fr\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n',
        '"Plural-Forms: nplurals=2; plural=(n > 1);\\n"\n',
        '#: a.c:1\n#, fuzzy, c-format\nmsgid "One file"',
        'msgstr[0] "ONE FILE"\nmsgstr[1] "%d FILES"\n\nmsgid "Open"\nmsgstr   "Ouvrir"\n',
        '#, fuzzy\n#| msgid "Old"\nmsgctxt "verb"\nmsgid "Open"\nmsgstr "Ouvrir"\n',
        'msgstr "Clore"',
        '"A \\"SENTENCE\\" THAT WAS WRAPPED AT THE END\\n"\n"OF ITS LINE.\\n"\n"\\033[0m"\n',
        '\n\n#~ msgid "Gone"\n#~ msgstr ""\n',
    ):
        assert part in output
    assert through(output, "po")[0] == output
    if shutil.which("msgfmt"):
        command = ["msgfmt", "-c", "--use-fuzzy", "-o", tmp_path / "a.mo", "-"]
        subprocess.run(command, input=output.encode(), check=True, capture_output=True)


@pytest.mark.parametrize(
    ("language", "forms"),
    [("ja", ["%d FILES"]), ("ru", ["%d FILES"] * 3), ("pl", ["ONE FILE", "%d FILES", "%d FILES"])],
)
def test_plural_forms_are_the_languages(language, forms):
    output, _ = through(PO, "po", languages=("en", language))
    assert re.findall(r'msgstr\[\d\] "(.*)"', output) == forms


def test_a_message_that_fails_stays_empty():
    output, report = through(PO, "po", lambda text: text.replace("%d", "50%"))
    assert '#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""' in output
    assert report.lines()[1].startswith('f, line 10: "%d files" is left untranslated')


def test_languages_are_never_mixed():
    with pytest.raises(glotta.DataError, match="translations into de"):
        through(PO.replace("Language: ", "Language: de"), "po")
    with pytest.raises(glotta.DataError, match="sources in en"):
        through(XLIFF_2, "xliff", languages=("de", "fr"))
    output, report = through(XLIFF_2.replace("srcLang", 'trgLang="de" srcLang'), "xliff")
    assert 'trgLang="fr"' in output
    assert report.notes


def test_xliff_1():
    output, report = through(XLIFF_1, "xliff")
    review = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
    expected = (
        XLIFF_1.replace('"a"', '"a" target-language="fr"')
        .replace(
            '"3"/></source>',
            f'"3"/></source>\n  <target {review}>PRESS <g id="1">THE <x id="2"/> KEY</g> &amp; '
            '<bpt id="3">b</bpt>GO<ept id="3"/></target>',
        )
        .replace("state='new'>Open", f"{review}>Ouvrir")
        .replace("<target><mrk", f"<target {review}><mrk")
        .replace('mid="2"/>', 'mid="2">TWO.</mrk>')
    )
    assert output == expected
    assert (report.translated, report.reused, report.kept) == (2, 1, 2)


def test_xliff_2():
    tree = ElementTree.fromstring(through(XLIFF_2, "xliff")[0])
    assert tree.get("trgLang") == "fr"
    assert tree.find(".//{*}segment").get("state") == "translated"
    assert [*tree.find(".//{*}target").itertext()] == ["A <b> ", "BIG", " ", "Name"]


def test_targets_that_are_all_copies_are_translated():
    unit = "<trans-unit id='1'><source>Go</source><target>Go</target></trans-unit>"
    assert ">GO</target>" in through(f"<xliff><file>{unit}</file></xliff>", "xliff")[0]


@pytest.mark.parametrize(
    ("format", "text", "line"),
    [
        ("po", 'msgid "a"\nmsgstr "b"\n\nmsgid "c\nmsgstr ""\n', 4),
        ("po", 'msgid "a"\nmsgstr "b"\nmsgstr "c"\n', 3),
        ("json", '{\n"a": "b",\n}', 2),
        ("xliff", "<xliff>\n<file>\n</xliff>", 3),
        ("xliff", "\n<html/>", 2),
        ("srt", "1\n00:00:01,000 --> 00:00:02,000\nA\n\n2\nB\n", 5),
        ("vtt", "00:01.000 --> 00:02.000\nA", 1),
    ],
)
def test_a_broken_file_is_refused_with_its_line(format, text, line):
    with pytest.raises(glotta.DataError, match=rf"^f, line {line}:"):
        through(text, format)


@pytest.mark.parametrize("encoding", ["iso-8859-1", "utf-16"])
def test_a_declared_encoding_is_read(encoding):
    pipeline = Pipeline(lambda texts, _: [[f"{text} œ"] for text in texts])
    page = f'<meta charset="{encoding}"><p>Café'
    assert pipeline.file([page.encode(encoding)], "f", "html")[0] == f"{page} œ".encode(
        encoding, "xmlcharrefreplace"
    )
    catalogue = PO.replace("CHARSET", encoding).replace("Clore", "Fermé").encode(encoding)
    assert "Fermé" in pipeline.file([catalogue], "f", "po")[0].decode()


def mutations(text):
    parts = re.findall(r"\w+|\W", text)
    edits = st.tuples(
        st.integers(0, len(parts) - 1), st.sampled_from(["", "\0", "\r", "\t", *parts])
    )
    return st.lists(edits, max_size=6).map(
        lambda own: "".join(dict(own).get(i, p) for i, p in enumerate(parts))
    )


SAMPLES = [
    *((name, marked(text)[0]) for name, text in FILES.items()),
    ("po", PO),
    ("xliff", XLIFF_1),
    ("xliff", XLIFF_2),
]


@pytest.mark.parametrize(("format", "sample"), SAMPLES, ids=[name for name, _ in SAMPLES])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(data=st.data())
def test_a_damaged_file_is_refused_or_comes_back_sound(format, sample, data):
    text = data.draw(mutations(sample))
    with suppress(glotta.DataError):
        through(text, format, str)
        sample = text
    if format in FILES:
        assert through(sample, format, str)[0] == sample
    output, _ = through(sample, format)
    through(output, format, str)
    if format == "markdown":
        before, after = ([token.type for token in MarkdownIt().parse(t)] for t in (sample, output))
        assert before == after


def test_python_and_the_command_agree(translator, translator_path, command, tmp_path):
    shape = "# {0}\n\n```\nThe black dog sees a cat.\n```\n\n**{0}**\n"
    source, target = tmp_path / "a.md", tmp_path / "b.md"
    source.write_text(shape.format(DOG))
    assert translator.translate(shape.format(DOG), format="markdown") == shape.format(CHIEN)
    told = []
    report = translator.translate_file(source, target, progress=lambda *each: told.append(each))
    assert (report.translated, told, target.read_text()) == (2, [(25, 25)], shape.format(CHIEN))
    printed = command("translate", "-m", translator_path, "-i", source)
    assert printed.lines == shape.format(CHIEN).splitlines()
    assert "translated 2 segments" in printed.err
    lines = command("translate", "-m", translator_path, "-i", source, "--format", "text").lines
    assert lines[3] == CHIEN
    piped = command(
        "translate", "-m", translator_path, "-o", tmp_path / "c.json", stdin=f'["{DOG}"]'
    )
    assert (piped.status, (tmp_path / "c.json").read_text()) == (0, f'["{CHIEN}"]')


def test_terms_and_known_translations_are_used(translator_path, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("terms.csv").write_text("term,translation\ncat,minou\n")
    Path("memory.po").write_text('msgid "Two cats"\nmsgstr "2 chats"\n')
    waiting = "".join(f'msgid "{text}"\nmsgstr ""\n' for text in (f"Hello. {DOG}", "Two cats\\n"))
    Path("a.po").write_text(f'msgid "Hello."\nmsgstr "Salut."\n{waiting}')
    given = "translate", "-m", translator_path, "--glossary", "terms.csv", "--memory", "memory.po"
    printed = "\n".join(command(*given, "-i", "a.po").lines)
    assert re.search(r'msgstr "Salut. Le .*minou', printed)
    assert printed.endswith('msgstr "2 chats\\n"')
    (line,) = command(*given, "--json", "Two cats").lines
    assert json.loads(line).items() >= {"text": "2 chats", "ended": "memory"}.items()


def test_an_answer_that_was_cut_is_reported(translator_path, command, monkeypatch):
    def cut(self, texts, *_, **__):
        return [[glotta.Hypothesis("Le", 0, 0).ended_by("limit")] for _ in texts]

    monkeypatch.setattr(glotta.Translator, "alternatives", cut)
    assert "answer 2 was cut" in command("translate", "-m", translator_path, DOG, DOG).err
    result = command("translate", "-m", translator_path, "--format", "html", stdin=f"{DOG}\n")
    assert (result.lines, "no whole translation" in result.err) == ([DOG], True)


def test_python_warns_of_what_is_left(translator, monkeypatch):
    monkeypatch.setattr("glotta.documents.formats.pieces.fault", lambda *_: "it is wrong")
    with pytest.warns(UserWarning, match="line 1.*it is wrong"):
        assert translator.translate(DOG, format="html") == DOG


def test_nothing_is_overwritten_or_garbled(translator_path, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "a.md": DOG,
        "a.pot": 'msgid "Open"\nmsgstr ""\n',
        "fr.po": PO,
        "a.yaml": "a: b",
        "b.json": "{",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    for arguments, word in [
        (("-i", "a.md", "-o", "a.md"), "the file to translate"),
        (("-i", "a.md", "-o", translator_path), "a model"),
        (("-i", "a.pot", "-o", "fr.po"), "1 translation that would be lost"),
        (("-i", "b.json", "-o", "a.md"), "line 1"),
        (("-i", "a.yaml"), "--format text"),
        (("-i", "a.md", "--json"), "translated whole"),
        (("--format", "pdf"), "Choose from"),
        ((), "--format po"),
    ]:
        result = command("translate", "-m", translator_path, *arguments, stdin=PO)
        assert (result.status, result.lines) == (2, [])
        assert word in result.err
    assert {name: Path(name).read_text() for name in files} == files
    assert command("translate", "-m", translator_path, "-i", "fr.po", "-o", "fr.po").status == 0
