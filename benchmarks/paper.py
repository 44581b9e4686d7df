"""The findings of Sutskever, Vinyals and Le (2014), at the scale of Multi30k English-French.

    python benchmarks/paper.py --data DIR --work DIR --series preset
    python benchmarks/paper.py --data DIR --work DIR --series tuned

Within a series, every arm has the same size and the same number of steps. As in the paper, text is
tokenised and BLEU is cased. A model that is already in --work is used as it is.
"""

from pathlib import Path

from common import lines, parse, parser, show
from sacrebleu import corpus_bleu, sentence_bleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

import glotta
from glotta.evaluation.translation import bleu_by_length

SERIES = {
    # The paper's network and SGD, for about its 7.5 epochs.
    "preset": {"preset": "sutskever", "width": 192, "depth": 2, "vocabulary": 4000, "steps": 2000},
    # The paper's choices, with glotta's layers and optimizer, which get much further.
    "tuned": {"tokenizer": "word", "width": 128, "depth": 2, "vocabulary": 4000, "steps": 1500}
    | {"attention": False, "bidirectional": False, "reverse_source": True},
}
ARMS = {
    "reversed": {"seed": 1},
    "forward": {"seed": 1, "reverse_source": False},
    "attention": {"seed": 1, "attention": True},
    "plain-rnn": {"seed": 1, "cell": "rnn"},
    "reversed-2": {"seed": 2},
    "reversed-3": {"seed": 3},
}
LISTED = 50


def tokenised(folder: Path, part: str) -> list[tuple[str, str]]:
    sides = ([*map(Tokenizer13a(), lines(folder / f"{part}.{side}.xz"))] for side in ("en", "fr"))
    return list(zip(*sides, strict=True))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--series", default="tuned", choices=SERIES)
    arguments = parse(options)
    train, valid, test = (
        tokenised(arguments.data / "multi30k", part) for part in ("train", "val", "test2016")
    )
    models = {}
    for name in ARMS:
        path = arguments.work / f"{arguments.series}-{name}.glotta"
        if not path.exists():
            settings = SERIES[arguments.series] | ARMS[name] | {"valid": valid, "output": path}
            glotta.train_translator(train, **settings)
        models[name] = glotta.load(path)
    report(models, *map(list, zip(*test, strict=True)))


def report(models: dict[str, glotta.Translator], sources: list[str], references: list[str]) -> None:
    def bleu(outputs: list[str]) -> float:
        return corpus_bleu(outputs, [references], tokenize="none", force=True).score

    members = [model for name, model in models.items() if name.startswith("reversed")]
    systems = models | {f"ensemble of {n}": glotta.Ensemble(members[:n]) for n in (2, 3)}
    by_length = {}
    show("System", "Beam 1", "Beam 2", "Beam 12")
    for name, model in systems.items():
        outputs = [model.translate(sources, beam) for beam in (1, 2, 12)]
        show(name, *map(bleu, outputs))
        by_length[name] = bleu_by_length(sources, references, outputs[-1])
    show("Source words", *by_length["reversed"])
    for name in ("plain-rnn", "forward", "reversed", "attention"):
        show(name, *by_length[name].values())

    # These stand in for the paper's phrase-based system: one is weaker, and one much stronger.
    show(f"{LISTED}-best list of", "By itself", "Rescored by reversed", "By the ensemble", "Oracle")
    for name in ("forward", "attention"):
        lists = models[name].alternatives(sources, LISTED)
        nbest = [
            f"{i} ||| {h.text} ||| ||| {h.log_prob}" for i, found in enumerate(lists) for h in found
        ]
        judges = (members[0], 0), (members[0], 0.5), (systems["ensemble of 3"], 0.5)
        oracle = [
            max((h.text for h in found), key=lambda text: sentence_bleu(text, [reference]).score)
            for found, reference in zip(lists, references, strict=True)
        ]
        scores = [bleu(rescored(judge, sources, nbest, weight)) for judge, weight in judges]
        show(name, *scores, bleu(oracle))


def rescored(
    model: glotta.Translator, sources: list[str], nbest: list[str], weight: float
) -> list[str]:
    return [found[0].text for found in glotta.rescore(model, sources, nbest, weight)]


if __name__ == "__main__":
    main()
