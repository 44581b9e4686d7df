"""Tables through the commands that apply a model: whole, in order, with the answers beside them."""

import csv
import datetime
import io
import json
import subprocess
import sys
from decimal import Decimal
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from python_calamine import load_workbook
from toys import run_process
from xopen import xopen

import glotta
from glotta.data import read_conversations, read_labelled, read_pairs, read_texts
from glotta.models import loading

LOAD_ONCE = cache(loading.load)
FIXTURES = Path(__file__).with_name("fixtures")
RUSSIAN, FRENCH = "Музей закрыт по понедельникам.", 'Le musée, dit-on,\nest "fermé" le lundi.'
POSTS = [
    {"id": "007", "text": f" {RUSSIAN} ", "n": 1},
    {"id": "008", "text": None, "n": 2},
    {"id": "009", "text": FRENCH, "n": 3},
]
LANGUAGES = ["ru", None, "fr"]
TYPED = (".jsonl", ".jsonl.zst", ".parquet", ".xlsx")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("glotta.load", LOAD_ONCE)  # first, or the package would keep the stand-in
    monkeypatch.setattr(loading, "load", LOAD_ONCE)


def save(name, records):
    """Write records with a library that is not glotta."""
    rows = [list(records[0]), *(list(record.values()) for record in records)]
    if ".jsonl" in name:
        with xopen(name, "w", threads=0) as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
    elif name.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist(records), name)
    elif name.endswith(".xlsx"):
        with xlsxwriter.Workbook(name, {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    else:
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, "excel-tab" if name.endswith(".tsv") else "excel").writerows(rows)
    return name


def load(name):
    if name.endswith(".parquet"):
        return pq.read_table(name).to_pylist()
    if name.endswith((".xlsx", ".ods")):
        header, *rows = (
            load_workbook(name).get_sheet_by_index(0, load_merged_cells=False).to_python()
        )
    else:
        with xopen(name, "rb", threads=0) as file:
            text = file.read().decode("utf-8-sig")
        if ".jsonl" in name:
            return list(map(json.loads, text.split("\n")[:-1]))
        header, *rows = csv.reader(io.StringIO(text), "excel-tab" if ".tsv" in name else "excel")
    return [{k: None if v == "" else v for k, v in zip(header, row, strict=True)} for row in rows]


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize("out", [*TYPED, ".ods", ".csv", ".tsv"])
@pytest.mark.parametrize("into", [*TYPED[1:], ".csv", ".tsv"])
def test_any_table_comes_back_whole_in_any_format(command, into, out):
    assert command("identify", "-i", save(f"in{into}", POSTS), "-o", f"out{out}").status == 0
    found = load(f"out{out}")
    assert list(found[0]) == ["id", "text", "n", "language", "language_score"]
    assert [record.pop("language") for record in found] == LANGUAGES
    assert [float(record.pop("language_score") or 0) > 0.9 for record in found] == [1, 0, 1]
    kind = int if into in TYPED and out in (*TYPED, ".ods") else str
    found[1]["text"] = found[1]["text"] or None  # in CSV, a missing text is an empty one
    assert found == [post | {"n": kind(post["n"])} for post in POSTS]


@pytest.mark.parametrize("name", ["in.jsonl", "in.csv"])
def test_a_table_in_a_pipe_gets_a_line_for_each_record(command, name):
    result = command("identify", stdin=Path(save(name, POSTS)).read_text(encoding="utf-8"))
    assert [line.split("\t")[0] for line in result.lines] == ["ru", "", "fr"]
    lines = command("identify", "-i", name, "--format", "text").lines
    assert len(lines) == Path(name).read_bytes().count(b"\n")


def test_a_record_in_a_pipe_is_answered_before_the_next():
    with subprocess.Popen([sys.executable, "-m", "glotta", "identify"], stdin=-1, stdout=-1) as run:
        for post, start in zip(POSTS, (b"ru\t", b"\n", b"fr\t"), strict=True):
            run.stdin.write(json.dumps(post).encode() + b"\n")
            run.stdin.flush()
            assert run.stdout.readline().startswith(start)


def test_json_lines_keep_their_spelling_and_a_malformed_one_its_place(command):
    first = '{"big": 12345678901234567890.10, "meta": {"a": [1, null]}, "text": "%s"'
    lines = [first % RUSSIAN + "} ", '{"text": "cut sh', "", "{}", '{"x": NaN, "text": [1]}']
    lines += [json.dumps({"text": FRENCH})] * 2
    result = command("identify", "-i", write("in.jsonl", "\n".join(lines)), "-o", "out.jsonl")
    found = Path("out.jsonl").read_text(encoding="utf-8").splitlines()
    assert found[0].startswith(first % RUSSIAN + ', "language": "ru"')
    assert found[1] == lines[1]
    assert [json.loads(line)["language"] for line in found[2:]] == [None, None, "fr", "fr"]
    assert "in.jsonl, line 2: not valid JSON" in result.err
    assert "line 5: a value of type list" in result.err


@pytest.mark.parametrize("name", ["in.jsonl", "in.txt"])
def test_the_blocks_of_a_file_change_nothing(command, monkeypatch, name):
    line = json.dumps({"text": RUSSIAN}, ensure_ascii=False) if name == "in.jsonl" else RUSSIAN
    write(name, f"\ufeff{line}\n{line}\r\n" + f"{line}\n" * 9 + line)
    monkeypatch.setattr("glotta.data.lines._BLOCK_BYTES", 101)
    assert command("identify", "-i", name, "-o", "out.jsonl", "--threads", 1).status == 0
    assert [(r["text"], r["language"]) for r in load("out.jsonl")] == [(RUSSIAN, "ru")] * 12
    Path(name).write_bytes(f"{line}\n".encode() * 300 + b'{"text": "caf\xe9"}\n')
    assert "line 301: byte 0xe9" in command("identify", "-i", name, "--threads", 1).err


def test_ragged_rows_never_move_the_answers(command):
    rows = ["Report", "", "id;text;note", f"1;{RUSSIAN}", f"2;{RUSSIAN};a;b", "3", "", ";;"]
    rows += [f"{n};{RUSSIAN};c" for n in range(4, 9)]
    result = command("identify", "-i", write("in.csv", "\n".join(rows)), "-o", "out.csv")
    found = [line.split(";") for line in Path("out.csv").read_text(encoding="utf-8").splitlines()]
    assert [row[3] for row in found[2:]] == ["language", "ru", "", "", "", *["ru"] * 5]
    assert (found[0], found[4]) == (["Report"], ["2", RUSSIAN, "a", "", "", "b"])
    assert "line 5: too many columns" in result.err
    assert "line 6: too few columns" in result.err


def test_parquet_keeps_its_types(command):
    table = pa.table(
        {
            "n": pa.array([1, None], pa.uint8()),
            "at": pa.array([1, 2], pa.timestamp("ns", "UTC")),
            "price": [Decimal("1.10"), None],
            "day": [datetime.date(2024, 2, 1)] * 2,
            "post": [{"text": RUSSIAN, "tags": ["a"]}, None],
        }
    )
    pq.write_table(table, "in.parquet")
    for name in ("out.parquet", "out.jsonl"):
        assert (
            command("identify", "-i", "in.parquet", "--field", "post.text", "-o", name).status == 0
        )
    assert pq.read_table("out.parquet").select(range(5)).equals(table)
    first = load("out.jsonl")[0]
    assert (first["price"], first["day"], first["post"]["tags"]) == (1.1, "2024-02-01", ["a"])
    assert first["language"] == "ru"


@pytest.mark.parametrize("out", ["out.parquet", "out.csv"])
def test_keys_and_types_that_come_late_are_kept(command, out):
    early = {"text": RUSSIAN, "n": 1, "gap": None, "odd": 1, "meta": {"a": 1}}
    late = {"text": FRENCH, "n": 1.5, "gap": "x", "odd": "y", "meta": {"b": "z"}, "new": True}
    data = save("in.jsonl", [early] * 8000 + [late])
    assert command("identify", "-i", data, "-o", out, "--threads", 1).status == 0
    first, *_, last = (list(record.values())[1:-1] for record in load(out))
    if out.endswith(".csv"):
        assert first == ["1", None, "1", '{"a":1}', None, "ru"]
        assert last == ["1.5", "x", "y", '{"b":"z"}', "true", "fr"]
    else:
        assert first == [1, None, "1", {"a": 1, "b": None}, None, "ru"]
        assert last == [1.5, "x", "y", {"a": None, "b": "z"}, True, "fr"]


def test_no_column_is_overwritten(command):
    data = save("in.jsonl", [{"text": RUSSIAN, "language": "mine"}])
    assert '"glotta_language"' in command("identify", "-i", data, "-o", "out.jsonl").err
    assert list(load("out.jsonl")[0].values())[1:3] == ["mine", "ru"]
    data = save("in.jsonl", [{"text": "a"}] * 500 + [{"text": "b", "language": "mine"}])
    assert "line 501" in command("identify", "-i", data, "-o", "late.jsonl").err
    assert not Path("late.jsonl").exists()
    command("identify", "-i", data, "-o", "late.jsonl", "--prefix", "my_")
    assert list(load("late.jsonl")[-1]) == ["text", "language", "my_language", "my_language_score"]


@pytest.mark.parametrize("into", [".jsonl", ".csv"])
def test_text_never_becomes_a_formula(command, into):
    formulas = ['=HYPERLINK("http://example.org","x")', "@SUM(A1)", "+cmd|' /C calc'!A0", " =1"]
    texts = [*formulas, "-5", "@ann hello", "<r>rich</r>"]
    data = save(f"in{into}", [{"id": 1, "text": text} for text in texts])
    for name in ("out.csv", "out.xlsx"):
        command("identify", "-i", data, "-o", name)
    guarded = [record["text"] for record in load("out.csv")]
    assert guarded == [f"'{text}" for text in formulas] + texts[4:]
    assert [record["text"] for record in load("out.xlsx")] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,claim,verdict\n1,It rains,It does not\n", "--field 2"),
        ("a.csv", "id,label\n1,sport\n", "is not clear"),
        ("a.tsv", "sport\tThe team won\nnews\tIt rains\n", "--format text"),
        ("a.jsonl", '{"message": "It rains", "comment": "Yes"}\n', "is not clear"),
        ("a.csv", "Kommentar\n" + "Es regnet schon wieder\n" * 5, '--field "Kommentar"'),
        ("a.parquet", "text\nIt rains\n", "not Parquet"),
        ("a.xlsx", "text\nIt rains\n", "not a spreadsheet"),
    ],
)
def test_an_unclear_table_gets_a_question(command, name, content, message):
    result = command("identify", "-i", write(name, content))
    assert (result.status, result.lines) == (2, [])
    assert message in result.err


@pytest.mark.parametrize("name", ["in.csv", "m.glotta", "a.json", "a.xls", "a.parquet.gz"])
def test_outputs_that_are_refused(command, name):
    assert command("identify", "-i", save("in.csv", POSTS), "-o", name).status == 2
    assert [path.name for path in Path().glob("[!.]*")] == ["in.csv"]


def test_classify_reads_the_text_alone_or_the_fields_that_are_named(command):
    model, texts = FIXTURES / "classifier-v1.glotta", ["good price", "bad\nlid"]
    expected = [f"{label}\t{p:.4f}" for label, p in glotta.load(model).classify(texts)]
    labelled = save("a.csv", [{"label": "bad", "text": text} for text in texts])
    parts = save("b.xlsx", [dict(zip(("top", "rest"), t.split(), strict=True)) for t in texts])
    tagged = write("c.txt", "__label__bad good price\n__label__bad bad lid\n")
    for arguments in ([labelled], [parts, "--field", "top,rest"], [tagged]):
        assert command("classify", "-m", model, "-i", *arguments).lines == expected
    command("classify", "-m", model, "-o", "out.csv", "--top", 2, *texts)
    assert list(load("out.csv")[0])[:4] == ["text", "prediction", "probability", "prediction_2"]


def test_score_reads_texts_or_pairs(command):
    translator, lm = (glotta.load(FIXTURES / f"{kind}-v1.glotta") for kind in ("translator", "lm"))
    pair = {"target": "Le chat.", "id": "1", "source": "The cat."}
    data = save("in.csv", [pair, pair | {"target": ""}])
    command("score", "-m", FIXTURES / "translator-v1.glotta", "-i", data, "-o", "out.jsonl")
    expected = pytest.approx(translator.score("The cat.", "Le chat."), abs=1e-3)
    assert [record["log_prob"] for record in load("out.jsonl")] == [expected, None]
    lines = write("pairs.tsv", "The cat.\tLe chat.\n")
    assert (
        float(command("score", "-m", FIXTURES / "translator-v1.glotta", "-i", lines).lines[0])
        == expected
    )
    command("score", "-m", FIXTURES / "lm-v1.glotta", "-i", data, "--field", 1, "-o", "out.parquet")
    first = load("out.parquet")[0]
    assert (first["log_prob"], first["perplexity"] > 1) == (
        pytest.approx(lm.score("Le chat."), abs=1e-3),
        True,
    )


def test_translate_keeps_a_cells_lines(command):
    model, cell = FIXTURES / "translator-v1.glotta", "The cat sees a dog.\nThe dog sees a cat."
    data = save("in.jsonl", [{"text": cell}, {"text": ""}, {"text": "The cat."}])
    command("translate", "-m", model, "-i", data, "-o", "out.jsonl")
    first, last = glotta.load(model).translate([cell, "The cat."])
    assert [record["translation"] for record in load("out.jsonl")] == [first, None, last]
    assert command("translate", "-m", model, "-i", data).lines == [
        first.replace("\n", " "),
        "",
        last,
    ]


def test_a_text_past_the_models_limit_is_reported_and_passed_over(command):
    pairs = [{"source": text, "target": "Le chat."} for text in ("cat " * 20_000, "The cat.")]
    result = command("score", "-m", FIXTURES / "translator-v1.glotta", "-i", save("a.csv", pairs))
    assert (result.status, list(map(bool, result.lines))) == (0, [False, True])
    assert "a.csv, line 2: the text" in result.err


def test_several_processes_give_what_one_does():
    posts = [POSTS[n % 3] | {"n": n, "pad": "x" * 1000} for n in range(6000)]
    posts[-1]["pad"] = "x" * 9_000_000  # more than the shared memory holds
    data = save("in.jsonl", posts)
    assert run_process("identify", "-i", data, "-o", "out.parquet", "--threads", 3).returncode == 0
    found = pq.read_table("out.parquet")
    assert found["n"].to_pylist() == list(range(6000))
    assert found["language"].to_pylist() == LANGUAGES * 2000


TEXTS = [post["text"] for post in POSTS]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(TEXTS, index=[5, 3, 1]),
        pd.Series(TEXTS, dtype="string"),
        pd.Series(TEXTS, dtype="category"),
        pd.DataFrame({"anything": TEXTS}),
        pl.Series(TEXTS),
        pl.DataFrame({"anything": TEXTS}),
        pa.array(TEXTS),
        pa.chunked_array([TEXTS[:1], TEXTS[1:]]),
        pa.table({"anything": TEXTS}),
        np.array(TEXTS, object),
    ],
    ids=lambda column: type(column).__name__,
)
def test_a_column_gets_an_answer_for_each_row(column):
    assert glotta.identify(column).labels == ["ru", "und", "fr"]
    lm = glotta.load(FIXTURES / "lm-v1.glotta")
    assert lm.score(column) == lm.score([text or "" for text in TEXTS])


def test_the_names_of_a_frame_or_a_dictionary_are_never_taken_for_texts():
    for several in (pd.DataFrame(POSTS), {"text": TEXTS}):
        with pytest.raises(glotta.DataError, match="column"):
            glotta.identify(several)


def saved_as(suffix):
    return lambda records: save(f"data{suffix}", records)


@pytest.mark.parametrize(
    "make",
    [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist, saved_as(".parquet"), saved_as(".xlsx")],
)
def test_frames_and_binary_tables_are_training_data(make):
    rows = [{"id": 1, "text": "one", "label": 0}, {"id": 2, "text": None, "label": 1}]
    records = read_labelled(make(rows))
    assert (list(records), list(records.report.skipped)) == ([("0", "one")], ["empty text"])
    assert list(read_texts(make(rows))) == ["one"]
    pairs = [{"target": "un", "source": "one"}]
    assert list(read_pairs(make(pairs))) == list(read_conversations(make(pairs))) == [("one", "un")]


def test_lists_and_nested_values_in_parquet_are_training_data():
    data = save("a.parquet", [{"labels": ["a", "b"], "text": "x"}, {"labels": [], "text": "y"}])
    assert list(read_labelled(data)) == [("a", "b", "x"), ("y",)]
    data = save("b.parquet", [{"id": "1", "translation": {"br": "ki", "cy": "ci"}}])
    assert list(read_pairs(data)) == [("ki", "ci")]
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]
    assert list(read_conversations(save("c.parquet", [{"messages": turns}]))) == [("Hi", "Yes?")]


def test_a_workbook_of_several_tables_gets_a_question():
    for name, tables in (("one.xlsx", ["Words"]), ("two.xlsx", ["Words", "More"])):
        with xlsxwriter.Workbook(name) as book:
            book.add_worksheet("Notes").write("A1", "Draft")
            for sheet in map(book.add_worksheet, tables):
                sheet.write_row("B2", ["Spoken", "", "", "Checked"])
                sheet.write_row("B3", ["word", "ipa", "by", "on"])
                sheet.write_row("B4", ["ki", sheet.name])
    assert list(read_pairs("one.xlsx")) == [("ki", "Words")]
    with pytest.raises(glotta.DataError, match=r'"Notes", "Words", "More".*two\.xlsx#Words'):
        list(read_pairs("two.xlsx"))
    assert list(read_pairs("two.xlsx#More")) == [("ki", "More")]


def test_no_library_of_tables_is_needed_until_its_format_is():
    program = (
        "import sys; sys.modules.update(pyarrow=None, pandas=None, python_calamine=None);"
        "from glotta.data import read_texts; print(*read_texts('in.jsonl'));"
        "[*read_texts('a.parquet')]"
    )
    write("in.jsonl", '{"text": "fine"}\n')
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (run.stdout, 'pip install ".[parquet]"' in run.stderr) == ("fine\n", True)
