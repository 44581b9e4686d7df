"""Build the built-in `languages` model.

    pip install wordfreq==3.1.1 "langcodes[data]"
    python recipes/languages.py --data DIR -o src/glotta/models/builtin/languages.glotta

DIR/langid/train/SOURCE/ holds CODE.txt.xz (a sentence a line) or CODE.tsv.xz (word, TAB, count).
docs/models/languages.md names the sources. DIR/langid/eval is never read.
"""

import argparse
import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import langcodes
import numpy as np
import wordfreq

from glotta.data import read_lines
from glotta.models.classifier.model import Classifier
from glotta.models.classifier.rows import Postings
from glotta.models.classifier.spelling import SHORT_TEXT
from glotta.models.file import ModelFile
from glotta.text.features import written_words
from glotta.text.folding import folding
from glotta.training.classifier.calibration import fit_logit_scale
from glotta.training.classifier.spelling import Column, Vocabulary, assemble, estimate_column

WORDFREQ_WORDS = 200_000
WORDFREQ_CODES = {"fil": "tl", "sh": None}  # its Serbo-Croatian merges three of our labels
NAMES = {"und": "Undetermined", "tl": "Tagalog", "tw": "Twi", "bn": "Bengali"}
OFTEN_UNACCENTED = ("ig", "vi", "yo")
LEAST_GRAM_GAIN = 2e-4
LISTED_WORDS = 4_700_000  # pairs of word and language; they fill what is left of 20 MB
SPAN_WORDS = (1, 4, 8, 12)
SPANS_PER_LANGUAGE = 150

Texts = dict[str, float]
Sources = dict[tuple[str, str], list[Vocabulary]]  # by language and way of writing


def read_sources(folder: Path) -> Iterator[tuple[str, Texts, bool]]:
    """Each source's language, its texts with their counts, and whether they are sentences."""
    for path in sorted(folder.glob("*/*.txt.xz")):
        yield path.name.split(".")[0], dict.fromkeys(read_lines(path), 1.0), True
    for path in sorted(folder.glob("*/*.tsv.xz")):
        if len(language := path.name.split(".")[0]) <= 3:  # not a list of credits
            rows = (line.split("\t") for line in read_lines(path))
            yield language, {word: float(count) for word, count in rows}, False
    for code in sorted(wordfreq.available_languages()):
        if language := WORDFREQ_CODES.get(code, code):
            counts = wordfreq.get_frequency_dict(code)
            yield language, dict(islice(counts.items(), WORDFREQ_WORDS)), False


def ways_of_writing(language: str, texts: Texts) -> dict[str, Texts]:
    """The texts by script or spelling. The usual one has the empty name."""
    if language == "sr":
        latin = {text: n for text, n in texts.items() if not re.search("[а-я]", text.lower())}
        return {"": {text: n for text, n in texts.items() if text not in latin}, "Latin": latin}
    if language == "zh":
        lean = {text: _lost(text, "gb2312") - _lost(text, "big5") for text in texts}
        ways = {"": {text: n for text, n in texts.items() if lean[text] <= 0}}
        if sum(value > 0 for value in lean.values()) > len(texts) / 10:
            ways["Traditional"] = {text: n for text, n in texts.items() if lean[text] >= 0}
        return ways
    if language in OFTEN_UNACCENTED:
        bare: Texts = Counter()
        for text, count in texts.items():
            bare[re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))] += count
        return {"": texts, "unaccented": bare}
    return {"": texts}


def _lost(text: str, encoding: str) -> int:
    return text.encode(encoding, "replace").count(b"?")


def count_words(folder: Path) -> tuple[Sources, dict[str, tuple[Vocabulary, list[str]]]]:
    """All sources; and for each language that can spare one, a source of sentences to hold out."""
    sources, candidates = defaultdict(list), defaultdict(list)
    for language, all_texts, are_sentences in read_sources(folder):
        for way, texts in ways_of_writing(language, all_texts).items():
            if len(texts) > 20:
                least = min(texts.values())
                vocabulary = Vocabulary.of({text: n / least for text, n in texts.items()})
                sources[language, way].append(vocabulary)
                if are_sentences and not way and len(texts) >= SPANS_PER_LANGUAGE:
                    candidates[language].append((vocabulary, list(texts)))
    rng = random.Random(0)
    rich = [language for language in sorted(candidates) if len(sources[language, ""]) >= 4]
    return sources, {language: rng.choice(candidates[language]) for language in rich}


def prior(language: str, source_count: int) -> float:
    """Log odds before any word is read: higher where many speak a language and many write it."""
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


def build(sources: Sources, logit_scale: tuple[float, float]) -> ModelFile:
    ways = sorted(sources, key=lambda pair: (pair[1] != "", pair))
    labels = [language for language, way in ways if not way]
    columns = [estimate_column(sources[way], at, LEAST_GRAM_GAIN) for at, way in enumerate(ways)]
    arrays = assemble(
        most_useful(columns),
        Postings.join([column.grams for column in columns]),
        owners=[labels.index(language) for language, way in ways if way],
        unlisted=[column.unlisted for column in columns],
        bias=[prior(label, len(sources[label, ""])) for label in labels],
        logit_scale=logit_scale,
    )
    names = {label: langcodes.Language.make(label).display_name() for label in labels} | NAMES
    settings = {"features": "spelling", "labels": labels, "names": names}
    record = {"recipe": "recipes/languages.py", "licence": "CC BY-SA 4.0"}
    return ModelFile("classifier", settings, arrays, record)


def calibrate(
    sources: Sources, held_out: dict[str, tuple[Vocabulary, list[str]]]
) -> tuple[float, float]:
    """Sharpness and damping, fitted on spans from whole sources that a first model never saw.

    Holding out single sentences would flatter the model: a source repeats its topics and names.
    """
    unseen = {id(vocabulary) for vocabulary, _ in held_out.values()}
    rest = {
        way: [part for part in parts if id(part) not in unseen] for way, parts in sources.items()
    }
    model = Classifier(build(rest, (1, 0)))
    bias, rng = model.file.arrays["bias"], random.Random(0)
    shares = np.exp(bias) / np.exp(bias).mean()  # each language is as common as the model expects
    factors = []
    for size in SPAN_WORDS:
        spans, labels = [], []
        for language, (_, sentences) in held_out.items():
            drawn = spans_of(sentences, size)
            wanted = round(SPANS_PER_LANGUAGE * shares[model.labels.index(language)])
            drawn = rng.sample(drawn, min(len(drawn), wanted))
            spans += drawn
            labels += [model.labels.index(language)] * len(drawn)
        offsets = bias * min(SHORT_TEXT / size, 1)
        votes = np.log(model.probabilities(spans).clip(1e-30)) - offsets
        factors.append(fit_logit_scale(votes, np.array(labels), offsets))
    logs = np.log(np.array(SPAN_WORDS[1:]) / SHORT_TEXT)
    damping = -logs @ np.log(np.array(factors[1:]) / factors[0]) / (logs @ logs)
    return factors[0], max(float(damping), 0)


def spans_of(sentences: list[str], size: int) -> list[str]:
    """The distinct runs of `size` words."""
    spans = set()
    for sentence in sentences[:: len(sentences) // 1000 + 1]:
        words = written_words(sentence.lower(), folding(letters_only=True))
        spans |= {" ".join(words[at : at + size]) for at in range(len(words) - size + 1)}
    return sorted(spans)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    sources, held_out = count_words(arguments.data / "langid" / "train")
    logit_scale = calibrate(sources, held_out)
    build(sources, logit_scale).write(arguments.output)
    print(
        f"Wrote {arguments.output.stat().st_size:,} bytes; logit_scale and damping {logit_scale}."
    )


if __name__ == "__main__":
    main()
