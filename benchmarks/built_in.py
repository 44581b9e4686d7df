"""The built-in `en-fr`: quality, speed, and damage to real text.

    python benchmarks/built_in.py --data DIR

It reads DIR/wmt14-enfr/newstest2014.{en,fr}.xz, DIR/enfr/ and DIR/multi30k/.
With --split dev it reads the validation sets instead.
It needs sacremoses and ctranslate2.
"""

import random
import re
from collections import Counter
from pathlib import Path
from statistics import mean

from common import captions, lines, median_seconds, news, parse, parser, show
from sacrebleu import corpus_bleu

import glotta

PROGRAMS = {"dev": ["wikipedia-android", "shop-solidus"], "test": ["thunderbird-android"]}
INSERTS = ["{name}", "%s", "https://example.org/a?b=1", "help@example.org", "🙂", "<br/>", "{{0}}"]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=["bleu", "damage", "speed"])
    options.add_argument("--split", default="test", choices=["dev", "test"])
    options.add_argument("--translator", default="en-fr")
    arguments = parse(options)
    data, split, parts = arguments.data, arguments.split, arguments.parts
    sources, references = news(data, split)
    if "bleu" in parts:
        quality(arguments.translator, sources, references, data, split)
    if "damage" in parts:
        damage(glotta.load(arguments.translator), sources)
    if "speed" in parts:
        speed(glotta.load(arguments.translator), sources[::5], data, arguments.work)


def quality(name: str, sources: list[str], references: list[str], data: Path, split: str) -> None:
    from sacremoses import MosesTokenizer

    model, moses = glotta.load(name), MosesTokenizer("fr")
    outputs = model.translate(sources)
    show("News: cased sacreBLEU", corpus_bleu(outputs, [references]).score)
    ours, theirs = ([moses.tokenize(t, return_str=True) for t in s] for s in (outputs, references))
    show("News: tokenised BLEU", corpus_bleu(ours, [theirs], tokenize="none", force=True).score)
    show(
        "Tatoeba: cased sacreBLEU",
        glotta.evaluate(model, data / f"enfr/tatoeba.{split}.tsv.xz").bleu,
    )
    show("Captions: cased sacreBLEU", glotta.evaluate(model, **captions(data, split)).bleu)
    found = glotta.evaluate(model, [data / f"enfr/interface/{p}.tsv.xz" for p in PROGRAMS[split]])
    rows = zip(found.sources, found.references, found.outputs, strict=True)
    labels = [reference == output for source, reference, output in rows if source.isalpha()]
    show(
        f"Interface: chrF, % right of {len(labels)} one-word labels", found.chrf, 100 * mean(labels)
    )
    shouted = model.translate([source.upper() for source in sources[::3]])
    plain, capitals = (
        corpus_bleu(each, [references[::3]], lowercase=True).score
        for each in (outputs[::3], shouted)
    )
    show("A third of the news, uncased BLEU: as written, in capitals", plain, capitals)
    names = [
        name in output
        for source, reference, output in zip(sources, references, outputs, strict=True)
        for name in set(re.findall(r" ([A-Z][a-z]{3,})", source))
        if name in reference and len(model.codec.source.encode([name.lower()])[0]) > 1
    ]
    show(f"Rare names copied, % of {len(names):,}", 100 * sum(names) / len(names))


def speed(model: glotta.Translator, sources: list[str], data: Path, work: Path) -> None:
    from peers.ctranslate import Firefox

    files = (data / f"enfr/{name}.tsv.xz" for name in ("europarl-2009", "teacher"))
    text = [side for path in files for row in lines(path)[::6] for side in row.split("\t")[:2]]
    peer = Firefox(text, work / "firefox")
    theirs, default, greedy, alone = median_seconds(
        lambda: peer.translate(sources),
        lambda: model.translate(sources),
        lambda: model.translate(sources, 1),
        lambda: [*map(model.translate, sources[::4])],
    )
    show("News", "CTranslate2, beam 1", "Default", "Beam 1", "Default, one a call")
    show("Sentences a second", *(len(sources) / s for s in (theirs, default, greedy, 4 * alone)))
    show("Against CTranslate2", 1.0, theirs / default, theirs / greedy, "")


def damage(model: glotta.Translator, sources: list[str]) -> None:
    """The measures here are simpler than the translator's own guards, and share no code."""
    generator = random.Random(1)
    vocabulary = sorted({word for source in sources for word in re.findall("[A-Za-z]{2,}", source)})
    show("Texts, %", "Loops", "Lost numbers", "Lost placeholders", "Empty")
    for name, texts in ("News", sources), ("Single words", generator.sample(vocabulary, 1000)):
        inserts = generator.choices(INSERTS, k=len(texts))
        marked = []
        for text, insert in zip(texts, inserts, strict=True):
            words = text.split()
            words.insert(generator.randint(0, len(words)), insert)
            marked.append(" ".join(words))
        outputs = model.translate(texts)
        counts = (
            sum(map(loops, texts, outputs, strict=True)),
            sum(bool(numbers(a) - numbers(b)) for a, b in zip(texts, outputs, strict=True)),
            sum(out.count(i) != 1 for out, i in zip(model.translate(marked), inserts, strict=True)),
            sum(not output.strip() for output in outputs),
        )
        show(name, *(100 * count / len(texts) for count in counts))


def numbers(text: str) -> Counter[str]:
    return Counter(re.findall(r"\d+(?:[.,]\d+)*", text))


def loops(source: str, output: str) -> bool:
    """Something is said three times running, or a single word's translation twice."""
    given, words = (" ".join(re.findall(r"\w+", text.lower())) + " " for text in (source, output))
    thrice = re.compile(r"\b((?:\w+ ){1,8}?)\1\1")
    doubled = " " not in source and re.fullmatch(r"(.+ )\1", words)
    return bool(doubled or (thrice.search(words) and not thrice.search(given)))


if __name__ == "__main__":
    main()
