import re
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest
from toys import sentence_pairs, write_table

import glotta

FIXTURES = Path(__file__).with_name("fixtures")
MARKUP = "<script>alert(1)</script><img src=//example.org/$x$>"


def headings(path):
    page = path.read_text(encoding="utf-8")
    assert not re.search("<script|<img|<link|@import", page)
    return re.findall("<h2>(.*?)</h2>", page)


def rows(path, heading):
    """The cells of a section's tables."""
    section = path.read_text(encoding="utf-8").split(f"<h2>{heading}</h2>")[1].split("<h2>")[0]
    cells = (re.findall("<td.*?>(.*?)</td>", row) for row in section.split("<tr>"))
    return [[unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in cells if row]


def test_a_translators_report(translator_path, tmp_path, command):
    data = write_table(tmp_path / "test.tsv", [(MARKUP, MARKUP + "!"), *sentence_pairs(30, seed=4)])
    report = tmp_path / "report.html"
    assert command("evaluate", "-m", translator_path, data, "--report", report).status == 0
    special = ["Worst examples", "BLEU by length", "Attention", "Source vectors"]
    assert headings(report) == ["Scores", *special, "Training", "Model"]
    assert "&lt;script&gt;" in report.read_text(encoding="utf-8")
    assert "<h1>Evaluation of the translator translator.glotta</h1>" in report.read_text("utf-8")
    assert [row[1] for row in rows(report, "Worst examples")] == [MARKUP]  # the rest are right
    name, value, meaning = rows(report, "Scores")[0]
    assert (name, value[-6:], "Higher is better" in meaning) == ("BLEU", "of 100", True)


@pytest.mark.parametrize(
    ("kind", "data", "heading"),
    [
        ("lm", [MARKUP], "Least likely lines"),
        ("chatbot", [(MARKUP, "Hi."), ("Hello!", MARKUP)], "Replies"),
        ("classifier", [("a", MARKUP), ("<img>", "good price")], "Confusions"),
    ],
)
def test_the_other_kinds_reports(tmp_path, kind, data, heading):
    glotta.evaluate(FIXTURES / f"{kind}-v1.glotta", data, report=tmp_path / "report.html")
    assert heading in headings(tmp_path / "report.html")
    assert all(meaning for _, _, meaning in rows(tmp_path / "report.html", "Scores"))


def test_a_classifiers_report_has_all_that_the_terminal_shows(tmp_path):
    pets, report = [("cat", "a cat"), ("dog", "a dog")] * 5, tmp_path / "report.html"
    first = glotta.train_classifier(pets, quiet=True)
    model = glotta.train_classifier(pets[:4], start_from=first, quiet=True)
    data = iter([*pets, ("eel", "an eel"), ("cat", "dog dog")])
    scores = glotta.evaluate(model, data, report=report, name="pets")
    assert [row[:2] for row in rows(report, "Worst examples")] == [
        ["dog dog", "cat"],
        ["an eel", "eel"],
    ]
    assert rows(report, "By label")[0] == ["eel", "0.0", "0.0", "0.0", "1"]
    assert len(rows(report, "Choosing a threshold")) == len(scores.coverage)
    assert "Labels that the model lacks" in headings(report)
    assert [row[0] for row in rows(report, "Training")] == ["1", "2"]


def test_a_report_of_several_labels_a_text(tmp_path):
    data, report = [(["pets", "weather"], "12345 !"), (["sport"], "a cat")], tmp_path / "a.html"
    glotta.evaluate(FIXTURES / "tags-v2.glotta", data, report=report)
    assert {row[1] for row in rows(report, "Worst examples")} == {"pets, weather", "sport"}
    assert all(meaning for _, _, meaning in rows(report, "Scores"))


def test_a_pronouncers_report_shows_word_error_and_every_stage(tmp_path):
    file, report = glotta.load(FIXTURES / "pronouncer-v2.glotta").file, tmp_path / "a.html"
    record = file.record | {"earlier_stages": {"stage 1": {"examples": 12345}}}
    model = glotta.Translator(replace(file, record=record))
    glotta.evaluate(model, [("mask", "m ɑ s k"), ("Привет", "p")], report=report)
    assert "Word error by length" in headings(report)
    assert [row[:2] for row in rows(report, "Training")] == [["1", "12,345"], ["2", "289"]]


def test_a_report_cannot_overwrite_data(translator, tmp_path):
    data = write_table(tmp_path / "test.tsv", sentence_pairs(3))
    with pytest.raises(glotta.OptionError, match=r"\.html"):
        glotta.evaluate(translator, data, report=data)
