"""Kills training at random moments, and checks what is left. `test_faults.py` runs it.

It is a program of its own so that each run can be a fork, which need not import torch again.
"""

import multiprocessing
import random
import sys
import time
from pathlib import Path

from toys import lexicon

import glotta
from glotta.training import loop, run  # noqa: F401
from glotta.training.checkpoint import checkpoint_path

loop._CHECKPOINT_SECONDS = 0
PATH, WORDS = Path(sys.argv[1]), lexicon(300)


def start(seed, resume=False):
    options = {"steps": 12, "width": 16, "depth": 1, "seed": seed, "threads": 1, "quiet": True}
    options |= {"output": PATH, "resume": resume}
    training = {"target": glotta.train_translator, "args": [WORDS], "kwargs": options}
    process = multiprocessing.get_context("fork").Process(**training)
    process.start()
    return process


def finish(process):
    process.join(60)
    assert process.exitcode == 0
    return saved_weights()


def saved_weights():
    return {name: array.tobytes() for name, array in glotta.load(PATH).file.arrays.items()}


began = time.monotonic()
unbroken = finish(start(2))
seconds = time.monotonic() - began
earlier, earlier_file = finish(start(1)), PATH.read_bytes()
generator, resumed = random.Random(0), 0
for _ in range(50):
    PATH.write_bytes(earlier_file)
    process = start(2)
    time.sleep(generator.uniform(0, 1.1 * seconds))
    process.kill()
    process.join()
    assert saved_weights() in (earlier, unbroken)
    had_checkpoint = checkpoint_path(PATH).exists()
    result = finish(start(2, resume=True))
    assert result == unbroken or not had_checkpoint
    resumed += had_checkpoint
assert resumed
assert [file.name for file in PATH.parent.iterdir()] == [PATH.name]
