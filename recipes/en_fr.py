"""Build the built-in `en-fr` model.

    python recipes/teacher.py --data DIR -o teacher.tsv --model google-t5/t5-base --device cuda
    python recipes/en_fr.py --data DIR --teacher teacher.tsv -o en-fr.glotta

DIR/enfr/ holds NAME.tsv.xz, English TAB French, and DIR/wmt14-enfr/ holds newstest2013.{en,fr}.xz.
docs/models/en-fr.md names the sources. No test set is read. Other arguments go to `glotta train`,
such as `--resume` or another `--time`.
"""

import random
import re
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from commands import parser, train, write

from glotta.data import read_lines

# The programs that are held out whole: two to validate on, and one to test on.
VALID_PROGRAMS = ["interface/wikipedia-android", "interface/shop-solidus"]
TEST_PROGRAM = "interface/thunderbird-android"
# How often an epoch reads the files that match, or the teacher's pairs from a source that does.
WEIGHTS = {
    "europarl-20*": 0.2,
    "canada-laws": 0.15,
    "tatoeba.train": 1,
    "wiktionary": 1,
    "interface/libreoffice": 1,
    "interface/home-assistant": 1,
    "interface/*": 2,
    "prose/*": 1,
    "ntrex": 2,
    "flores": 2,
    "diabla": 1,
}
TEACHER_WEIGHTS = {
    "europarl": 0.25,
    "tatoeba|selfdialogue|dialogue|medquad": 0.4,
    "image-descriptions": 2,
    "storybooks|wordnet-examples|common-voice|wikinews|onestop|gum|recipes": 1,
    "": 0.6,
}
SETTINGS = "--tokenizer marked --vocabulary 24000 --width 320 --dropout 0.07 --time 13m"

TU = re.compile(
    r"\b(?:tu|te|toi|ta|tes|(?<!\b(?:le|un|ce|du) )ton|l(?:e|a|es) tien(?:ne)?s?)\b|\bt'", re.I
)
POLITE_OR_INFINITIVE = re.compile(
    r"(?:ez|[Ff]aites|[Dd]ites|ons|vous)\b|^(?:Ne \w+ )?\w+(?:er|ir|dre|ttre|ire|ivre|ître)\b"
)

Pair = tuple[str, str]


def read(path: Path) -> list[Pair]:
    return [one_style(*line.split("\t")[:2]) for line in read_lines(path)]


def one_style(english: str, french: str) -> Pair:
    """The sources differ in apostrophes, quotation marks and spaces. The commonest style wins."""
    english = re.sub("[“”]", '"', re.sub("[‘’]", "'", english))
    french = re.sub(r"[«“] ?| ?[»”]", '"', " ".join(french.split()).replace("’", "'"))
    return english, re.sub(r"(?<=[\w\")]) ?([?!;:]+)(?=[\s\"]|$)", r" \1", french)


def commanding_words(pairs: list[Pair]) -> set[str]:
    """The English words that open commands: their sentences often open with a verb in -ez."""
    every = Counter(english.split()[0] for english, _ in pairs)
    polite = Counter(
        english.split()[0]
        for english, french in pairs
        if "you" not in english.lower() and re.match(r"(?:N[e'] ?)?(?:\w+[ '])??\w+ez\b", french)
    )
    return {word for word, count in polite.items() if count > 0.08 * every[word]}


def says_tu(english: str, french: str, commanding: set[str]) -> bool:
    commands = english.split()[0] in commanding and english.endswith((".", "!"))
    return bool(TU.search(french) or (commands and not POLITE_OR_INFINITIVE.search(french)))


def commonest_senses(entries: list[Pair], counts: Counter[str]) -> list[Pair]:
    """A dictionary does not rank senses, so each word keeps the French that is most in use."""
    senses = defaultdict(list)
    for english, french in entries:
        senses[english].append(french)

    def use(french: str) -> float:
        words = french.lower().split()
        return min(counts[word] for word in words) / 100 ** len(words)

    return [(english, max(options, key=use)) for english, options in senses.items()]


def as_typed(english: str, french: str, generator: random.Random) -> Pair:
    """Now and then, a pair as people type it: as a bare phrase, a label, a title or a contract."""
    short, chance = english.count(" ") < 4, generator.random()
    if english.endswith(".") and chance < (0.15 if short else 0.02):
        english, french = english.rstrip("."), french.rstrip(" .!")
    chance = generator.random()
    if short and english[-1:].isalpha() and chance < 0.25:
        if english.islower():
            return english[0].upper() + english[1:], french[:1].upper() + french[1:]
        if chance < 0.08 and english[1:].islower() and french[1:].islower():
            return english.lower(), french.lower()
    if chance > 0.97:
        share = generator.choice((0.25, 1))
        english = re.sub(
            r"(?<= )[a-z]{3,}\b",
            lambda m: m[0].title() if m[0] not in french and generator.random() < share else m[0],
            english,
        )
    return english, french


def write_pairs(path: Path, pairs: list[Pair]) -> Path:
    return write(path, map("\t".join, [("source", "target"), *pairs]))


def prepare(path: Path, work: Path, commanding: set[str], counts: Counter[str]) -> Path:
    pairs, generator = read(path), random.Random(1)
    if path.name.startswith("wiktionary"):
        pairs = commonest_senses(pairs, counts)
    pairs = [as_typed(*pair, generator) for pair in pairs if not says_tu(*pair, commanding)]
    return write_pairs(work / path.name.removesuffix(".xz"), [pair for pair in pairs if all(pair)])


def weighted_files(folder: Path, teacher: Path, work: Path) -> dict[Path, float]:
    held_out = {folder / f"{name}.tsv.xz" for name in (*VALID_PROGRAMS, TEST_PROGRAM)}
    files: dict[Path, float] = {}
    for pattern, weight in WEIGHTS.items():
        for path in sorted({*folder.glob(f"{pattern}.tsv.xz")} - held_out):
            files.setdefault(path, weight)
    by_source = defaultdict(list)
    for line in read_lines(teacher):
        by_source[line.rpartition("\t")[2]].append(line)
    for source, lines in sorted(by_source.items()):
        weight = next(w for pattern, w in TEACHER_WEIGHTS.items() if re.match(pattern, source))
        files[write(work / f"teacher-{source}.tsv", lines)] = weight
    return files


def main() -> None:
    options = parser(__doc__, "en-fr")
    options.add_argument("--teacher", type=Path, help="if not DIR/enfr/teacher.tsv.xz")
    arguments, others = options.parse_known_args()
    folder, work = arguments.data / "enfr", arguments.work

    everyday = read(folder / "tatoeba.train.tsv.xz")
    commanding = commanding_words(everyday)
    french = [french for _, french in everyday + read(folder / "europarl-2009.tsv.xz")]
    counts = Counter(re.findall(r"\w+", " ".join(french).lower()))
    files = weighted_files(folder, arguments.teacher or folder / "teacher.tsv.xz", work)
    with ProcessPoolExecutor() as pool:
        job = partial(prepare, work=work / "ready", commanding=commanding, counts=counts)
        paths = list(pool.map(job, files))

    sides = (read_lines(arguments.data / f"wmt14-enfr/newstest2013.{s}.xz") for s in ("en", "fr"))
    valid = [*map(one_style, *sides)]
    for name in "tatoeba.dev", *VALID_PROGRAMS:
        valid += [p for p in read(folder / f"{name}.tsv.xz") if not says_tu(*p, commanding)]
    train(
        "translator",
        *paths,
        *("--weights", ",".join(map(str, files.values())), "--languages", "en,fr"),
        *("--valid", write_pairs(work / "valid.tsv", valid), "-o", arguments.output),
        *SETTINGS.split(),
        *others,
    )


if __name__ == "__main__":
    main()
