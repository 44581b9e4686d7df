"""Lines for the inference commands: one item for each line, whatever the file's form."""

import os
import subprocess
import sys
import threading
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from glotta.data import lines as lines_module
from glotta.data import read_line_batches, read_lines
from glotta.errors import DataError, OptionError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input.txt"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", []),
        ("\n", [""]),
        ("one\n\ntwo\n", ["one", "", "two"]),
        ("same\nsame", ["same", "same"]),
        ("harbour\r\nmeadow\r\n", ["harbour", "meadow"]),
        ("harbour\r\r\nmeadow\r", ["harbour", "meadow"]),
        ("one\r\rtwo\r", ["one", "", "two"]),
        ("a\rb\nc\u2028d\x85e\x0c\x00\n", ["a\rb", "c\u2028d\x85e\x0c\x00"]),
        ("\ufeffone\n\ufefftwo\n", ["one", "two"]),
        (" cafe\u0301\t \n", [" cafe\u0301\t "]),
    ],
)
def test_each_line_is_one_item(path, content, expected):
    path.write_bytes(content.encode())
    assert list(read_lines(path)) == expected


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    lines=st.lists(st.text("aé語🙂 \t\u2028\x85", max_size=6), min_size=1, max_size=8),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    block=st.integers(2, 9),
    size=st.integers(1, 4),
)
def test_block_boundaries_change_nothing(tmp_path_factory, lines, end, encoding, block, size):
    path = tmp_path_factory.getbasetemp() / "blocks.txt"
    path.write_bytes("".join(line + end for line in lines).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines_module, "_BLOCK_BYTES", block)
        batches = list(read_line_batches(path, encoding=encoding, size=size))
    assert [line for batch in batches for line in batch] == lines
    assert all(1 <= len(batch) <= size for batch in batches)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])
def test_compressed_files_whole_renamed_and_cut_short(tmp_path, path, suffix):
    lines = [f"line {n}" for n in range(3000)]
    packed = tmp_path / f"input.{suffix}"
    with xopen(packed, "w", threads=0) as file:
        file.write("\n".join(lines))
    path.write_bytes(packed.read_bytes())
    assert list(read_lines(packed)) == list(read_lines(path)) == lines
    packed.write_bytes(packed.read_bytes()[:-20])
    with pytest.raises(DataError, match=f"input.{suffix} is cut short"):
        list(read_lines(packed))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("one\ntwo\ncafé\n".encode("cp1252"), "line 3: byte 0xe9 .*--encoding"),
        ("one\rtwo\rcafé\r".encode("cp1252"), "line 3: byte 0xe9"),
        ("one\ncafé".encode()[:-1], "line 2: byte 0xc3"),
        ("one\n".encode("utf-16"), "--encoding utf-16"),
        ("one\ntwo\n".encode("utf-16-le"), "--encoding utf-16-le"),
        (b"PK\x03\x04\x14\x00\x06\x00", "spreadsheet"),
        ((16).to_bytes(8, "little") + b'{"__metadata__":', "model file"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "binary"),
    ],
)
def test_other_bytes_are_named(path, content, message):
    path.write_bytes(content)
    with pytest.raises(DataError, match=f"input.txt.*{message}"):
        list(read_lines(path))


def test_the_encoding_option(path):
    path.write_bytes("café\n".encode("cp1252"))
    assert list(read_lines(path, encoding="cp1252")) == ["café"]
    for unknown in ("klingon", "hex"):
        with pytest.raises(OptionError, match=f"--encoding {unknown} is unknown"):
            list(read_lines(path, encoding=unknown))
    path.write_bytes("café\n".encode("utf-8-sig"))
    with pytest.raises(DataError, match="marked as UTF-8"):
        list(read_lines(path, encoding="cp1252"))


def test_missing_files_and_folders(tmp_path, path):
    with pytest.raises(DataError, match="no such file"):
        list(read_lines(path))
    with pytest.raises(DataError, match="is a folder"):
        list(read_lines(tmp_path))


def test_a_long_document_fits_and_an_endless_line_is_refused(path):
    path.write_text("word " * 2_200_000)
    assert [len(line) for line in read_lines(path)] == [11_000_000]
    path.write_text("short\n" + "a" * (lines_module.MAX_LINE_CHARACTERS + 1))
    with pytest.raises(DataError, match="line 2 is longer than the limit"):
        list(read_lines(path))


def test_a_file_of_cr_lines_may_exceed_the_line_limit(path, monkeypatch):
    monkeypatch.setattr(lines_module, "MAX_LINE_CHARACTERS", 50)
    monkeypatch.setattr(lines_module, "_BLOCK_BYTES", 16)
    path.write_bytes(b"line\r" * 100)
    assert list(read_lines(path)) == ["line"] * 100


def test_a_pipe_gives_its_lines_without_waiting_for_more():
    reader, writer = os.pipe()
    give_up = threading.Timer(5, os.close, [writer])
    give_up.start()
    start = time.monotonic()
    batches = read_line_batches(f"/dev/fd/{reader}", size=1000)
    os.write(writer, b"a\nb\nunfini")
    first = next(batches)
    os.write(writer, b"shed\n")
    second = next(batches)
    give_up.cancel()
    assert time.monotonic() - start < 5
    os.close(writer)
    assert (first, second, list(batches)) == (["a", "b"], ["unfinished"], [])
    os.close(reader)


def test_standard_input_is_utf8_in_any_locale():
    program = "from glotta.data import read_lines; print(ascii(list(read_lines(None))))"
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = subprocess.run(
        [sys.executable, "-c", program], input="süß\n\n".encode(), env=env, capture_output=True
    )
    assert run.stdout.decode().strip() == ascii(["süß", ""])
