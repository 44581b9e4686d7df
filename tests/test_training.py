"""The training loop: budgets, held-out data, resuming, and what goes wrong."""

import errno
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from conftest import QUICK
from toys import sentence_pairs, write_table

import glotta
from glotta.training import step as stepping
from glotta.training.budget import parse_seconds
from glotta.training.checkpoint import checkpoint_path, sole_writer
from glotta.training.data import statistics

PAIRS = sentence_pairs(600)
TWO = [("good morning", "bonjour"), ("see you tomorrow", "à demain")]


@pytest.fixture
def at_step(monkeypatch):
    """Has something done during a step."""
    learn = stepping.Trainer.step

    def arrange(number, action):
        def learn_and_act(self, batch, rate, seed, step):
            if step + 1 == number:
                action(self)
            return learn(self, batch, rate, seed, step)

        monkeypatch.setattr(stepping.Trainer, "step", learn_and_act)

    return arrange


def press_ctrl_c(_):
    signal.raise_signal(signal.SIGINT)


def assert_same(first, second):
    assert first.file.arrays.keys() == second.file.arrays.keys()
    for name, array in first.file.arrays.items():
        np.testing.assert_array_equal(array, second.file.arrays[name], name)
    for name in ("steps", "epochs", "best_step", "valid_loss"):
        assert first.file.record[name] == second.file.record[name]


def test_two_pairs_are_learnt():
    model = glotta.train_translator(iter(TWO), quiet=True)
    assert model.translate([source for source, _ in TWO]) == [target for _, target in TWO]


@pytest.mark.parametrize(
    ("train", "data", "budget", "stop_at"),
    [
        (glotta.train_translator, PAIRS, {"steps": 40}, 17),
        (glotta.train_translator, PAIRS, {"epochs": 2}, None),
        (glotta.train_translator, TWO, {}, 27),
        (glotta.train_lm, [target for _, target in PAIRS], {"steps": 40}, 17),
    ],
    ids=["steps", "after an epoch", "early stopping", "language model"],
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, at_step, train, data, budget, stop_at):
    options = {"seed": 1, "quiet": True, "threads": 2, "dropout": 0.1, **budget}
    unbroken = train(data, **options)
    path = tmp_path / "model.glotta"
    stop_at = stop_at or unbroken.file.record["steps"] // 2
    at_step(stop_at, press_ctrl_c)
    train(data, output=path, **options)
    record = glotta.load(path).file.record
    assert (record["steps"], record["interrupted"]) == (stop_at, True)
    assert_same(train(data, output=path, resume=True, **options), unbroken)
    assert [file.name for file in tmp_path.iterdir()] == ["model.glotta"]


def test_another_seed_gives_another_model():
    first, second = (glotta.train_translator(TWO, steps=2, seed=n, quiet=True) for n in (1, 2))
    assert (first.file.arrays["target_table"] != second.file.arrays["target_table"]).any()


def test_resuming_refuses_changed_data(tmp_path, at_step):
    path = tmp_path / "model.glotta"
    at_step(3, press_ctrl_c)
    glotta.train_translator(PAIRS, steps=10, output=path, **QUICK)
    with pytest.raises(glotta.DataError, match="data has changed"):
        glotta.train_translator(PAIRS[1:], output=path, resume=True, **QUICK)
    assert checkpoint_path(path).exists()


def test_resuming_a_finished_run_keeps_what_it_learnt(tmp_path):
    path = tmp_path / "model.glotta"
    glotta.train_translator(TWO, output=path, **QUICK)
    model = glotta.train_translator(TWO, output=path, resume=True, steps=1, **QUICK)
    assert model.translate("see you tomorrow") == "à demain"


def test_no_source_is_on_both_sides_of_the_split():
    records = [(case(s), t + end) for s, t in PAIRS for case, end in ((str, ""), (str.upper, "!"))]
    keys = statistics.gather_statistics(records).held_out_keys(250)
    held_out = {s.lower() for s, t in records if statistics.key_of((s, t)) in keys}
    kept = {s.lower() for s, t in records if statistics.key_of((s, t)) not in keys}
    assert len(held_out) == round(0.04 * len(held_out | kept))
    assert not held_out & kept


def test_the_best_model_is_kept(at_step):
    at_step(60, lambda it: it.optimizer.load(-it.optimizer.weights, None))
    model = glotta.train_translator(TWO, steps=60, **QUICK)
    assert model.file.record["best_step"] < 60
    assert model.translate("good morning") == "bonjour"


def test_a_diverged_run_recovers(at_step):
    at_step(30, lambda it: it.optimizer.load(it.optimizer.weights * float("nan"), None))
    assert glotta.train_translator(TWO, steps=90, **QUICK).translate("good morning") == "bonjour"


def test_training_further_learns_new_symbols_and_starts_from_the_old_weights(translator):
    source, target = PAIRS[0]
    barely = glotta.train_translator(PAIRS, start_from=translator, steps=1, **QUICK)
    assert barely.translate(source) == target
    first = glotta.train_translator([("ab", "A B"), ("ba", "B A")], **QUICK)
    further = glotta.train_translator([("ab", "A B"), ("añ", "A Ñ")], start_from=first, **QUICK)
    assert further.translate(["ab", "añ"]) == ["A B", "A Ñ"]


@pytest.mark.parametrize(
    "options",
    [
        {"cell": "gru", "attention": False},
        {"cell": "rnn", "depth": 2, "encoder_depth": 1},
        {"tokenizer": "char"},
    ],
    ids=str,
)
def test_other_settings_learn(options):
    model = glotta.train_translator(
        TWO, bidirectional=False, reverse_source=True, **options, **QUICK
    )
    assert model.translate("see you tomorrow") == "à demain"


def test_the_command_says_what_it_read_and_skipped(tmp_path, command):
    (tmp_path / "en").write_text("one\n\nthree\n" + "long " * 600)
    (tmp_path / "fr").write_text("un\ndeux\ntrois\nlong")
    files = "--source", tmp_path / "en", "--target", tmp_path / "fr", "-o", tmp_path / "m.glotta"
    result = command("train", "translator", *files, "--threads", 1)
    assert (result.status, result.lines) == (0, [])
    for expected in ('source "one", target "un"', "empty source", "1 with more than 512 tokens"):
        assert expected in result.err
    assert glotta.load(tmp_path / "m.glotta").translate(["one", "three"]) == ["un", "trois"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--source three --target two -o m", "3"),
        ("--source url --target url -o m", "equal"),
        ("missing.tsv -o m", "missing.tsv"),
        ("pairs.tsv -o nowhere/m", "Cannot write"),
        ("pairs.tsv -o .", "folder"),
        ("pairs.tsv -o pairs.tsv", "not a model"),
        ("pairs.tsv -o m --time soon", "duration"),
        ("pairs.tsv -o m --steps 0", "steps"),
        ("pairs.tsv -o m --width 30", "multiple of 4"),
        ("pairs.tsv -o m --tokenizer bytes", "subword, word or char"),
        ("pairs.tsv -o m --from pairs.tsv", "not a glotta model"),
        ("pairs.tsv -o m --valid missing.tsv", "missing.tsv"),
        ("-o m", "--source"),
    ],
)
def test_mistakes_are_reported_before_training(tmp_path, monkeypatch, command, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "pairs.tsv", TWO)
    for name, text in {"three": "a\nb\nc\n", "two": "x\ny\n", "url": "https://a.example\n"}.items():
        (tmp_path / name).write_text(text)
    result = command("train", "translator", *arguments.split())
    assert result.status == 2
    assert message in result.err.splitlines()[-1]
    assert "Network" not in result.err


def test_two_runs_cannot_share_an_output(tmp_path):
    with sole_writer(tmp_path / "m.glotta"), pytest.raises(glotta.ModelError, match="Another run"):
        glotta.train_translator(TWO, output=tmp_path / "m.glotta", **QUICK)


def test_a_full_disk_leaves_the_earlier_model_whole(tmp_path, monkeypatch, translator):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "m.glotta"
    translator.save(path)
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(glotta.ModelError, match="No space left"):
        glotta.train_translator(TWO, steps=2, output=path, **QUICK)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_time_budget_ends_the_run():
    record = glotta.train_translator(PAIRS, time=0.01, **QUICK).file.record
    assert (record["steps"], record["interrupted"]) == (1, False)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("1.5 min", 90), ("1h30m", 5400), (7, 7)]
)
def test_durations(text, seconds):
    assert parse_seconds(text) == seconds


def test_sigterm_saves_a_model_and_progress_is_plain_in_a_pipe(tmp_path):
    data, path = write_table(tmp_path / "pairs.tsv", PAIRS), tmp_path / "m.glotta"
    program = (
        "from glotta.training import progress as p; p._PLAIN_SECONDS = 0; import glotta.__main__"
    )
    arguments = ["train", "translator", data, "-o", path, "--time", "5m", "--threads", "1"]
    with subprocess.Popen(
        [sys.executable, "-c", program, *arguments], stderr=subprocess.PIPE, encoding="utf-8"
    ) as process:
        line = next(line for line in process.stderr if "step 5," in line)
        process.terminate()
        rest = process.stderr.read()
    assert all(part in line for part in ("loss", "tokens/s", "left", "→"))
    assert "\x1b" not in line
    assert "--resume" in rest
    assert glotta.load(path).translate("The dog sees a cat.")
