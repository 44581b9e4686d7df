"""`glotta clean` on Multi30k English-French with 30% of mixed noise added, and its speed.

    python benchmarks/clean.py --data DIR

DIR/multi30k/ holds {train,val,test2016}.{en,fr,de}.xz, and DIR/enfr/ the Europarl files for timing.
The judges are trained on the noisy corpus itself, after a first cleaning without them. Tune with
--split val, which adds the noise to the validation pairs and trains no final translators.
"""

import random
from collections import Counter
from pathlib import Path

from common import command, lines, parse, parser, show

import glotta

NOISE_SHARE = 0.3
KINDS = ["duplicate", "empty", "copied", "language", "cut", "joined", "misaligned", "shuffled"]


def with_noise(english: list[str], french: list[str], german: list[str]) -> list[tuple[str, ...]]:
    """Rows of source, target and the kind of noise, in a random order."""
    generator = random.Random(1)
    rows = [(*pair, "good") for pair in zip(english, french, strict=True)]
    for number in range(round(NOISE_SHARE * len(rows))):
        index, kind = generator.randrange(len(english)), KINDS[number % len(KINDS)]
        source, target, words = english[index], french[index], english[index].split()
        noisy = {
            "duplicate": (source, target),
            "empty": (source, ""),
            "copied": (source, source),
            "language": (source, german[index].replace("\t", " ")),
            "cut": (source, target[: len(target) // generator.randint(2, 4)]),
            "joined": (source, " ".join([target, *generator.sample(french, 2)])),
            "misaligned": (source, generator.choice(french)),
            "shuffled": (" ".join(generator.sample(words, len(words))), target),
        }
        rows.append((*noisy[kind], kind))
    generator.shuffle(rows)
    # Of equal pairs, the first is the good one.
    seen: set[tuple[str, ...]] = set()
    for index, (source, target, kind) in enumerate(rows):
        if kind in ("good", "duplicate"):
            rows[index] = source, target, "duplicate" if (source, target) in seen else "good"
            seen.add((source, target))
    return rows


def write(path: Path, rows: list[tuple[str, ...]]) -> Path:
    path.write_text("".join(f"{row[0]}\t{row[1]}\n" for row in rows), encoding="utf-8")
    return path


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=["noise", "bleu", "speed"])
    options.add_argument("--split", default="train", choices=["train", "val"])
    arguments = parse(options)
    folder, work = arguments.data / "multi30k", arguments.work

    def rows_of(split: str) -> list[tuple[str, ...]]:
        return with_noise(*(lines(folder / f"{split}.{side}.xz") for side in ("en", "fr", "de")))

    rows = rows_of("train")
    noisy, kept = write(work / "noisy.tsv", rows), work / "kept.tsv"
    if "noise" in arguments.parts:
        judges = [work / "judge-lm.glotta", work / "judge-translator.glotta"]
        if not judges[1].exists():
            first = glotta.clean(noisy).kept
            glotta.train_lm([source for source, _ in first], time="20s", output=judges[0])
            glotta.train_translator(first, time="45s", output=judges[1])
        judged = rows_of(arguments.split)
        path, totals = write(work / "judged.tsv", judged), Counter(row[2] for row in judged)
        show("Dropped, %", "All noise", "good", *KINDS)
        for name, models in ("Without -m", []), ("With -m", judges):
            result = glotta.clean(path, models=models)
            dropped = Counter(judged[each.line - 1][2] for each in result.rejected)
            noise = 100 * (dropped.total() - dropped["good"]) / (totals.total() - totals["good"])
            show(name, noise, *(100 * dropped[kind] / totals[kind] for kind in ["good", *KINDS]))
        write(kept, result.kept)
    if "bleu" in arguments.parts and arguments.split == "train":
        test = {"source": folder / "test2016.en.xz", "target": folder / "test2016.fr.xz"}
        original = write(work / "original.tsv", [row for row in rows if row[2] == "good"])
        for path in original, kept, noisy:
            model = glotta.train_translator(path, steps=1500, seed=1)
            show(f"BLEU after 1,500 steps on {path.stem}", glotta.evaluate(model, **test).bleu)
    if "speed" in arguments.parts:
        large = [line for path in arguments.data.glob("enfr/europarl*") for line in lines(path)]
        pairs = [tuple(line.split("\t")) for line in large]
        for path, count in (noisy, len(rows)), (write(work / "large.tsv", pairs), len(pairs)):
            seconds, megabytes = command("clean", path, "-o", work / "timed.tsv", "--quiet")
            show(f"{count:,} pairs by the command: a second, MB", count / seconds, megabytes)


if __name__ == "__main__":
    main()
