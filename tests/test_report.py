import re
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


def test_a_translators_report(translator_path, tmp_path, command):
    data = write_table(tmp_path / "test.tsv", [(MARKUP, MARKUP + "!"), *sentence_pairs(30, seed=4)])
    report = tmp_path / "report.html"
    assert command("evaluate", "-m", translator_path, data, "--report", report).status == 0
    special = ["BLEU by length", "Worst examples", "Attention", "Sentence vectors"]
    assert headings(report) == ["Scores", "Training", *special, "Model"]
    assert "&lt;script&gt;" in report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("kind", "data", "heading"),
    [
        ("lm", [MARKUP], "Training"),
        ("chatbot", [(MARKUP, "Hi."), ("Hello!", MARKUP)], "Replies"),
        ("classifier", [("a", MARKUP), ("<img>", "good price")], "Confusions"),
    ],
)
def test_the_other_kinds_reports(tmp_path, kind, data, heading):
    glotta.evaluate(FIXTURES / f"{kind}-v1.glotta", data, report=tmp_path / "report.html")
    assert heading in headings(tmp_path / "report.html")


def test_a_report_cannot_overwrite_data(translator, tmp_path):
    data = write_table(tmp_path / "test.tsv", sentence_pairs(3))
    with pytest.raises(glotta.OptionError, match=r"\.html"):
        glotta.evaluate(translator, data, report=data)
