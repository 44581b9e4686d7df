"""OpenNMT-py's recurrent translator, tuned for a small corpus and run on one thread.

The text is split into subwords once and the vocabulary is taken from the BPE model, which spares
OpenNMT-py its tokenising in every epoch and its separate vocabulary command.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from . import bpe

SAVE_EVERY = 500

SETTINGS = {
    "encoder_type": "brnn",
    "decoder_type": "rnn",
    "rnn_type": "LSTM",
    "layers": 1,
    "hidden_size": 256,
    "word_vec_size": 256,
    "share_vocab": True,
    "share_embeddings": True,
    "share_decoder_embeddings": True,
    "dropout": [0.2],
    "label_smoothing": 0.1,
    "optim": "adam",
    "learning_rate": 0.003,
    "learning_rate_decay": 0.5,
    "start_decay_steps": 1500,
    "decay_steps": 500,
    "batch_type": "tokens",
    "batch_size": 1000,
    "normalization": "tokens",
    "num_workers": 0,
    "seed": 1,
}

_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Keep freed tensors in the heap, so that glibc does not map fresh pages at every step.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    # The checkpoints, which this module wrote, pickle their options.
    "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
}


@dataclass(frozen=True)
class Checkpoint:
    """A saved model, and the wall time from the start of `train` until it was on disk."""

    steps: int
    seconds: float
    path: Path


def train(
    sources: list[str], targets: list[str], folder: Path, steps: int = 3000
) -> list[Checkpoint]:
    """Train in `folder`, saving every `SAVE_EVERY` steps and at the end."""
    start = time.time()
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    subwords = bpe.learn(sources + targets)
    (folder / "bpe.model").write_bytes(subwords.serialized_model_proto())
    _write(folder / "vocabulary", bpe.pieces(subwords)[3:])  # OpenNMT-py adds its own marks
    _write(folder / "train.source", _split(subwords, sources))
    _write(folder / "train.target", _split(subwords, targets))
    job = {
        "data": {"corpus": {"path_src": "train.source", "path_tgt": "train.target"}},
        "src_vocab": "vocabulary",
        "bucket_size": len(sources),  # sort one epoch at a time into batches of like length
        "train_steps": steps,
        "save_checkpoint_steps": SAVE_EVERY,
        "save_model": "model",
    }
    _run("train", SETTINGS | job, folder)
    saved = {
        n: folder / f"model_step_{n}.pt" for n in [*range(SAVE_EVERY, steps, SAVE_EVERY), steps]
    }
    return [Checkpoint(n, path.stat().st_mtime - start, path) for n, path in saved.items()]


def translate(checkpoint: Checkpoint, sentences: list[str]) -> list[str]:
    """Detokenised translations at beam 5. Each call starts a process and loads the model."""
    folder = checkpoint.path.parent
    subwords = SentencePieceProcessor(model_file=str(folder / "bpe.model"), num_threads=1)
    _write(folder / "test.source", _split(subwords, sentences))
    job = {
        "model": checkpoint.path.name,
        "src": "test.source",
        "output": "test.output",
        "beam_size": 5,
        "length_penalty": "avg",
        "batch_size": 64,
        "max_length": 100,
        "ban_unk_token": True,
    }
    _run("translate", job, folder)
    lines = (folder / "test.output").read_text(encoding="utf-8").split("\n")[:-1]
    if len(lines) != len(sentences):
        raise RuntimeError(f"OpenNMT-py gave {len(lines)} lines for {len(sentences)} sentences.")
    return [subwords.decode_pieces(line.split(" ")) for line in lines]


def _split(subwords: SentencePieceProcessor, texts: list[str]) -> list[str]:
    return [" ".join(pieces) for pieces in subwords.encode(texts, out_type=str)]


def _write(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _run(command: str, options: dict[str, object], folder: Path) -> None:
    config, log = folder / f"{command}.yaml", folder / f"{command}.log"
    config.write_text(json.dumps(options, indent=2))  # JSON is YAML
    with log.open("w") as output:
        run = subprocess.run(
            [sys.executable, "-m", f"onmt.bin.{command}", "-config", config.name],
            cwd=folder,
            env=os.environ | _ENVIRONMENT,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    if run.returncode:
        raise RuntimeError(f"OpenNMT-py's {command} failed:\n{log.read_text()[-3000:]}")
