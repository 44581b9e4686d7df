"""Users' own terms in `en-fr`: a glossary's use and cost, and what adapting gains and forgets.

    python benchmarks/terms.py --data DIR

It reads DIR/wmt14-enfr/, DIR/enfr/ and DIR/multi30k/. With --split dev it reads the validation
sets instead of the test sets. News is every third sentence, and for the glossary every sixth.
"""

import random
import re
from collections import defaultdict
from pathlib import Path
from statistics import mean

from common import captions, command, lines, median_seconds, news, parse, parser, show
from sacrebleu import corpus_bleu

import glotta

# Model-written. Each asks for a word that a general translator does not choose.
TERMS = {
    "dashboard": "cockpit",
    "cart": "cabas",
    "workspace": "atelier",
    "ticket": "requête",
    "email": "mél",
    "checkout": "encaissement",
    "wish list": "liste d'envies",
    "newsletter": "infolettre",
    "spam": "pourriel",
    "podcast": "balado",
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=["glossary", "terms", "captions"])
    options.add_argument("--split", default="test", choices=["dev", "test"])
    options.add_argument("--translator", default="en-fr")
    arguments = parse(options)
    data, split, name = arguments.data, arguments.split, arguments.translator
    general = [*zip(*news(data, split), strict=True)][::3]
    if "glossary" in arguments.parts:
        dictionary = [row.split("\t") for row in lines(data / "enfr/wiktionary.tsv.xz")]
        glossary(glotta.load(name), general[::2], dictionary)

    def report(label: str, path: str | Path) -> None:
        model = glotta.load(path)
        tests = general, data / f"enfr/tatoeba.{split}.tsv.xz"
        scores = [glotta.evaluate(model, test).bleu for test in tests]
        right = sum(map(str.__eq__, model.translate([*TERMS]), TERMS.values(), strict=True))
        used = sum(TERMS[t] in model.translate(f"Please open the {t} now.") for t in TERMS)
        show(label, *scores, glotta.evaluate(model, **captions(data, split)).bleu, right, used)

    def adapted(pairs: list[tuple[str, str]], *budget: str) -> Path:
        table, path = arguments.work / "own.tsv", arguments.work / "adapted.glotta"
        table.write_text("".join(f"{a}\t{b}\n" for a, b in [("source", "target"), *pairs]), "utf-8")
        command("train", "translator", table, "--from", name, "--seed", 1, *budget, "-o", path)
        return path

    if {"terms", "captions"} & {*arguments.parts}:
        show("Model", "News", "Tatoeba", "Captions", "Terms right", "Terms used in a sentence")
        report("As built", name)
    if "terms" in arguments.parts:
        report("After ten terms", adapted([*TERMS.items()]))
    if "captions" in arguments.parts:
        pairs = [*zip(*map(lines, captions(data, "train").values()), strict=True)]
        report(
            "After 2,000 captions", adapted(random.Random(1).sample(pairs, 2000), "--time", "2m")
        )


def glossary(model: glotta.Translator, pairs: list[tuple[str, str]], rows: list[list[str]]) -> None:
    """A term counts as used if the output holds its translation, but for its last letter."""
    senses = defaultdict(list)
    for english, french in rows:
        if english.isalpha() and english.islower() and min(len(english), len(french)) > 4:
            senses[english].append(french)
    sources, references = ([*side] for side in zip(*pairs, strict=True))
    words = [set(re.findall(r"(?<![\w.@/-])\w+(?![\w@/-]|\.\w)", s.lower())) for s in sources]

    def row(label: str, glossaries: list[dict[str, str]], outputs: list[str]) -> None:
        used = [
            french[:-1].lower() in output.lower()
            for terms, output in zip(glossaries, outputs, strict=True)
            for french in terms.values()
        ]
        show(label, len(used), 100 * mean(used), corpus_bleu(outputs, [references]).score)

    # As Dinu et al. 2019: a sentence's terms are the dictionary's entries that its reference uses.
    own = [
        {w: french for w in given for french in senses.get(w, ()) if f" {french}" in reference}
        for given, reference in zip(words, references, strict=True)
    ]
    show("Glossary", "Terms in the text", "Used, %", "BLEU")
    row("None", own, model.translate(sources))
    outputs = [model.translate(s, glossary=terms) for s, terms in zip(sources, own, strict=True)]
    row("The reference's terms", own, outputs)

    generator = random.Random(1)
    drawn = {word: generator.choice(senses[word]) for word in generator.sample([*senses], 10_000)}
    large, met = glotta.Glossary(drawn), [{w: drawn[w] for w in ws if w in drawn} for ws in words]
    row("10,000 entries, any sense", met, model.translate(sources, glossary=large))
    plain, bound = median_seconds(
        lambda: model.translate(sources[::3]), lambda: model.translate(sources[::3], glossary=large)
    )
    show("Their speed, against none", plain / bound)


if __name__ == "__main__":
    main()
