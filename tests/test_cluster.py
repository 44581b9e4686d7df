"""Several processes on loopback, and models that cross from one process to another."""

import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from toys import lexicon, sentence_pairs, write_table

import glotta
from glotta.training.checkpoint import checkpoint_path

PAIRS = sentence_pairs(1500)
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
OFTEN = "from glotta.training import loop; loop._CHECKPOINT_SECONDS = 0; import glotta.__main__"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return str(probe.getsockname()[1])


def start_two(*arguments):
    """Two workers, with the environment that torchrun gives them."""
    shared = LOOPBACK | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port(), "WORLD_SIZE": "2"}
    command = [sys.executable, "-c", OFTEN, "train", *map(str, arguments), "--threads", "1"]
    return [
        subprocess.Popen(command, env=os.environ | shared | {"RANK": rank}, stderr=subprocess.PIPE)
        for rank in "01"
    ]


@pytest.mark.parametrize(
    ("kind", "rows", "table"),
    [
        ("translator", PAIRS, "target_table"),
        ("translator", lexicon(1000), "members.1.target_table"),
        ("lm", [pair[1:] for pair in PAIRS], "target_table"),
    ],
    ids=["translator", "committee", "lm"],
)
def test_two_processes_match_one_even_after_a_worker_is_killed(tmp_path, kind, rows, table):
    data, path = write_table(tmp_path / "data.tsv", rows), tmp_path / "m.glotta"
    arguments = kind, data, "-o", path, "--steps", 120, "--seed", 1
    workers = start_two(*arguments)
    while not checkpoint_path(path).exists():
        assert workers[0].poll() is None
        time.sleep(0.01)
    workers[1].send_signal(signal.SIGKILL)
    assert [worker.communicate(timeout=120) and worker.returncode != 0 for worker in workers] == [
        1,
        1,
    ]

    leader, follower = (w.communicate(timeout=120)[1] for w in start_two(*arguments, "--resume"))
    assert b"Resuming at step" in leader
    assert b"2 processes" in leader
    assert follower == b""
    assert sorted(file.name for file in tmp_path.glob("[!.]*")) == ["data.tsv", "m.glotta"]
    train = glotta.train_translator if kind == "translator" else glotta.train_lm
    one, two = train(data, steps=120, seed=1, threads=2, quiet=True), glotta.load(path)
    assert two.file.record["valid_loss"] == pytest.approx(one.file.record["valid_loss"], abs=0.01)
    tables = [model.file.arrays[table].ravel() for model in (one, two)]
    assert np.corrcoef(tables)[0, 1] > 0.99


def test_torchrun_itself_trains_one_model_within_a_time(tmp_path):
    data, path = write_table(tmp_path / "data.tsv", PAIRS), tmp_path / "m.glotta"
    torchrun = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        "2",
        "--master-port",
        free_port(),
    ]
    glotta_train = ["-m", "glotta", "train", "translator", data, "-o", path, "--steps", "150"]
    command = [
        sys.executable,
        *torchrun,
        "--master-addr",
        "127.0.0.1",
        *glotta_train,
        "--time",
        "2m",
    ]
    done = subprocess.run(command, env=os.environ | LOOPBACK, capture_output=True, timeout=200)
    assert (done.returncode, done.stderr.count(b"Saved")) == (0, 1)
    assert glotta.evaluate(path, PAIRS[:50]).exact_match > 80


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_used_model_works_in_other_processes(translator, method):
    sources, targets = zip(*PAIRS[:40], strict=True)
    translator.translate(sources)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(translator.translate, sources).get(120) == list(targets)
