"""Files as people save them give the clean file's records, or a message that names the cause."""

import csv
import io
import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glotta.data import read_conversations, read_labelled, read_pairs, read_texts
from glotta.errors import DataError, OptionError

PAIRS = [
    ("The oven is hot.", "Le four est chaud."),
    ("Yes, with milk; no sugar.", "Oui, avec du lait ; sans sucre."),
    ('She wrote "soon" again.', "Elle a écrit « bientôt » encore."),
    ("We leave at dawn.", "Nous partons à l'aube."),
]
EXAMPLES = [
    ("bad", "The lid broke, twice"),
    ("good", "A fine café table"),
    ("bad", "It never came at all"),
    ("good", "Does what it should"),
]
HEADER = ("source", "target")


def tsv(*rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def spreadsheet(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def jsonl(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


@pytest.fixture
def save(tmp_path):
    def save(content, name="data"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return save


def account(records):
    list(records)
    return "\n".join(records.report.lines())


NUMBERED = [(str(n), *pair) for n, pair in enumerate(PAIRS)]
SAVED_PAIRS = {
    "tsv": tsv(*PAIRS),
    "csv": spreadsheet(*PAIRS),
    "semicolons": spreadsheet(*PAIRS, delimiter=";"),
    "header": tsv(HEADER, *PAIRS),
    "header in capitals": spreadsheet((" SOURCE ", "Target"), *PAIRS),
    "padded": "source, target\n"
    + "".join(f"{spreadsheet([a]).strip()}, {spreadsheet([b])}" for a, b in PAIRS),
    "header reversed": tsv(*(row[::-1] for row in [HEADER, *PAIRS])),
    "header of languages": tsv(("English", "French"), *PAIRS),
    "header repeated": tsv(HEADER, *PAIRS[:2], HEADER, *PAIRS[2:]),
    "bom, crlf, nfd": "\ufeff" + unicodedata.normalize("NFD", spreadsheet(HEADER, *PAIRS)),
    "cr": tsv(*PAIRS).replace("\n", "\r"),
    "sep line": "sep=;\n" + spreadsheet(HEADER, *PAIRS, delimiter=";"),
    "title": spreadsheet(("Phrase book", ""), ("Saved", "May"), ("", ""), HEADER, *PAIRS),
    "comment": "# phrases, first draft\n" + spreadsheet(HEADER, *PAIRS),
    "blank rows": "\n" + tsv(*PAIRS[:2], ("", ""), (" ",), *PAIRS[2:]) + "\n",
    "trailing separators": tsv(*((*pair, "", "") for pair in PAIRS)),
    "pandas index": spreadsheet(("", *HEADER), *NUMBERED),
    "id and languages": tsv(("id", "en", "fr"), *NUMBERED),
    "row numbers": tsv(*NUMBERED),
    "extra column": tsv((*HEADER, "note"), (*PAIRS[0], "check"), *PAIRS[1:]),
    "all quoted": spreadsheet(HEADER, *PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "all quoted, no header": spreadsheet(*PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "tabs from a spreadsheet": spreadsheet(*PAIRS, delimiter="\t"),
    "header with notes": tsv(*(row[::-1] for row in [("Source (en)", "Target (fr)"), *PAIRS])),
    "json objects": jsonl(*({"Target": b, "id": 1, "Source": a} for a, b in PAIRS)),
    "json arrays": jsonl(*PAIRS),
    "json nested": jsonl(*({"translation": {"en": a, "fr": b}} for a, b in PAIRS)),
}


@pytest.mark.parametrize("name", ["data", "data.csv"])
@pytest.mark.parametrize("form", SAVED_PAIRS)
def test_pairs_as_saved(save, form, name):
    records = read_pairs(save(SAVED_PAIRS[form], name))
    assert list(records) == PAIRS
    assert records.report.warnings == []


@pytest.mark.parametrize(
    "content",
    [
        tsv(*EXAMPLES),
        spreadsheet(("Text", "Label"), *(row[::-1] for row in EXAMPLES)),
        spreadsheet(("text", "verdict"), *(row[::-1] for row in EXAMPLES)),
        jsonl(*({"text": text, "label": label} for label, text in EXAMPLES)),
        "".join(f"__label__{label} {text}\n" for label, text in EXAMPLES),
        "".join(f"{text}\t__label__{label}\n" for label, text in EXAMPLES),
        tsv(("label", "text"), *((f"__label__{label}", text) for label, text in EXAMPLES)),
    ],
)
def test_labelled_texts_and_their_texts_as_saved(save, content):
    assert list(read_labelled(save(content))) == EXAMPLES
    if content != tsv(*EXAMPLES):
        assert list(read_texts(save(content))) == [text for _, text in EXAMPLES]


CELL = st.text('ab é,;"\t\n|', min_size=1, max_size=8).map(lambda text: f"x{text}y")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(CELL, CELL.map(str.upper)), min_size=1), st.sampled_from(",;\t"))
def test_any_text_survives_a_spreadsheet(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(spreadsheet(HEADER, *pairs, delimiter=separator).encode())
    assert list(read_pairs(path)) == pairs


@pytest.mark.parametrize(
    "rows",
    [
        [("null", "N AH L"), ("NA", "N AA"), ("NA", "EH N EY"), ("source", "target")],
        [("word", "W ER D"), ("source", "S AO R S")],
        [('"Go', '"Va'), ('"Stop"', '"Halte"'), ('now"', 'vite"')],
        [("Hello", "Salut"), ("Yes, English, French, all", "Oui")],
    ],
)
def test_words_and_quotes_in_a_tsv_are_data(save, rows):
    assert list(read_pairs(save(tsv(*rows)))) == rows


def test_a_label_named_text_is_not_a_header(save):
    for first in ("tell Sam I am late", "message Sam"):
        rows = [("text", first), ("text", "write to my sister"), ("timer", "ten minutes")]
        assert list(read_labelled(save(tsv(*rows)))) == rows


@pytest.mark.parametrize(
    "lines",
    [
        ["text, and then more", "one, two"],
        ["review\ta dull and endless film", "news\train all week"],
        ['"An open quote', "[1]", "{braces}"],
        ["text", "sep=;"],
    ],
)
def test_plain_lines_are_whole(save, lines):
    assert list(read_texts(save("\n".join(lines), "data.txt"))) == lines


def test_texts_from_a_column(save):
    one_column = save('text\n"One, two"\n\nthree\n', "data.csv")
    assert list(read_texts(one_column)) == ["One, two", "three"]
    assert list(read_texts(one_column, keep_empty=True)) == ["One, two", "", "three"]
    assert list(read_texts(save(tsv(*PAIRS)), columns="2")) == [b for _, b in PAIRS]


@pytest.mark.parametrize("columns", ["breton,Welsh", ["BRETON", "welsh"], ["breton", 2], "4,2"])
def test_columns_by_name_or_number(save, columns):
    path = save(tsv(("id", "Welsh", "Irish", "Breton"), ("7", "ci", "madra", "ki")))
    assert list(read_pairs(path, columns=columns)) == [("ki", "ci")]


@pytest.mark.parametrize("columns", ["1", "0,1", "a,A", "1,2,3"])
def test_impossible_columns(columns):
    with pytest.raises(OptionError, match=f"--columns {columns}"):
        read_pairs(PAIRS, columns=columns)


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_pairs, " \n\n", "is empty"),
        (read_pairs, tsv(HEADER), "No usable pair"),
        (read_pairs, "Well, hello\nYes, please\n", "line 1: .* --source and --target"),
        (read_pairs, tsv(*((*pair, "CC BY") for pair in PAIRS)), "3 columns .* --columns 1,2"),
        (read_pairs, tsv((*HEADER, "target"), ("a", "b", "c")), "two with one name"),
        (read_pairs, tsv(PAIRS[0], ("a",), ("b",)), "line 2: too few columns. Most rows"),
        (read_pairs, 'source,target\na,b\n"c,d\ne,f\n', "line 3: a quote opens"),
        (read_pairs, json.dumps([{"source": "a", "target": "b"}], indent=1), "not JSON Lines"),
        (read_pairs, json.dumps([{"source": "a", "target": "b"}]), "not JSON Lines"),
        (read_labelled, tsv(*(row[::-1] for row in EXAMPLES)), "--columns 2,1"),
        (read_labelled, tsv(*((f"w{n}", "English") for n in range(12))), "--columns 2,1"),
        (read_labelled, "only some text\n", "__label__"),
        (read_texts, tsv(HEADER, *PAIRS), "--columns 1"),
        (read_conversations, jsonl({"turns": "not a list"}), "line 1: not a list of turns"),
    ],
)
def test_unclear_files_are_refused(save, read, content, message):
    with pytest.raises(DataError, match=message) as error:
        list(read(save(content, "mine.txt")))
    assert "mine.txt" in str(error.value)


def test_an_absent_column_is_named_beside_those_present(save):
    with pytest.raises(DataError, match=r'\("source", "target"\) and no column .de.'):
        list(read_pairs(save(tsv(HEADER, *PAIRS)), columns="source,de"))


@pytest.mark.parametrize(
    ("read", "content", "warning"),
    [
        (read_pairs, tsv(("Saozneg", "Galleg"), *PAIRS), 'add --columns "Saozneg,Galleg"'),
        (read_pairs, tsv(("Source words", "Target words"), *PAIRS), "If it is a header"),
        (read_labelled, tsv(("Urteil", "Satz"), *EXAMPLES), "If it is a header"),
        (read_labelled, tsv(*EXAMPLES, ("good.", "Yes it is fine")), '"good" and "good."'),
        (read_labelled, "__label__a one\n__label__b,two three\n", '"b,two" is a label'),
    ],
)
def test_doubts_are_reported(save, read, content, warning):
    assert warning in account(read(save(content, "data.tsv")))


def test_every_skipped_row_is_counted_at_its_line(save):
    rows = [("Title",), HEADER, ("two\nlines", "b"), (), ("c", ""), ("d",), ("e", "f", "g")]
    records = read_pairs(save(spreadsheet(*rows, *PAIRS) + '"h" i,j\n\n', "data.csv"))
    assert list(records) == [("two\nlines", "b"), *PAIRS]
    assert {reason: (s.count, s.line) for reason, s in records.report.skipped.items()} == {
        "line above the header": (1, 1),
        "blank": (2, 5),
        "empty target": (1, 6),
        "too few columns": (1, 7),
        "too many columns": (1, 8),
        "misplaced quote": (1, 13),
    }


def test_json_values(save):
    good = jsonl({"label": 0, "text": "zero"}, {"TEXT": "one", "label": 1.0})
    bad = jsonl({"label": None, "text": "a"}, {"text": "b"}, {"label": 2, "text": "\ud83d"})
    records = read_labelled(save(good * 2 + bad + '{"label": 3, "te'))
    assert list(records) == [("0", "zero"), ("1", "one")] * 2
    assert [skip.line for skip in records.report.skipped.values()] == [5, 6, 7, 8]


def test_a_cell_may_hold_a_long_document(save):
    document = "word, " * 50_000 + "end"
    path = save(spreadsheet(("label", "text"), ("long", document)))
    assert list(read_labelled(path)) == [("long", document)]


def test_conversations(save):
    turns = ("Hi!", "Hello.", "Tea?")
    roles = [("system", "Be kind."), ("user", "Hi!"), ("assistant", "Hello."), ("user", "Tea?")]
    messages = [{"role": role, "content": content} for role, content in roles]
    records = read_conversations(save(jsonl({"messages": messages}, {"messages": messages[:2]})))
    assert list(records) == [turns]
    assert {reason: skip.count for reason, skip in records.report.skipped.items()} == {
        "system message": 2,
        "fewer than two turns": 1,
    }
    assert list(read_conversations(save(jsonl({"id": 4, "turns": turns})))) == [turns]
    assert list(read_conversations(save(jsonl({"chat": turns})), columns="chat")) == [turns]
    assert list(read_conversations(save("Answer,Question\nYes.,Tea?\n"))) == [("Tea?", "Yes.")]
    assert list(read_conversations(save(jsonl({"prompt": "A", "reply": "B"})))) == [("A", "B")]


SENTENCE, PHRASE = PAIRS[0]


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Context,English,Translation", ("A kitchen", SENTENCE, PHRASE), PAIRS[0]),
        ("source,target,context,comment", (*PAIRS[0], "A kitchen", "Fine"), PAIRS[0]),
        ("source,source_text,target,target_text", ("en", SENTENCE, "fr", PHRASE), PAIRS[0]),
        ("text,translation,source", (*PAIRS[0], "https://example.org/1"), PAIRS[0]),
        ("en-US,fr-FR", PAIRS[0], PAIRS[0]),
        ("eng_Latn,bre_Latn", PAIRS[0], PAIRS[0]),
        ("msgstr,msgid", (PHRASE, SENTENCE), PAIRS[0]),
        ("summary,document", ("Hot.", SENTENCE), (SENTENCE, "Hot.")),
        ("lemma,form", ("go", "went"), ("go", "went")),
        ("lemma,form,tags", ("go", "went", "V;PST"), ("go V;PST", "went")),
        ("text,translation,source", (*PAIRS[0], "A cookery book"), None),
        ("word,ipa,translation", ("chat", "ʃ a", "cat"), None),
        ("instruction,input,output", ("Translate this", *PAIRS[0]), None),
        ("en,fr,de", (*PAIRS[0], "Der Ofen ist heiß."), None),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_pairs_come_from_the_right_columns_or_the_reader_asks(save, name, header, row, expected):
    keys = header.split(",")
    content = (
        spreadsheet(keys, row) if name == "a.csv" else jsonl(dict(zip(keys, row, strict=True)))
    )
    if expected:
        assert list(read_pairs(save(content, name))) == [expected]
    else:
        with pytest.raises(DataError, match=r"is not clear.*--columns"):
            list(read_pairs(save(content, name)))


def test_a_subject_joins_its_body_and_an_unclear_label_gets_a_question(save):
    header = ("ticket_id", "subject", "body", "language", "queue")
    path = save(spreadsheet(header, ("7", "Lid", "It broke", "en", "returns")), "a.csv")
    with pytest.raises(DataError, match="is not clear"):
        list(read_labelled(path))
    records = read_labelled(path, columns="queue,subject+body")
    assert list(records) == [("returns", "Lid It broke")]
    assert 'not used: "ticket_id", "language"' in account(records)
    path = save(spreadsheet(("subject", "body", "queue"), ("Lid", "It broke", "returns")))
    assert list(read_labelled(path)) == [("returns", "Lid It broke")]
    assert list(read_pairs(save("go\twent\tV;PST\n"), columns="1+3,2")) == [("go V;PST", "went")]


def test_a_models_languages_choose_the_sides(save):
    path = save(tsv(("French", "de", "en-GB"), ("chien", "Hund", "dog")))
    assert list(read_pairs(path, languages=("en", "fr"))) == [("dog", "chien")]
    assert list(read_pairs(save(tsv(*PAIRS)), languages=("en", "fr"))) == PAIRS
    units = "".join(f'<tuv xml:lang="{t}"><seg>{t}!</seg></tuv>' for t in ("fr", "en"))
    path = save(f'<tmx><header srclang="fr"/><body><tu>{units}</tu></body></tmx>', "a.tmx")
    assert list(read_pairs(path, languages=("en", "fr"))) == [("en!", "fr!")]
    assert list(read_pairs(path, languages=("en", "de"))) == [("fr!", "en!")]
    assert list(read_pairs([("Acme", "Acme")], copies=True)) == [("Acme", "Acme")]


def test_an_unfamiliar_header_in_a_csv_gets_a_question(save):
    path = save(spreadsheet(("Saozneg", "Galleg"), *PAIRS), "a.csv")
    with pytest.raises(DataError, match=r'add --columns "Saozneg,Galleg"; if it is data'):
        list(read_pairs(path))
    assert list(read_pairs(path, columns="Saozneg,Galleg")) == PAIRS
    assert len(list(read_pairs(path, columns="1,2"))) == len(PAIRS) + 1


def test_a_table_is_never_read_as_whole_lines(save):
    with pytest.raises(DataError, match="--columns 1"):
        list(read_texts(save(tsv(*PAIRS), "a.tsv")))


@pytest.mark.parametrize("above", [0, 1998])
def test_two_stray_quotes_cannot_swallow_rows(save, above):
    rows = [
        "label,text",
        *["a,fine"] * above,
        'a,"It broke',
        "b,fine",
        "a,fine",
        'b,A screen of 15"',
    ]
    with pytest.raises(DataError, match=f"line {above + 2:,}: a quote opens .* line {above + 5:,}"):
        list(read_labelled(save("\n".join([*rows, "a,fine"]), "a.csv")))
    letter = ("thanks", "Hello,\nit came, at last.\nBest, Ann")
    assert list(read_labelled(save(spreadsheet(("label", "text"), letter)))) == [letter]


def test_quoted_cells_in_excels_unicode_text(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text('Yes.\tOui.\r\n"Yes, sir."\t"Oui, monsieur."\r\n', encoding="utf-16")
    assert list(read_pairs(path, encoding="utf-16"))[1] == ("Yes, sir.", "Oui, monsieur.")


def test_a_spreadsheets_first_quotes_may_come_late(save):
    rows = [PAIRS[0]] * 999 + [("Two\nlines", 'A "b"')] * 2 + [PAIRS[3]]
    assert list(read_pairs(save(spreadsheet(*rows, delimiter="\t"), "a.tsv"))) == rows


@pytest.mark.parametrize(
    "content",
    [
        ";;; A comment\nBARN  B AA1 R N\nREAD  R EH1 D\nREAD(1)  R IY1 D\n",
        "BARN B AA1 R N # a building\nREAD R EH1 D\nREAD(2) R IY1 D\n",
        "BARN 1.0 B AA1 R N\nREAD 0.4 R EH1 D\nREAD 0.6 R IY1 D\n",
    ],
)
def test_lexicons_of_cmudict_and_kaldi(save, content):
    expected = [("BARN", "B AA1 R N"), ("READ", "R EH1 D"), ("READ", "R IY1 D")]
    assert list(read_pairs(save(content))) == expected


def test_fasttext_labels_end_at_a_comma_and_may_be_several(save):
    path = save("__label__sport,the team won\n__label__news,__label__sport,rain, at last\n")
    assert list(read_labelled(path)) == [
        ("sport", "the team won"),
        ("news", "sport", "rain, at last"),
    ]
    rows = [(["a", "B"], "one"), (["b"], "two"), ("", "three")]
    assert list(read_labelled(rows, keep_unlabelled=True)) == [
        ("a", "B", "one"),
        ("B", "two"),
        ("three",),
    ]
