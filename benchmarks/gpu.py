"""Training and translating on a GPU, beside one core of the same machine.

    python benchmarks/gpu.py --data DIR --time 30s

It reads DIR/multi30k/.
"""

from common import captions, command, lines, median_seconds, parse, parser, show

import glotta


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--time", default="30s")
    arguments = parse(options)
    train, test = (captions(arguments.data, split) for split in ("train", "test"))
    files = "--source", train["source"], "--target", train["target"], "--languages", "en,fr"
    show("Device", "Width", "Epochs", "BLEU")
    for device in "cuda", "cpu":
        path = arguments.work / f"{device}.glotta"
        settings = "--time", arguments.time, "--device", device, "--seed", 1
        command("train", "translator", *files, *settings, "-o", path)
        model = glotta.load(path)
        bleu = glotta.evaluate(model, **test).bleu
        show(device, model.architecture.width, model.file.record["epochs"], bleu)

    model = glotta.load(arguments.work / "cuda.glotta")
    sources, on_gpu = lines(test["source"]), glotta.on_device(model, "cuda")
    seconds = median_seconds(
        lambda: model.translate(sources), lambda: on_gpu.translate(sources, batch_size=500)
    )
    show("", "One core", "The GPU")
    show("Sentences a second, of the GPU's model", *(len(sources) / each for each in seconds))


if __name__ == "__main__":
    main()
