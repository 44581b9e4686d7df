"""Build the built-in `en-fr`, in three stages that read the same sources with other weights.

    python recipes/en_fr.py general --data DIR -o general.glotta --time 105m
    python recipes/en_fr.py everyday --data DIR -o everyday.glotta --from general.glotta --time 12m
    python recipes/en_fr.py short --data DIR -o en-fr.glotta --from everyday.glotta --time 6m

Other arguments go to `glotta train`, such as `--resume`. The general stage can go on `--from`
`en-fr`, and a longer one should have a larger `--official`. It reads the machine translations in
DIR/enfr/teacher.tsv.xz, or with `--teacher` those that `teacher.py` has made.

DIR/enfr/ holds NAME.tsv.xz, English TAB French, and DIR/wmt14-enfr/ holds newstest2013.{en,fr}.xz.
No test set is read, and nothing that is for research only is trained on.
"""

import heapq
import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from commands import matches, parser, train, write

from glotta.data import read_lines

# The programs that are held out whole: two to validate on, and one to test on.
VALID_PROGRAMS = ["interface/wikipedia-android", "interface/shop-solidus"]
TEST_PROGRAM = "interface/thunderbird-android"
SHAPE = "--tokenizer marked --vocabulary 20000 --width 256 --encoder-depth 4 --depth 2"
NEWS = "teacher/wikinews teacher/onestopenglish teacher/gum*"
# How often a stage's epoch reads the files that match. The first match counts. The teacher's pairs
# are a file for each source of their English.
GENERAL = {
    "europarl-*": 1,
    "canada-laws": 0.5,
    "interface/libreoffice": 0.7,
    "interface/home-assistant": 1,
    "interface/*": 3,
    "prose/python-docs": 0.4,
    "tatoeba.train": 2,
    "prose/* wiktionary diabla ntrex flores": 2,
    "teacher/image-descriptions": 4,
    NEWS: 2,
    "teacher/sampled-scenes teacher/storybooks": 1.5,
    "teacher/medquad teacher/*dialogue* teacher/tatoeba": 0.6,
    "teacher/*": 1,
}
EVERYDAY = {
    "europarl-2009 europarl-2010": 0.5,
    "interface/libreoffice": 0.2,
    "interface/home-assistant": 0.4,
    "interface/* ntrex flores diabla": 1.5,
    "labels": 3,
    "tatoeba.train": 1,
    "wiktionary": 0.3,
    "teacher/image-descriptions teacher/sampled-scenes": 1.5,
    NEWS: 0.6,
    "teacher/storybooks teacher/wordnet-examples teacher/common-voice teacher/wikisplit": 0.3,
}
# People's translations have the last word, with those of the teacher's that were mended.
SHORT = {
    "interface/libreoffice interface/home-assistant": 0.05,
    "interface/* ntrex flores": 0.5,
    "labels": 2,
    "mended": 2,
    "tatoeba.train": 1,
}
# Each stage's weights, its peak learning rate, and the share of sources that get extra capitals.
STAGES = {
    "general": (GENERAL, 0.004, 0.03),
    "everyday": (EVERYDAY, 0.0007, 0.12),
    "short": (SHORT, 0.0007, 0.12),
}
OFFICIAL = "europarl-* canada-laws*"

TU = re.compile(
    r"\b(?:tu|te|toi|ta|tes|(?<!\b(?:le|un|ce|du) )ton|l(?:e|a|es) tien(?:ne)?s?)\b|\bt'", re.I
)
POLITE_COMMAND = re.compile(r"(?:N[e'] ?)?(?:\w+[ '])??\w+ez\b")
POLITE_OR_INFINITIVE = re.compile(
    r"(?:ez|[Ff]aites|[Dd]ites|ons|vous)\b|^(?:Ne \w+ )?\w+(?:er|ir|dre|ttre|ire|ivre|ître)\b"
)
UNELIDED = re.compile(r"(?<![\w'’-])([MmTtSsJjNnDd]|[Qq]u)e (?=(?!onz|oui)[aeéêiou])")
NO_OBJECT = re.compile(r"\bquitt(e|ent|er|era|eront)(?= (?:à|de|du|pour) )")
TO_DEPART = {"e": "part", "ent": "partent", "er": "partir", "era": "partira", "eront": "partiront"}

Pair = tuple[str, str]


def pairs_of(lines: Iterable[str]) -> list[Pair]:
    return [one_style(*line.split("\t")[:2]) for line in lines]


def read(path: Path) -> list[Pair]:
    return pairs_of(read_lines(path))


def one_style(english: str, french: str) -> Pair:
    """The sources differ in apostrophes, quotation marks and spaces. The commonest style wins."""
    english = re.sub("[“”]", '"', re.sub("[‘’]", "'", english))
    french = re.sub(r"[«“] ?| ?[»”]", '"', " ".join(french.split()).replace("’", "'"))
    return english, re.sub(r"(?<=[\w\")]) ?([?!;:]+)(?=[\s\"]|$)", r" \1", french)


def mended(line: str) -> str:
    """A teacher's line without two slips of grammar: `je ai`, and `quitter` with no object."""
    english, french, source = line.split("\t")
    french = UNELIDED.sub(r"\1'", french)
    if re.search("leav|depart", english):
        french = NO_OBJECT.sub(lambda verb: TO_DEPART[verb[1]], french)
    return f"{english}\t{french}\t{source}"


class Familiar:
    """Finds the pairs that say tu: by a pronoun, or by a command that is not a polite one."""

    def __init__(self, everyday: list[Pair], official: list[Pair]) -> None:
        every = Counter(english.split()[0] for english, _ in everyday)
        polite = Counter(
            english.split()[0]
            for english, french in everyday
            if "you" not in english.lower() and POLITE_COMMAND.match(french)
        )
        self._commanding = {word for word, count in polite.items() if count > 0.08 * every[word]}
        # Official text never says tu. What opens its sentences is no command, unless it is a verb.
        openers = Counter(french.partition(" ")[0] for _, french in official)
        known = {french.partition(" ")[0] for _, french in everyday}
        self._harmless = {
            word
            for word, count in openers.items()
            if count > 1 and not re.match(r"Ne$|N'", word) and f"{word}z" not in known
        }

    def says_tu(self, english: str, french: str) -> bool:
        commands = (
            english.split()[0] in self._commanding
            and english.endswith((".", "!"))
            and french.partition(" ")[0] not in self._harmless
        )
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


def as_typed(english: str, french: str, titled: float, generator: random.Random) -> Pair:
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
    if chance > 1 - titled:
        share = generator.choice((0.25, 1))
        english = re.sub(
            r"(?<= )[a-z]{3,}\b",
            lambda m: m[0].title() if m[0] not in french and generator.random() < share else m[0],
            english,
        )
    return english, french


def write_pairs(path: Path, pairs: list[Pair]) -> Path:
    return write(path, map("\t".join, [("source", "target"), *pairs]))


def words_of(text: str) -> list[str]:
    return text.lower().split()


def most_general(lines: list[str], general: Counter[str], share: float) -> list[str]:
    """The pairs whose English is most like general text (Moore and Lewis 2010, by single words).

    Those that are very short or long, or unequal in length, are left out.
    """
    own = Counter(word for line in lines[::4] for word in words_of(line.partition("\t")[0]))
    scale = own.total() / general.total()
    gains = {
        word: math.log((general[word] * scale + 1) / (own[word] + 1)) for word in general | own
    }

    def generality(line: str) -> float:
        english, french = line.split("\t")[:2]
        words = words_of(english)
        if not (6 <= len(words) <= 40 and 0.95 < len(french) / len(english) < 1.4):
            return -math.inf
        return sum(gains.get(word, 0) for word in words) / len(words)

    return heapq.nlargest(round(share * len(lines)), dict.fromkeys(lines), key=generality)


def prepare(
    path: Path,
    work: Path,
    familiar: Familiar,
    counts: Counter[str],
    general: Counter[str],
    share: float,
    titled: float,
) -> Path:
    lines, generator = [*read_lines(path)], random.Random(1)
    if matches(path.name, OFFICIAL):
        lines = most_general(lines, general, share)
    pairs = pairs_of(lines)
    if path.name.startswith("wiktionary"):
        pairs = commonest_senses(pairs, counts)
    pairs = [as_typed(*pair, titled, generator) for pair in pairs if not familiar.says_tu(*pair)]
    return write_pairs(work / path.name.removesuffix(".xz"), [pair for pair in pairs if all(pair)])


def named_files(folder: Path, teacher: Path, work: Path) -> dict[str, Path]:
    """All that a stage may choose from. It reads only those that its weights name."""
    paths = {
        path.relative_to(folder).as_posix().removesuffix(".tsv.xz"): path
        for path in sorted(folder.rglob("*.tsv.xz"))
    }
    by_source = defaultdict(list)
    changed = []  # for a network that has learnt the slips
    for line in read_lines(teacher):
        by_source[line.rpartition("\t")[2]].append(right := mended(line))
        if right != line:
            changed.append(right)
    paths["mended"] = write(work / "mended.tsv", changed)
    for source, lines in sorted(by_source.items()):
        paths[f"teacher/{source}"] = write(work / f"teacher-{source}.tsv", lines)
    return {n: path for n, path in paths.items() if n not in (*VALID_PROGRAMS, TEST_PROGRAM)}


def main() -> None:
    options = parser(__doc__, "en-fr")
    options.add_argument("stage", choices=STAGES)
    options.add_argument("--teacher", type=Path, help="if not DIR/enfr/teacher.tsv.xz")
    options.add_argument(
        "--official", type=float, default=0.1, help="the share of Europarl and the laws to keep"
    )
    arguments, others = options.parse_known_args()
    folder, work = arguments.data / "enfr", arguments.work

    everyday = read(folder / "tatoeba.train.tsv.xz")
    official = read(folder / "europarl-2009.tsv.xz")
    familiar = Familiar(everyday, official)
    french = [french for _, french in everyday + official]
    counts = Counter(re.findall(r"\w+", " ".join(french).lower()))
    files = named_files(folder, arguments.teacher or folder / "teacher.tsv.xz", work)
    varied = [path for name, path in files.items() if matches(name, "teacher/wiki* teacher/one*")]
    general = Counter(
        word
        for path in varied
        for line in read_lines(path)
        for word in words_of(line.split("\t")[0])
    )
    stage, rate, titled = STAGES[arguments.stage]
    files = {name: path for name, path in files.items() if matches(name, " ".join(stage))}
    with ProcessPoolExecutor() as pool:
        job = partial(
            prepare,
            work=work / "ready",
            familiar=familiar,
            counts=counts,
            general=general,
            share=arguments.official,
            titled=titled,
        )
        files = dict(zip(files, pool.map(job, files.values()), strict=True))
    if "labels" in stage:  # they have no context, so their usual sense must be learnt by heart
        pairs = (pair for n in files if matches(n, "interface/*") for pair in read(files[n])[1:])
        labels = [pair for pair in pairs if pair[0].count(" ") < 2]
        files["labels"] = write_pairs(work / "labels.tsv", labels)
    weights = [next(stage[p] for p in stage if matches(name, p)) for name in files]

    sides = (read_lines(arguments.data / f"wmt14-enfr/newstest2013.{s}.xz") for s in ("en", "fr"))
    valid = [*map(one_style, *sides, strict=True)]
    for name in "tatoeba.dev", *VALID_PROGRAMS:
        valid += [p for p in read(folder / f"{name}.tsv.xz") if not familiar.says_tu(*p)]
    train(
        "translator",
        *files.values(),
        *("--weights", ",".join(map(str, weights)), "--languages", "en,fr"),
        *("--valid", write_pairs(work / "valid.tsv", valid[::4]), "-o", arguments.output),
        *([] if "--from" in others else SHAPE.split()),
        *("--dropout", 0, "--learning-rate", rate),
        *others,
    )


if __name__ == "__main__":
    main()
