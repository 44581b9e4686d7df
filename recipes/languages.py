"""Build the built-in `languages` model.

    pip install wordfreq==3.1.1 "langcodes[data]" "scikit-learn>=1.7"
    python recipes/languages.py --data DIR -o src/glotta/models/builtin/languages.glotta

DIR/langid/train/SOURCE/ holds CODE.txt.xz (a sentence a line) or CODE.tsv.xz (word, TAB, count).
A CODE such as hi-Latn is a second script. docs/models/languages.md names the sources.
DIR/langid/eval is never read.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, permutations
from pathlib import Path
from typing import NamedTuple

import langcodes
import numpy as np
import wordfreq
from languages_fit import as_posted, measured, pieces, train_network
from languages_junk import junk
from languages_spellings import EVERYDAY, SHORTENED, TRANSLITERATED, Respell, unaccented

from glotta.data import read_lines
from glotta.kernels import Array
from glotta.models.classifier.fit import JUNK, KNOWN, UNKNOWN
from glotta.models.classifier.identifier import Identifier
from glotta.models.classifier.postings import Postings
from glotta.models.classifier.votes import SHORT_TEXT
from glotta.models.file import ModelFile
from glotta.text.features import written_words
from glotta.text.folding import folding
from glotta.text.scripts import traditional_lean
from glotta.training.classifier.calibration import fit_logit_scale
from glotta.training.classifier.spelling import Column, Vocabulary, estimate_column

WORDFREQ_WORDS = 200_000
WORDFREQ_CODES = {"fil": "tl", "sh": None}  # its Serbo-Croatian merges three of our labels
NAMES = {"und": "Undetermined", "tl": "Tagalog", "tw": "Twi", "bn": "Bengali"}
OFTEN_UNACCENTED = ("ig", "vi", "yo")
POSTS = ("brighter", "hinglish-top", "banglatlit", "narabizi")
TRANSLITERATED_WORDS, EVERYDAY_WORDS = 30_000, 2500  # from each source
LOAN_SHARE = 0.15  # of its count, for an English or French word in romanised posts
# Added to a label's log odds, for ways of writing that are rarer than its usual one.
OFFSETS = {"Latn": -4.0, "Cyrl": -1.5, "Traditional": -0.5}
LEAST_GRAM_GAIN = 2e-4
LISTED_WORDS = 4_950_000  # pairs of word and language
SPAN_WORDS = (1, 4, 8, 12)
SPANS_PER_LANGUAGE = 150
FOLDS = 8  # of languages, each left out in turn
# What missing languages, mixed text and junk weigh in all, against about 1 for sound text.
UNKNOWN_WEIGHT, MIXED_WEIGHT, JUNK_WEIGHT = 0.55, 0.05, 0.08
# Close neighbours. Where only one of a group is allowed, it is the answer for the others too.
NEIGHBOURS = """es pt gl ast ca|es it|ca oc|fr oc|pt kea|es pap|ia ie io eo
    |it co scn vec lij lmo fur sc|da nb nn sv|is fo|nl af li fy nds|de lb nds|en pcm|ga gd gv
    |cs sk|pl szl|hsb dsb|bs hr sr sl|bg mk sr|ru uk be|ru bg|lv ltg|tr az crh|kk kaa ky|tt ba
    |mn bua|ar ary arz|hi ur|hi awa bho hne mag mai|mr kok|bn as|bo dz|zh yue|id ms bjn min
    |tl ceb hil war|zu xh nr ss|st nso tn|rw rn|ak tw|bm dyu|sm to"""

Texts = dict[str, float]
Way = tuple[str, str]  # a language, and a script or spelling; the usual one has the empty name


class Source(NamedTuple):
    name: str
    vocabulary: Vocabulary
    sentences: list[str]  # none from a list of words


class HeldOut(NamedTuple):
    sentences: dict[Way, list[str]]
    posts: dict[Way, list[str]]
    terms: dict[Way, list[str]]  # rare words and short phrases


class Examples(NamedTuple):
    measures: Array
    weights: Array
    scripts: Array  # of each text's best column


Sources = dict[Way, list[Source]]


def read_sources(folder: Path) -> Iterator[tuple[str, str, Texts, bool]]:
    """Each source's name, its code, its texts with their counts, and whether they are sentences."""
    for path in sorted(folder.glob("*/*.txt.xz")):
        if (path.parent.name, code := path.name.split(".")[0]) != ("ud", "en"):  # not licensed
            yield path.parent.name, code, dict.fromkeys(read_lines(path), 1.0), True
    for path in sorted(folder.glob("*/*.tsv.xz")):
        rows = (line.split("\t") for line in read_lines(path))
        yield path.parent.name, path.name.split(".")[0], {w: float(n) for w, n in rows}, False
    for code in sorted(wordfreq.available_languages()):
        if language := WORDFREQ_CODES.get(code, code):
            counts = wordfreq.get_frequency_dict(code)
            yield "wordfreq", language, dict(islice(counts.items(), WORDFREQ_WORDS)), False


def respelled(texts: Texts, habits: Iterable[Respell], most: int | None = None) -> Texts:
    counts: Texts = Counter()
    for respell in habits:
        for text, count in Counter(texts).most_common(most):
            counts[respell(text)] += count
    return counts


def word_counts(texts: Texts) -> Texts:
    return Counter(word for text in texts for word in re.findall("[a-z]+", text.lower()))


def ways_of_writing(name: str, code: str, texts: Texts) -> Iterator[tuple[str, Texts]]:
    """A source's texts by script or spelling, with those that can be made from them."""
    language, _, script = code.partition("-")
    if script:
        yield script, texts
        if language in ("hi", "ur"):
            yield script, respelled(word_counts(texts), SHORTENED, EVERYDAY_WORDS // 5)
    elif language == "sr":
        latin = {text: n for text, n in texts.items() if not re.search("[а-я]", text.lower())}
        yield "", {text: n for text, n in texts.items() if text not in latin}
        yield "Latin", latin
    elif language == "zh":
        lean = {text: traditional_lean(text) for text in texts}
        yield "", {text: n for text, n in texts.items() if lean[text] <= 0}
        if sum(value > 0 for value in lean.values()) > len(texts) / 10:
            yield "Traditional", {text: n for text, n in texts.items() if lean[text] >= 0}
    else:
        yield "", texts
    if language in OFTEN_UNACCENTED:
        yield "unaccented", respelled(texts, [unaccented])
    for (owner, way), habits in TRANSLITERATED.items():
        if owner == code:
            yield way, respelled(texts, habits, TRANSLITERATED_WORDS)
    if (code, "Latn") in EVERYDAY and name in ("subtitle-words", "wordfreq"):
        yield "Latn", respelled(texts, EVERYDAY[code, "Latn"], EVERYDAY_WORDS)


def source_of(name: str, texts: Texts, are_sentences: bool, romanised: bool) -> Source:
    least = min(texts.values())
    counts = {text: count / least for text, count in texts.items()}
    if romanised and name in POSTS and are_sentences:
        counts = word_counts(texts)
        for word in counts:
            zipf = max(wordfreq.zipf_frequency(word, lender) for lender in ("en", "fr"))
            if len(word) > 3 and zipf > 3.5:
                counts[word] = max(counts[word] * LOAN_SHARE, 1)
    return Source(name, Vocabulary.of(counts), list(texts) if are_sentences else [])


def count_words(folder: Path) -> Sources:
    sources = defaultdict(list)
    for name, code, given, are_sentences in read_sources(folder):
        for way, texts in ways_of_writing(name, code, given):
            if len(texts) > 20:
                whole = are_sentences and (texts is given or "-" not in code)
                sources[code.partition("-")[0], way].append(
                    source_of(name, texts, whole, "-" in code)
                )
    return dict(sorted(sources.items(), key=lambda item: (item[0][1] != "", item[0])))


def hold_out(sources: Sources) -> tuple[Sources, HeldOut]:
    """The sources for a first model, and the texts that it will not have seen.

    Single sentences would flatter it, since a source repeats its topics and names. So a whole
    source is held out wherever one can be spared.
    """
    rng, rest, sentences, posts, terms = random.Random(0), {}, {}, {}, {}
    for way, parts in sources.items():
        rest[way] = []
        for part in parts:
            kind = {"brighter": posts, "cldr": terms}.get(part.name)
            if kind is not None and len(parts) >= 4:
                kind[way] = part.sentences
            else:
                rest[way].append(part)
        prose = [part for part in rest[way] if len(part.sentences) >= 50]
        total = sum(part.vocabulary.amounts.sum() for part in rest[way])
        if spare := [part for part in prose if part.vocabulary.amounts.sum() < 0.4 * total]:
            held = rng.choice(spare)
            sentences[way] = held.sentences
            rest[way] = [part for part in rest[way] if part is not held]
        elif prose:
            held = prose[0]
            sentences[way] = held.sentences[::6]
            others = Counter(held.sentences) - Counter(sentences[way])
            kept = source_of(held.name, others, True, way[1] == "Latn")
            rest[way] = [kept if part is held else part for part in rest[way]]
    return rest, HeldOut(sentences, posts, terms)


def estimate(sources: Sources) -> list[Column]:
    return [
        estimate_column([part.vocabulary for part in parts], at, LEAST_GRAM_GAIN)
        for at, parts in enumerate(sources.values())
    ]


def prior(language: str, parts: list[Source]) -> float:
    """Log odds before any word is read: higher where many speak a language and many write it."""
    source_count = sum(part.name not in POSTS for part in parts)
    speakers = langcodes.Language.make(language).speaking_population()
    is_major = speakers > 60_000_000 and source_count >= 9
    # English is written far more than its speakers or its sources suggest.
    return 0.4 * min(source_count, 7) + 0.7 * is_major + 0.5 * (language == "en")


def most_useful(columns: list[Column]) -> Postings:
    """The listed words that matter most: the common ones, and those that languages share."""
    words = Postings.join([column.words for column in columns])
    probabilities = np.concatenate([column.vocabulary.amounts for column in columns])
    _, groups = np.unique(words.keys, return_inverse=True)
    worth = np.bincount(groups, probabilities)[groups]
    return words.where(np.argsort(-worth, kind="stable")[:LISTED_WORDS])


def build(
    sources: Sources, columns: list[Column], fitted: dict[str, Array], without: Collection[str] = ()
) -> Identifier:
    """A model with the `fitted` arrays. The languages that it is `without` have no weights."""
    labels = [language for language, way in sources if not way]
    used = [c for c, (language, _) in zip(columns, sources, strict=True) if language not in without]
    numbers = {
        "bias": [-1e4 if code in without else prior(code, sources[code, ""]) for code in labels],
        "offsets": [OFFSETS.get(way, 0) for _, way in sources],
        "unlisted": [column.unlisted for column in columns],
        "norms": [column.norms for column in columns],
        "sharpness": (1, 0),
    }
    arrays = {name: np.array(values, np.float32) for name, values in numbers.items()} | fitted
    arrays["owners"] = np.array([labels.index(code) for code, way in sources if way], np.int32)
    arrays |= most_useful(used).pack("words") | Postings.join([c.grams for c in used]).pack("grams")
    names = {label: langcodes.Language.make(label).display_name() for label in labels} | NAMES
    settings = {"features": "spelling", "labels": labels, "names": names, "lenient": True}
    settings["scripts"] = [column.script for column in columns]
    record = {"recipe": "recipes/languages.py", "licence": "CC BY-SA 4.0"}
    return Identifier(ModelFile("classifier", settings, arrays, record), threads=1)


def calibrate(model: Identifier, sources: Sources, held_out: HeldOut) -> Array:
    """The logit scale and the damping, fitted on runs of words from well-supplied languages."""
    bias, rng = model.file.arrays["bias"], random.Random(0)
    shares = np.exp(bias) / np.exp(bias).mean()  # each language is as common as the model expects
    factors = []
    for size in SPAN_WORDS:
        spans, labels = [], []
        for (language, way), sentences in held_out.sentences.items():
            if not way and len(sources[language, way]) >= 3:
                drawn = spans_of(sentences + held_out.terms.get((language, way), []), size)
                wanted = round(SPANS_PER_LANGUAGE * shares[model.labels.index(language)])
                drawn = rng.sample(drawn, min(len(drawn), wanted))
                spans += drawn
                labels += [model.labels.index(language)] * len(drawn)
        offsets = bias * min(SHORT_TEXT / size, 1)
        votes = np.log(model.probabilities(spans).clip(1e-30)) - offsets
        factors.append(fit_logit_scale(votes, np.array(labels), offsets))
    logs = np.log(np.array(SPAN_WORDS[1:]) / SHORT_TEXT)
    damping = -logs @ np.log(np.array(factors[1:]) / factors[0]) / (logs @ logs)
    return np.array([factors[0], max(float(damping), 0)], np.float32)


def spans_of(sentences: list[str], size: int) -> list[str]:
    """The distinct runs of `size` words."""
    spans = set()
    for sentence in sentences[:: len(sentences) // 1000 + 1]:
        words = written_words(sentence.lower(), folding(True, True))
        spans |= {" ".join(words[at : at + size]) for at in range(len(words) - size + 1)}
    return sorted(spans)


def fit_examples(
    model: Identifier,
    sources: Sources,
    columns: list[Column],
    held_out: HeldOut,
) -> dict[str, Examples]:
    """By kind of text, the measures that the network would be given, and each text's weight."""
    rng, ways, parts = random.Random(0), list(sources), defaultdict(list)
    sentences, posts, terms = held_out
    scripts = np.array([column.script for column in columns])
    bias = dict(zip(model.labels, model.file.arrays["bias"].tolist(), strict=True))
    pool = [text for texts in sentences.values() for text in rng.choices(texts, k=100)]
    foreign = pool + sentences["en", ""] * (len(pool) // len(sentences["en", ""]))

    def add(kind: str, judge: Identifier, texts: list[str], weight: float, right: str = "") -> None:
        measures, best, asked = measured(judge, texts)
        words = np.exp(measures[:, 0])
        weights = np.full(len(texts), weight / len(texts))
        if right:  # a sentence that loses is often noise in the source
            asked &= (words < 3.5) | np.array([ways[column][0] == right for column in best])
        elif kind != "junk":  # a word or two cannot show that their language is missing
            weights *= np.clip((words - 1) / 5, 0.02, 1)
        parts[kind].append((measures[asked], weights[asked], scripts[best][asked]))

    shares = {way: np.exp(bias[way[0]] / 2 + OFFSETS.get(way[1], 0) / 4) for way in sentences}
    for way, texts in sentences.items():
        share = shares[way] / sum(shares.values())
        add("known", model, pieces(rng, texts, 900), 0.65 * share, way[0])
        flawed = [as_posted(rng, text, foreign) for text in pieces(rng, texts, 300)]
        add("known", model, flawed, 0.15 * share, way[0])
    for way, texts in posts.items():
        add("known", model, texts + pieces(rng, texts, 500), 0.2 / len(posts), way[0])
    for way, texts in terms.items():
        lists = [", ".join(rng.choices(texts, k=rng.randint(2, 10))) for _ in range(150)]
        add("known", model, rng.choices(texts, k=300) + lists, 0.2 / len(terms), way[0])
    languages = rng.sample(model.labels, len(model.labels))
    for fold in range(FOLDS):
        without = languages[fold::FOLDS]
        lacking = build(sources, columns, {}, without)
        for way in (way for way in sentences if way[0] in without):
            # Languages that a model lacks are more like its small ones than its large ones.
            weight = np.exp(-bias[way[0]] / 3)
            add("unknown", lacking, pieces(rng, sentences[way], 500), weight)
    rich = [texts for way, texts in sentences.items() if len(sources[way]) >= 7]
    mixed = [
        " ".join(rng.choice(rng.choice(pair)) for _ in range(rng.choice([1, 2, 4, 12])))
        + f" {rng.choice(pair[0])} {rng.choice(pair[1])}"
        for pair in (rng.sample(rich, 2) for _ in range(10_000))
    ]
    add("mixed", model, mixed, 1)
    pool += [text for texts in rich for text in rng.choices(texts, k=400)]
    add("junk", model, junk(rng, pieces(rng, pool, 40_000), 100_000), 1)
    return {kind: Examples(*map(np.concatenate, zip(*parts[kind], strict=True))) for kind in parts}


def fit_network(examples: dict[str, Examples]) -> Array:
    known, unknown, mixed, spoilt = map(examples.get, ("known", "unknown", "mixed", "junk"))
    # Junk is often in the script of a single language, such as Korean. That language's real text
    # must outweigh it as the others' does, or the script itself would come to mean junk.
    weights = known.weights.copy()
    for script in set(known.scripts.tolist()):
        own = known.scripts == script
        weights[own] *= max(spoilt.weights[spoilt.scripts == script].sum() / weights[own].sum(), 1)
    parts = [
        (known.measures, KNOWN, weights),
        (unknown.measures, UNKNOWN, UNKNOWN_WEIGHT * unknown.weights / unknown.weights.sum()),
        (mixed.measures, UNKNOWN, MIXED_WEIGHT * mixed.weights),
        (spoilt.measures, JUNK, JUNK_WEIGHT * spoilt.weights),
    ]
    columns = [(measures, np.full(len(measures), outcome), w) for measures, outcome, w in parts]
    return train_network(*map(np.concatenate, zip(*columns, strict=True)))


def neighbours(labels: Sequence[str]) -> Array:
    groups = (map(labels.index, group.split()) for group in NEIGHBOURS.split("|"))
    return np.array(sorted({pair for group in groups for pair in permutations(group, 2)}), np.int32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    sources = count_words(arguments.data / "langid" / "train")
    rest, held_out = hold_out(sources)
    columns = estimate(rest)
    first = build(rest, columns, {})
    fitted = {
        "sharpness": calibrate(first, rest, held_out),
        "fit": fit_network(fit_examples(first, rest, columns, held_out)),
        "neighbours": neighbours(first.labels),
    }
    build(sources, estimate(sources), fitted).save(arguments.output)
    print(f"Wrote {arguments.output.stat().st_size:,} bytes; logit scale {fitted['sharpness']}.")


if __name__ == "__main__":
    main()
