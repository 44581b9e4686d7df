"""Build the built-in `en` model. It takes about 20 minutes on one core with bfloat16.

    python recipes/en.py --data DIR --base en-0.3.0.glotta -o src/glotta/models/builtin/en.glotta

It goes on from the `en` of glotta 0.3.0, which that release's recipe builds. It reads DIR/english/,
the English of DIR/enfr/{teacher,tatoeba.train,tatoeba.dev,diabla}.tsv.xz,
DIR/dialogue/selfdialogue.{train,dev}.jsonl.xz and DIR/classify/{goemotions,clinc150}.train.tsv.xz.
docs/models/en.md names the sources. No test set is read, and nothing of DailyDialog.
"""

import random
import re
import string
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
from commands import parser, train, write
from en_softmax import adaptive_softmax

import glotta
from glotta.data import read_conversations, read_lines, read_pairs
from glotta.data.records import batched
from glotta.models.language_model.word_list import WordList
from glotta.text.tokenizers import straight_quotes
from glotta.training.cache_fitting import fit_cache
from glotta.training.tasks.language_model import word_counts

STAGES = {"first": (2, 0.003), "second": (1, 0.0012)}  # epochs, and the learning rate
# The share of each everyday source that the first and the second stage read.
EVERYDAY = {
    "selfdialogue": (0.4, 0.1),  # most of it is about films, music and sport
    "tatoeba": (1, 1),
    "diabla": (1, 1),
    "goemotions": (1, 0.4),
    "clinc150": (0.6, 0.5),
    "common-voice": (1, 0.3),
    "customer-service": (1, 1),
    "dialogue-casino": (1, 0.6),
    "dialogue-sgd": (0.6, 0.3),
    "dialogue-taskmaster": (0.4, 0.3),
    "dialogue-topical-chat": (1, 0.2),
    "govuk-conditionalqa": (1, 0.3),
    "onestopenglish": (1, 0.3),
    "storybooks": (1, 0.4),
    "usgov-workplace": (1, 0.2),
    "word-problems": (0.5, 0.1),
    "wordnet-examples": (1, 0.4),
}
PERSONAL, IMPERSONAL = (1, 0.25), (0.15, 0.02)  # of other sources: lines with and without a person
PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Yy]ou|[Yy]our|[Ww]e|[Oo]ur)\b")
UNEDITED = re.compile("dialogue|diabla|goemotions|clinc|customer|dolly|govuk|shopping")
UNWANTED = re.compile(r"\[[A-Z]+\]|\b(?:\w*fuck|\w*shit|bitch|cunt|nigg|fag|asshole|retard)", re.I)
WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")

Passage = list[str]  # lines that belong together


def sentences(path: Path) -> list[Passage]:
    return [[text] for text in dict.fromkeys(english for english, _ in read_pairs(path))]


def conversations(path: Path) -> list[Passage]:
    return [list(turns) for turns in read_conversations(path)]


def sources(data: Path) -> dict[str, list[Passage]]:
    lines = defaultdict(list)
    for path in sorted(data.glob("english/*.txt.xz")):
        lines[path.name.split(".")[0]] += read_lines(path)
    for row in read_lines(data / "enfr/teacher.tsv.xz"):
        english, _, name = row.split("\t")
        lines[name].append(english)
    for name in "goemotions", "clinc150":
        lines[name] += (
            r.split("\t")[1] for r in read_lines(data / f"classify/{name}.train.tsv.xz")
        )
    found = {
        name: list(batched(own, 8 if "dialogue" in name else 1)) for name, own in lines.items()
    }
    return found | {
        "selfdialogue": conversations(data / "dialogue/selfdialogue.train.jsonl.xz"),
        "tatoeba": sentences(data / "enfr/tatoeba.train.tsv.xz"),
        "diabla": sentences(data / "enfr/diabla.tsv.xz"),
    }


def tidy(line: str) -> str:
    line = re.sub(r"(?<![^ ])i(?=[ '])", "I", straight_quotes(line))
    return line[:1].upper() + line[1:]


def slips(word: str) -> set[str]:
    letters = ["", "'", *string.ascii_lowercase]
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    changed = {a + letter + b[skip:] for a, b in cuts for letter in letters for skip in (0, 1)}
    return changed | {a + b[1::-1] + b[2:] for a, b in cuts}


def misspelt(texts: dict[str, list[Passage]]) -> set[str]:
    """Words that edited text hardly has, where it has the word with a capital or one slip away."""
    edited, unedited = Counter[str](), Counter[str]()
    for name, passages in texts.items():
        counts = unedited if UNEDITED.search(name) else edited
        counts.update(WORD.findall(" ".join(chain(*passages))))
    folded = Counter[str]()
    for word, count in edited.items():
        folded[word.lower()] += count

    def wrong(word: str) -> bool:
        known = folded[word.lower()]
        if word.islower() and not edited[word] and known > 1:
            return True
        near = slips(word.lower()) & folded.keys() if known < 4 and len(word) < 16 else ()
        return any(folded[other] > 20 * known**4 + 5 for other in near)

    bare = {word.replace("'", ""): count for word, count in folded.most_common(2000) if "'" in word}
    return {w for w in unedited if wrong(w) or bare.get(w.lower(), 0) > 25 * folded[w.lower()]}


def mixed(passages: list[Passage], generator: random.Random) -> list[str]:
    generator.shuffle(passages)
    return list(chain(*passages))


def write_texts(data: Path, work: Path) -> None:
    """The two stages' texts, all the text, and the text to validate on."""
    generator, stages, whole = random.Random(1), ([], []), []
    texts = {name: [[*map(tidy, p)] for p in own] for name, own in sources(data).items()}
    wrong = misspelt(texts)
    for name, passages in texts.items():
        for passage in passages:
            kept = [
                line
                for line in passage
                if wrong.isdisjoint(WORD.findall(line)) and not UNWANTED.search(line)
            ]
            other = PERSONAL if PERSON.search(passage[0]) else IMPERSONAL
            whole.append(kept)
            for stage, share in zip(stages, EVERYDAY.get(name, other), strict=True):
                stage += [kept] * (generator.random() < share)
    valid = conversations(data / "dialogue/selfdialogue.dev.jsonl.xz")[:100]
    valid += batched(chain(*sentences(data / "enfr/tatoeba.dev.tsv.xz")[:1000]), 10)
    for name, passages in zip(
        ("first", "second", "all", "valid"), (*stages, whole, valid), strict=True
    ):
        write(work / f"{name}.txt", mixed(passages, generator))


def listed_words(model: glotta.LanguageModel, path: Path) -> WordList:
    """The words of all the text, but for rare ones that are a slip from a very common one."""
    counts = word_counts(read_lines(path), model.tokenizer)
    common = {word for word, count in counts.items() if count > 2000 and word.islower()}
    near = set().union(*map(slips, common))
    kept = {word: count for word, count in counts.items() if count > 3 or word.lower() not in near}
    return WordList.of(kept, model.tokenizer)


def finish(path: Path, work: Path, output: Path) -> None:
    """Add the adaptive softmax, the list of words and the cache."""

    def tokens(name: str, lines: int) -> np.ndarray:
        texts = list(islice(read_lines(work / f"{name}.txt"), lines))
        return np.fromiter(chain(*model.codec.encode_targets(texts)), np.int64)

    model = glotta.LanguageModel.load(path)
    text = tokens("first", 200_000)
    counts = np.bincount(text, minlength=len(model.tokenizer))
    arrays = adaptive_softmax(model, text[:150_000], counts)
    arrays |= listed_words(model, work / "all.txt").arrays()
    settings = model.file.settings | {"plain_quotes": True}
    file = replace(model.file, settings=settings, arrays=model.file.arrays | arrays)
    cache = fit_cache(glotta.LanguageModel(file), tokens("valid", 10_000), counts, 4000)
    replace(file, arrays=file.arrays | cache.arrays()).write(output)


def main() -> None:
    options = parser(__doc__, "en")
    options.add_argument("--base", type=Path, required=True, help="the en.glotta of glotta 0.3.0")
    arguments = options.parse_args()
    work, model = arguments.work, arguments.base
    write_texts(arguments.data, work)
    for name, (epochs, rate) in STAGES.items():
        files = work / f"{name}.txt", "--valid", work / "valid.txt", "--from", model
        model = work / f"{name}.glotta"
        budget = "--epochs", epochs, "--learning-rate", rate, "--threads", 1
        train("lm", *files, *budget, "-o", model)
    finish(model, work, arguments.output)


if __name__ == "__main__":
    main()
