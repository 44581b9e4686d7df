"""Where records come from, repeated passes, and the report."""

import os
import tracemalloc

import numpy as np
import pytest

from glotta.data import label_key, read_conversations, read_labelled, read_pairs, read_texts
from glotta.errors import DataError, OptionError

PAIRS = [("dog", "chien"), ("cow", "vache")]


@pytest.fixture
def aligned(tmp_path):
    def aligned(sources, targets):
        (tmp_path / "a.en").write_text(sources, encoding="utf-8")
        (tmp_path / "a.fr").write_text(targets, encoding="utf-8")
        return read_pairs(source=tmp_path / "a.en", target=tmp_path / "a.fr")

    return aligned


def test_an_empty_side_drops_its_pair_and_keeps_the_rest_aligned(aligned):
    records = aligned("source\n\nold\tcow\n", "target\nchat\nvieille\u2028vache\n")
    assert list(records) == [("source", "target"), ("old\tcow", "vieille\u2028vache")]
    skip = records.report.skipped["empty source"]
    assert (skip.count, skip.line) == (1, 2)


def test_unequal_files_are_refused_with_both_counts(aligned):
    with pytest.raises(DataError, match=r"a\.en has 3 lines but .*a\.fr has 2"):
        list(aligned("a\nb\nc\n", "x\ny\n"))
    with pytest.raises(DataError, match=r"a\.en has 1 line but .*a\.fr has 4"):
        list(aligned("a\n", "w\nx\ny\nz"))


def test_a_copy_is_not_a_training_set(aligned):
    with pytest.raises(DataError, match="every source equals its target"):
        list(aligned("download me\n", "download me\n"))
    records = aligned("taxi\nbus\ndog\n", "taxi\nbus\nchien\n")
    assert len(list(records)) == 3
    assert "2 of 3 pairs" in records.report.warnings[0]


@pytest.mark.parametrize(
    "arguments", [{}, {"source": "a"}, {"data": "a", "source": "b", "target": "c"}]
)
def test_pairs_come_from_one_place(arguments):
    with pytest.raises(OptionError, match="--source and --target"):
        read_pairs(**arguments)


def test_several_files_each_have_their_own_format(tmp_path):
    paths = [tmp_path / "a.tsv", tmp_path / "b.csv"]
    paths[0].write_text("dog\tchien\n")
    paths[1].write_text("target,source\nvache,cow\n")
    for data in (paths, list(map(str, paths)), iter(paths)):
        records = read_pairs(data)
        assert list(records) == PAIRS
        assert list(records.report.files) == list(map(str, paths))


def test_a_list_of_strings_is_texts_and_a_lone_one_is_a_path(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("inside\n")
    assert list(read_texts([str(path), " cafe\u0301 ", ""])) == [str(path), "café"]
    assert list(read_texts(str(path))) == list(read_texts([path])) == ["inside"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: PAIRS,
        lambda: iter(PAIRS),
        lambda: dict(PAIRS).items(),
        lambda: np.array(PAIRS),
        lambda: ({"target": b, "source": a} for a, b in PAIRS),
        lambda: read_pairs(iter(PAIRS)),
    ],
)
def test_records_in_memory_can_be_read_again(make):
    records = read_pairs(make())
    assert next(iter(records)) == PAIRS[0]
    assert list(zip(records, records, strict=True)) == [(pair, pair) for pair in PAIRS]
    assert records.report.count == 2


def test_other_records_in_memory():
    assert list(read_labelled(zip(np.arange(2), "ab", strict=True))) == [("0", "a"), ("1", "b")]
    records = read_conversations([["a", "", "b", "c"], ("d", "e")])
    assert list(records) == [("a", "b", "c"), ("d", "e")]
    assert records.report.skipped["empty turn"].count == 1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "No usable pair"),
        (dict(PAIRS), r"items\(\)"),
        (7, "type int"),
        (iter(["ab", "cd"]), "item 1: not a .source, target. record"),
        ([(b"a", b"b")], "type bytes"),
    ],
)
def test_unusable_data_in_memory(data, message):
    with pytest.raises(DataError, match=message):
        list(read_pairs(data))


def test_a_pipe_can_be_read_again():
    reader, writer = os.pipe()
    os.write(writer, b"dog\tchien\ncow\tvache\n")
    os.close(writer)
    records = read_pairs(f"/dev/fd/{reader}")
    assert list(records) == list(records) == PAIRS
    os.close(reader)


def test_an_iterator_that_failed_never_passes_for_whole():
    def failing():
        yield from PAIRS * 500
        raise ConnectionError

    records = read_pairs(failing())
    for _ in range(2):
        with pytest.raises(ConnectionError):
            list(records)


def test_memory_stays_bounded(tmp_path):
    count, text = 20_000, "long " * 200
    path = tmp_path / "large.tsv"
    path.write_text(f"a\t{text}\n" * count)
    for data in (path, (("a", f"{text}{n}") for n in range(count))):
        tracemalloc.start()
        read = sum(1 for _ in read_labelled(data))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert read == count
        assert peak < path.stat().st_size / 2


def test_labels_take_their_first_spelling():
    spellings = ["Très bien", " TRE\u0300S  BIEN", "très\xa0bien", "tres bien"]
    records = read_labelled([(label, f"some text number {n}") for n, label in enumerate(spellings)])
    assert [label for label, _ in records] == ["Très bien"] * 3 + ["tres bien"]
    assert '"TRÈS  BIEN" as "Très bien"' in records.report.notes[0]
    assert len(set(map(label_key, spellings))) == 2


def test_the_report_in_words(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("Source;Target\n\x1b[1mdog;chien\ncat;\ncow;vache\n")
    records = read_pairs("a.csv")
    list(records)
    next(iter(records))
    assert records.report.lines() == [
        "Read 2 pairs from a.csv (CSV with semicolons; "
        'source from "Source", target from "Target").',
        'First pair: source "\\x1b[1mdog", target "chien"',
        "Skipped 1: empty target (first at a.csv, line 3).",
    ]
