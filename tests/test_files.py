"""Writing files, and what the command and the reader leave as they found it."""

import csv
import io
import os
import resource
import signal
import subprocess
import sys
import time
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import run_process

import glotta
from glotta.cli import app
from glotta.data import read_labelled, read_texts
from glotta.files import replacing, write_atomically
from glotta.unicode import normalize


def test_a_replaced_file_keeps_its_mode(tmp_path):
    path = tmp_path / "private"
    path.touch(0o600)
    write_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_full_disk_is_blamed_on_the_file_that_met_it(tmp_path):
    earlier = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, earlier[1]))
    try:
        with (
            pytest.raises(glotta.GlottaError, match=r"Cannot write \S*kept: File too large"),
            replacing(tmp_path / "kept") as kept,
            replacing(tmp_path / "rejected"),
        ):
            kept.write(bytes(2 * io.DEFAULT_BUFFER_SIZE))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, earlier)
    assert not [*tmp_path.iterdir()]


def test_sigterm_leaves_no_unfinished_file(tmp_path):
    arguments = ["clean", "-", "-o", tmp_path / "kept.txt", "--languages", "any"]
    with subprocess.Popen([sys.executable, "-m", "glotta", *arguments], stdin=-1) as process:
        process.stdin.write("".join(f"line {n}\n" for n in range(200_000)).encode())
        process.stdin.flush()
        while not any(path.stat().st_size for path in tmp_path.iterdir()):
            time.sleep(0.02)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert not [*tmp_path.iterdir()]


def test_a_closed_standard_input_gives_a_message():
    result = run_process("generate", "-m", "en", preexec_fn=lambda: os.close(0))
    assert (result.returncode, result.stderr.count(b"\n")) == (2, 1)
    assert b"standard input cannot be opened: it is closed" in result.stderr


def test_arguments_are_not_expanded_on_windows(monkeypatch):
    options = {}
    monkeypatch.setattr(app, "application", lambda _: options.update)
    app.main()
    assert options["windows_expand_args"] is False


@pytest.mark.parametrize("name", ["m.glotta", "m.bin"])
def test_data_never_replaces_a_model(tmp_path, name):
    glotta.load(Path(__file__).parent / "fixtures/classifier-v1.glotta").save(tmp_path / name)
    with pytest.raises(glotta.OptionError, match="name of a model"):
        glotta.clean(["It rains."], tmp_path / name)
    assert glotta.load(tmp_path / name).kind == "classifier"


def test_a_list_of_file_names_is_read_as_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.txt", "b c.en"):
        (tmp_path / name).write_text("inside\n")
    assert list(read_texts(["a.txt", "b c.en"])) == ["inside"] * 2
    with pytest.raises(glotta.DataError, match=r"lost\.txt: no such file"):
        glotta.train_lm(["a.txt", "lost.txt"])


def test_reading_leaves_the_csv_modules_limit_alone(tmp_path):
    (tmp_path / "a.csv").write_text(f'label,text\nlong,"{"word " * 50_000}"\n')
    assert len(list(read_labelled(tmp_path / "a.csv"))) == 1
    assert csv.field_size_limit() == 131_072


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.text("aé\u1e69", max_size=2),
    st.text("\u0301\u0323\u0344\u0f73\u093e\uff9e—", min_size=1, max_size=6),
    st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]),
)
def test_long_runs_of_marks_get_the_standard_form(start, marks, form):
    text = (start + marks * 150) * 4
    assert normalize(form, text) == unicodedata.normalize(form, text)


def test_a_run_of_marks_that_would_take_an_hour_in_quadratic_time():
    (text,) = read_texts(["x" + "\u0301\u0323" * 500_000])
    assert text == "x" + "\u0323" * 500_000 + "\u0301" * 500_000
