"""Build the built-in `en-fr` model. It takes an hour and a half on one core.

    python recipes/en_fr.py --data DIR -o src/glotta/models/builtin/en-fr.glotta

DIR/enfr/ holds NAME.tsv.xz, English TAB French, and DIR/wmt14-enfr/ holds newstest2013.{en,fr}.xz.
docs/models/en-fr.md names the sources. No test set is read.

Nine tenths of the words are parliamentary. So a long run reads everything, and a short one then
reads mostly news and everyday sentences.
"""

import random
import re
from pathlib import Path

from commands import parser, train, write

from glotta.data import read_lines

PARLIAMENT = [f"europarl-{year}" for year in range(2008, 2012)]
NEWS = ["newstest2008-2012", "ntrex", "flores", "newsdiscuss2015", "tico19", "diabla"]
STAGES = {"general": "80m", "final": "8m"}

Pair = tuple[str, str]


def read(data: Path, *names: str) -> list[Pair]:
    rows = (line for name in names for line in read_lines(data / "enfr" / f"{name}.tsv.xz"))
    return [(english, one_style(french)) for english, french in (row.split("\t") for row in rows)]


def one_style(french: str) -> str:
    """The sources differ in apostrophes, quotation marks and spaces. The commonest style wins."""
    french = " ".join(french.split()).replace("’", "'")
    french = re.sub(r"[«“] ?| ?[»”]", '"', french)
    return re.sub(r"(?<=[\w\")]) ?([?!;:]+)(?=[\s\"]|$)", r" \1", french)


def as_typed(pair: Pair, generator: random.Random) -> Pair:
    """Now and then, a pair as people type it: with curly quotes, or as a bare phrase."""
    english, french = pair
    if generator.random() < 0.04:
        english = re.sub(r'(?<![^\s(])"', "“", english).replace('"', "”").replace("'", "’")
    short = english.count(" ") < 4
    if english.endswith(".") and generator.random() < (0.25 if short else 0.02):
        english, french = english.rstrip("."), french.rstrip(" .!")
        if short and generator.random() < 0.4:
            english, french = (text[:1].lower() + text[1:] for text in (english, french))
    return english, french


def write_pairs(path: Path, pairs: list[Pair]) -> Path:
    return write(path, map("\t".join, [("source", "target"), *pairs]))


def main() -> None:
    options = parser(__doc__, "en-fr")
    options.add_argument("--stages", nargs="*", choices=STAGES, default=list(STAGES))
    arguments = options.parse_args()
    data, work, generator = arguments.data, arguments.work, random.Random(1)

    parliament, news = read(data, *PARLIAMENT), read(data, *NEWS)
    everyday = read(data, "tatoeba.train")
    mixes = {
        "general": parliament + everyday + 2 * news,
        "final": generator.sample(parliament, 40_000) + everyday + 2 * news,
    }
    sides = (read_lines(data / "wmt14-enfr" / f"newstest2013.{side}.xz") for side in ("en", "fr"))
    valid = [(english, one_style(french)) for english, french in zip(*sides, strict=True)]
    valid_path = write_pairs(work / "valid.tsv", valid + read(data, "tatoeba.dev"))

    general = work / "general.glotta"
    for stage, pairs in mixes.items():
        path = write_pairs(work / f"{stage}.tsv", [as_typed(pair, generator) for pair in pairs])
        own = ["-o", general] if stage == "general" else ["--from", general, "-o", arguments.output]
        if stage in arguments.stages:
            budget = "--valid", valid_path, "--time", STAGES[stage]
            train("translator", path, "--languages", "en,fr", *own, *budget)


if __name__ == "__main__":
    main()
