"""The recurrent translator of OpenNMT-py and Eole, tuned for a small corpus and run on one thread.

The text is split into subwords once and the vocabulary is taken from the BPE model, which spares
them their tokenising in every epoch and their separate vocabulary command.
"""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from . import bpe

Options = dict[str, object]

SAVE_EVERY = 500

NETWORK = {
    "rnn_type": "LSTM",
    "layers": 1,
    "hidden_size": 256,
    "share_embeddings": True,
    "share_decoder_embeddings": True,
}
TRAINING = {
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
    "save_checkpoint_steps": SAVE_EVERY,
}
DATA = {
    "data": {"corpus": {"path_src": "train.source", "path_tgt": "train.target"}},
    "src_vocab": "vocabulary",
    "share_vocab": True,
    "seed": 1,
}
SEARCH = {
    "src": "test.source",
    "output": "test.output",
    "beam_size": 5,
    "length_penalty": "avg",
    "batch_size": 64,
    "max_length": 100,
    "ban_unk_token": True,
}

_PYTHON = Path(__file__).parents[2] / "build/peers/bin/python"  # see requirements-translate.txt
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
    folder: Path
    name: str


class OpenNMT:
    """It has no bfloat16: its only other type is float16, on a GPU."""

    name = "OpenNMT-py"
    _trainer, _translator = ["onmt.bin.train"], ["onmt.bin.translate"]
    _saved = "model_step_{}.pt"

    def _training_job(self, training: Options) -> Options:
        shape = {"encoder_type": "brnn", "decoder_type": "rnn", "word_vec_size": 256}
        return DATA | NETWORK | shape | training | {"save_model": "model"}

    def _search_job(self, model: str) -> Options:
        return SEARCH | {"model": model}

    def train(
        self, sources: list[str], targets: list[str], folder: Path, steps: int = 3000
    ) -> list[Checkpoint]:
        """Train in `folder`, saving every `SAVE_EVERY` steps and at the end."""
        start = time.time()
        folder.mkdir(parents=True, exist_ok=True)
        subwords = bpe.learn(sources + targets)
        (folder / "bpe.model").write_bytes(subwords.serialized_model_proto())
        _write(folder / "vocabulary", bpe.pieces(subwords)[3:])  # it adds its own marks
        _write(folder / "train.source", _split(subwords, sources))
        _write(folder / "train.target", _split(subwords, targets))
        # One epoch at a time is sorted into batches of like length.
        training = TRAINING | {"bucket_size": len(sources), "train_steps": steps}
        _run(self._trainer, self._training_job(training), folder)
        saved = {n: self._saved.format(n) for n in [*range(SAVE_EVERY, steps, SAVE_EVERY), steps]}
        return [
            Checkpoint(n, (folder / name).stat().st_mtime - start, folder, name)
            for n, name in saved.items()
        ]

    def translate(self, checkpoint: Checkpoint, sentences: list[str]) -> list[str]:
        """Detokenised translations at beam 5. Each call starts a process and loads the model."""
        folder = checkpoint.folder
        subwords = SentencePieceProcessor(model_file=str(folder / "bpe.model"), num_threads=1)
        _write(folder / "test.source", _split(subwords, sentences))
        _run(self._translator, self._search_job(checkpoint.name), folder)
        lines = (folder / "test.output").read_text(encoding="utf-8").split("\n")[:-1]
        if len(lines) != len(sentences):
            raise RuntimeError(f"{self.name} gave {len(lines)} lines for {len(sentences)}.")
        return [subwords.decode_pieces(line.split(" ")) for line in lines]


class Eole(OpenNMT):
    """OpenNMT-py's successor, with the same network and settings."""

    _trainer, _translator = ["eole.bin.main", "train"], ["eole.bin.main", "predict"]
    _saved = "model/step_{}"

    def __init__(self, dtype: str) -> None:
        self.name, self._dtype = f"Eole in {dtype}", dtype

    def _training_job(self, training: Options) -> Options:
        parts = {
            "encoder": {"encoder_type": "brnn"},
            "decoder": {"decoder_type": "rnn"},
            "embeddings": {"word_vec_size": 256, "position_encoding_type": None},
        }
        network = {name: value for name, value in NETWORK.items() if name != "rnn_type"}
        own = {"model_path": "model", "compute_dtype": self._dtype, "self_attn_backend": "pytorch"}
        return DATA | {"model": network | parts, "training": training | own}

    def _search_job(self, model: str) -> Options:
        own = {"model_path": model, "compute_dtype": "fp32", "self_attn_backend": "pytorch"}
        return SEARCH | own


def _split(subwords: SentencePieceProcessor, texts: list[str]) -> list[str]:
    return [" ".join(pieces) for pieces in subwords.encode(texts, out_type=str)]


def _write(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _run(command: list[str], options: Options, folder: Path) -> None:
    config, log = folder / f"{command[-1]}.yaml", folder / f"{command[-1]}.log"
    config.write_text(json.dumps(options, indent=2))  # JSON is YAML
    with log.open("w") as output:
        run = subprocess.run(
            [_PYTHON, "-m", *command, "-config", config.name],
            cwd=folder,
            env=os.environ | _ENVIRONMENT,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    if run.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{log.read_text()[-3000:]}")
