"""What the hand-made parts of a training step gain, against torch's own and glibc's defaults.

    python benchmarks/optimizer.py --data DIR

It reads DIR/multi30k/, and trains its small default network.
"""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch
from common import captions, median_seconds, parse, parser, show

import glotta
from glotta.models.architecture import Architecture
from glotta.nn.network import Network
from glotta.training import defaults
from glotta.training.hardware import Hardware, workers_for
from glotta.training.optim.optimizer import Optimizer
from glotta.training.recipe import Recipe

SHAPE = Architecture(4000, 0, 128, 1, 2, 128, attention=True, copies=True)
TIMED_RUN = """
import sys, glotta
from glotta.training.allocator import keep_freed_memory
if sys.argv[1] == "kept":
    keep_freed_memory()
files = {"source": sys.argv[2], "target": sys.argv[3], "languages": "en,fr"}
model = glotta.train_translator(**files, steps=250, width=128, seed=1, quiet=True)
history = model.file.record["history"]
print(history[-1]["seconds"] - history[0]["seconds"])
"""


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=["update", "muon", "allocator"])
    arguments = parse(options)
    files = captions(arguments.data, "train")
    if "update" in arguments.parts:
        update()
    if "muon" in arguments.parts:
        muon(files)
    if "allocator" in arguments.parts:
        kept, default = (
            float(subprocess.check_output([sys.executable, "-c", TIMED_RUN, how, *files.values()]))
            for how in ("kept", "default")
        )
        show("Training with glibc's defaults, against keeping freed memory", kept / default)


def update() -> None:
    hardware, network = Hardware("cpu", torch.float32, 1), Network(SHAPE)
    for parameter in network.parameters():
        parameter.grad = torch.randn_like(parameter)
    named = dict(network.named_parameters())
    matrices = {name for name, p in named.items() if p.ndim == 2 and not name.endswith("table")}
    theirs = (
        torch.optim.Muon([named[name] for name in matrices], ns_steps=3),
        torch.optim.AdamW([named[name] for name in named.keys() - matrices], fused=True),
    )
    with workers_for(hardware, 1, many_shapes=False) as workers:
        ours = Optimizer(Network(SHAPE), Recipe(SHAPE, 1500, 0.007), hardware, workers)
        gradient = torch.randn_like(ours.weights)
        seconds = median_seconds(
            lambda: ours.update([gradient], 1, 0.007, 1),
            lambda: (torch.nn.utils.clip_grad_norm_(named.values(), 1), [o.step() for o in theirs]),
            rounds=15,
        )
    show("An update, ms: flat, torch's Muon and AdamW", *(1000 * each for each in seconds))


def muon(files: dict[str, Path]) -> None:
    recipe = defaults.translator_recipe
    for name in "muon", "adamw":
        with patch.object(defaults, "translator_recipe") as chosen:
            chosen.side_effect = lambda inputs, name=name: replace(recipe(inputs), optimizer=name)
            model = glotta.train_translator(
                **files, steps=400, seed=1, quiet=True, languages="en,fr"
            )
        show(f"Validation loss after 400 steps: {name}", model.file.record["valid_loss"])


if __name__ == "__main__":
    main()
