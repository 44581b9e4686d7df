"""What the identifier says of junk, missing languages, second scripts and mixed text.

    python benchmarks/identify_doubt.py --data DIR [junk | missing | scripts | spans | narrowed]

DIR is as for identify.py. The junk is made here, apart from the junk that the recipe trains on.
"""

import argparse
import base64
import codecs
import dataclasses
import random
import string
from pathlib import Path

import numpy as np
from identify import FLORES, LINGUA_SETS, Texts, read_set, row

import glotta
from glotta.models.classifier.postings import Postings

EACH = 300
FOLDS = 8
MOJIBAKE = [  # languages, written as, read as
    ("ru uk el", "utf-8", "cp1252"),
    ("zh ja ko th hi ar he", "utf-8", "latin-1"),
    ("ru el", "utf-8", "mac-roman"),
    ("ru", "utf-8", "cp1251"),
    ("zh ja", "utf-8", "gbk"),
    ("ja", "utf-8", "sjis"),
    ("ru bg", "cp1251", "latin-1"),
    ("ru", "koi8-r", "cp1251"),
    ("zh", "gbk", "latin-1"),
    ("en fr", "utf-8", "utf-16-le"),
]
WIDELY_WRITTEN = "ar de en es fr hi it ja ko nl pl pt ru sv tr vi zh"


def percent(flags: object) -> str:
    return f"{100 * np.mean(flags):.1f}"


def junk(data: Path, model: glotta.Identifier) -> None:
    rng, flores = random.Random(0), read_set(data, FLORES)

    def sentence(languages: str = "de en es fr ru") -> str:
        return rng.choice(flores[rng.choice(languages.split())])

    def words(letters: str, count: int, shortest: int = 2, longest: int = 9) -> str:
        sizes = (rng.randint(shortest, longest) for _ in range(count))
        return " ".join("".join(rng.choices(letters, k=size)) for size in sizes)

    def misread() -> str:
        languages, written, read = rng.choice(MOJIBAKE)
        return sentence(languages).encode(written, "ignore").decode(read, "replace")

    latin = string.ascii_lowercase
    kinds = {
        "random letters, 1 word of 8 to 16": lambda: words(latin, 1, 8, 16),
        "random letters, 3 words": lambda: words(latin, 3),
        "random letters, 10 words": lambda: words(latin, 10),
        "random letters, 200 words": lambda: words(latin, 200),
        "random Cyrillic": lambda: words("абвгдежзийклмнопрстуфхцчшщыьэюя", 8),
        "random Chinese": lambda: words("".join(map(chr, range(0x4E00, 0x9FA5, 7))), 3),
        "random ASCII": lambda: words(string.printable[:94], 8),
        "the home row": lambda: words("asdfghjkl", rng.randint(2, 8)),
        "DNA": lambda: words("ACGT", rng.randint(1, 5), 10, 60),
        "a repeated syllable": lambda: (words(latin, 1, 1, 3) + rng.choice(["", " "])) * 15,
        "shuffled letters": lambda: "".join(rng.sample(text := sentence(), len(text))),
        "ROT13": lambda: codecs.encode(sentence("en"), "rot13"),
        "Base64": lambda: base64.b64encode(sentence().encode()[: rng.randint(15, 90)]).decode(),
        "a hex dump": lambda: rng.randbytes(20).hex(" "),
        "binary data": lambda: rng.randbytes(80).decode("latin-1"),
        "mojibake": misread,
    }
    found = {
        kind: [answer.label == "und" for answer in model.classify([make() for _ in range(EACH)])]
        for kind, make in kinds.items()
    }
    for kind, flags in found.items():
        row(f"und: {kind}", percent(flags))
    row("und: all junk", percent(list(found.values())))
    for name in (*LINGUA_SETS, FLORES):
        texts = [(code, text) for code, lines in read_set(data, name).items() for text in lines]
        answers = model.classify([text for _, text in texts])
        labels = np.array(answers.labels)
        doubted = (labels == [code for code, _ in texts]) & (answers.probabilities < 0.5)
        row(f"{name}: und; right but under 0.5", percent(labels == "und"), percent(doubted))


def without(model: glotta.Identifier, languages: set[str]) -> glotta.Identifier:
    """The model as if it had never read these. Each language's weights are counted on their own."""
    arrays = dict(model.file.arrays)
    gone = np.isin(model.labels, list(languages))
    columns = np.append(gone, gone[arrays["owners"]])
    for name in ("words", "grams"):
        postings = Postings.unpack(model.file, name)
        arrays |= postings.where(~columns[postings.columns]).pack(name)
    arrays["bias"] = np.where(gone, np.float32(-1e4), arrays["bias"])
    return glotta.Identifier(dataclasses.replace(model.file, arrays=arrays))


def missing(data: Path, model: glotta.Identifier) -> None:
    flores, shares = read_set(data, FLORES), {}
    languages = random.Random(0).sample(model.labels, len(model.labels))
    for fold in range(FOLDS):
        lacking = without(model, set(languages[fold::FOLDS]))
        for code in set(languages[fold::FOLDS]) & set(flores):
            shares[code] = np.mean(lacking.classify(flores[code]).probabilities < 0.5)
    row(f"und or under 0.5, {len(shares)} languages", percent(list(shares.values())))
    row("under half", " ".join(sorted(code for code, share in shares.items() if share < 0.5)))


def scripts(data: Path, model: glotta.Identifier) -> None:
    shares = {}
    for tag, lines in read_set(data, "dakshina").items():
        answers = model.classify([line for line in lines if len(line.split()) >= 4])
        shares[tag] = np.mean([f"{a.label}-{a.script}" == tag for a in answers])
    row(
        "Dakshina",
        percent(list(shares.values())),
        *(f"{t} {percent(s)}" for t, s in shares.items()),
    )
    for name, script in ((FLORES, "Hans"), (f"{FLORES}-variants", "Hant")):
        row(script, percent(np.array(model.classify(read_set(data, name)["zh"]).scripts) == script))


def mixed_texts(texts: Texts, separator: str) -> list[list[tuple[str, str]]]:
    """Texts of two to six stretches of one to three sentences, as (language, stretch)."""
    rng, made = random.Random(0), []
    for _ in range(2000):
        languages = rng.sample(sorted(texts), rng.choice([2, 2, 3]))
        order = (languages * 3)[: rng.randint(2, 6)]
        stretches = (rng.sample(texts[code], rng.randint(1, 3)) for code in order)
        made.append([(c, " ".join(s) + separator) for c, s in zip(order, stretches, strict=True)])
    return made


def spans(data: Path, model: glotta.Identifier) -> None:
    lingua, flores = read_set(data, LINGUA_SETS[2]), read_set(data, FLORES)
    major = {code: flores[code] for code in WIDELY_WRITTEN.split()}
    bare = {code: [line.rstrip(".!?。।") for line in lines] for code, lines in major.items()}
    sets = {"lingua": lingua, "FLORES": flores, "17 large": major, "17 large, no stops": bare}
    for name, texts in sets.items():
        made, right, total = mixed_texts(texts, " "), 0, 0
        found = model.spans(["".join(stretch for _, stretch in text) for text in made])
        for text, answers in zip(made, found, strict=True):
            truth = np.repeat([code for code, _ in text], [len(stretch) for _, stretch in text])
            right += sum((truth[span.start : span.end] == span.label).sum() for span in answers)
            total += len(truth)
        alone = [line for lines in texts.values() for line in lines[:100]]
        whole = percent([len(answers) == 1 for answers in model.spans(alone)])
        row(f"{name}: characters right; sentences left whole", percent(right / total), whole)


def narrowed(data: Path, model: glotta.Identifier) -> None:
    flores = read_set(data, FLORES)
    for code in ("de", "fr", "nl", "pl", "sv", "tr", "id", "pt", "ca", "en", "es"):
        labels = np.array(model.classify(flores[code], labels=["en", "es"]).labels)
        row(f"{code}, among en and es: und", percent(labels == "und"))


def main() -> None:
    parts = {part.__name__: part for part in (junk, missing, scripts, spans, narrowed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="languages")
    parser.add_argument("part", choices=parts, nargs="?")
    arguments = parser.parse_args()
    model = glotta.load(arguments.model)
    for part in [parts[arguments.part]] if arguments.part else parts.values():
        part(arguments.data, model)


if __name__ == "__main__":
    main()
