"""Multi30k: time to a BLEU score beside OpenNMT-py and Eole, and decoding beside CTranslate2.

    python benchmarks/translate.py --data DIR
    python benchmarks/translate.py --data DIR --parts train --times 15m --cores 2

requirements-translate.txt says how to install the peers. DIR/multi30k/ holds
{train,test2016}.{en,fr,de}.xz. Decoding is measured with the model of the last time.
"""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from common import command, lines, median_seconds, parse, parser, show
from sacrebleu import corpus_bleu

import glotta
from glotta.models.architecture import Architecture
from glotta.nn import export
from glotta.nn.network import Network
from glotta.training import loop
from glotta.training.optim.optimizer import set_weights


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--language", default="fr")
    options.add_argument("--times", nargs="+", default=["30s", "50s", "80s", "3m"])
    options.add_argument("--parts", nargs="+", default=["peers", "train", "decode", "int8"])
    options.add_argument("--peers", nargs="+", default=["opennmt", "fp32"], help="or Eole's types")
    options.add_argument("--steps", type=int, default=3000, help="of each peer")
    arguments = parse(options)
    folder, language, work = arguments.data / "multi30k", arguments.language, arguments.work
    train = folder / "train.en.xz", folder / f"train.{language}.xz"
    sources, references = (lines(folder / f"test2016.{side}.xz") for side in ("en", language))

    def bleu(outputs: list[str]) -> float:
        return corpus_bleu(outputs, [references]).score

    show("System", "Seconds", "BLEU")
    for name in arguments.peers if "peers" in arguments.parts else ():
        from peers.opennmt import Eole, OpenNMT

        peer = OpenNMT() if name == "opennmt" else Eole(name)
        for saved in peer.train(*map(lines, train), work / name, arguments.steps)[-4:]:
            outputs = peer.translate(saved, sources)
            show(f"{peer.name}, {saved.steps} steps", saved.seconds, bleu(outputs))
    paths = [work / f"en-{language}-{time}.glotta" for time in arguments.times]
    for time, path in zip(arguments.times, paths, strict=True):
        if "train" in arguments.parts:
            files = "--source", train[0], "--target", train[1], "-o", path
            seconds, _ = command("train", "translator", *files, "--time", time)
            show(f"glotta --time {time}", seconds, bleu(glotta.load(path).translate(sources)))
    if "decode" in arguments.parts:
        decoding_speed(paths[-1], lines(train[0]) + lines(train[1]), sources, references)
    if "int8" in arguments.parts:
        model, exact = train_keeping_floats(*train)
        show(
            "BLEU in float32, in int8",
            bleu(exact.translate(sources)),
            bleu(model.translate(sources)),
        )


def decoding_speed(path: Path, text: list[str], sources: list[str], references: list[str]) -> None:
    from peers import ctranslate

    model, peer = glotta.load(path), ctranslate.Tiny(text, references, path.with_name("tiny"))
    expected = model.translate(sources)
    show("Sentences a second", "glotta", "CTranslate2", "Ratio")
    ours, theirs = median_seconds(
        lambda: model.translate(sources), lambda: peer.translate(sources), rounds=5
    )
    show("A list", len(sources) / ours, len(sources) / theirs, theirs / ours)
    ours, theirs = median_seconds(
        lambda: [model.translate(source) for source in sources],
        lambda: [peer.translate([source]) for source in sources],
    )
    show("One a call", len(sources) / ours, len(sources) / theirs, theirs / ours)
    for size in (1, 7, 200):
        outputs = model.translate(sources, batch_size=size)
        show(
            f"Answers changed at batch size {size}",
            sum(map(str.__ne__, outputs, expected, strict=True)),
        )
    runs = [command("translate", "-m", path, sources[0]) for _ in range(5)]
    show("One sentence by the command: seconds, MB", *np.median(runs, axis=0))
    many = path.with_name("many.txt")
    many.write_text("\n".join(text[:10_000]))
    seconds, megabytes = command("translate", "-m", path, "-i", many)
    show("10,000 sentences by the command: a second, MB", 10_000 / seconds, megabytes)


def train_keeping_floats(source: Path, target: Path) -> tuple[glotta.Translator, glotta.Translator]:
    """A model as saved, and the same search over its unrounded weights in torch."""
    kept: list[torch.Tensor] = []
    run = loop.Loop.run
    loop.Loop.run = lambda *arguments: kept.append(run(*arguments)) or kept[0]
    model = glotta.train_translator(source=source, target=target, time="1m")
    network = Network(Architecture(**model.file.settings["architecture"]))
    set_weights(network, kept[0])
    exact = glotta.Translator(model.file)
    for name, function in export.functions(network.requires_grad_(False)).items():
        setattr(exact.network, name, partial(on_arrays, function))
    return model, exact


def on_arrays(function, *arrays: np.ndarray) -> list[np.ndarray]:
    return [tensor.numpy() for tensor in function(*map(torch.from_numpy, arrays))]


if __name__ == "__main__":
    main()
