"""The built-in `en-fr` and `en`: quality, speed, damage to real text, and adapting.

    python benchmarks/built_in.py --data DIR

It reads DIR/wmt14-enfr/newstest2014.{en,fr}.xz, DIR/enfr/tatoeba.test.tsv.xz, DIR/multi30k/ and
DIR/dialogue/dailydialog.test.jsonl.xz. With --split dev it reads the validation sets instead.
"""

import random
import re
from collections import Counter
from pathlib import Path

from common import command, lines, median_seconds, parse, parser, show
from sacrebleu import corpus_bleu

import glotta
from glotta.data import read_conversations

INSERTS = ["{name}", "%s", "https://example.org/a?b=1", "help@example.org", "🙂", "<br/>", "{{0}}"]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=["bleu", "damage", "speed", "adapt", "en"])
    options.add_argument("--split", default="test", choices=["dev", "test"])
    options.add_argument("--translator", default="en-fr")
    options.add_argument("--lm", default="en")
    arguments = parse(options)
    data, split, parts = arguments.data, arguments.split, arguments.parts
    news = data / "wmt14-enfr" / ("newstest2014" if split == "test" else "newstest2013")
    sources, references = (lines(news.with_suffix(f".{side}.xz")) for side in ("en", "fr"))
    if "bleu" in parts:
        quality(arguments.translator, sources, references, data / f"enfr/tatoeba.{split}.tsv.xz")
    if "damage" in parts:
        damage(glotta.load(arguments.translator), sources)
    if "speed" in parts:
        model = glotta.load(arguments.translator)
        jobs = (
            lambda: model.translate(sources[:600]),
            lambda: [*map(model.translate, sources[:200])],
        )
        together, alone = median_seconds(*jobs)
        show("News sentences a second: a list, one a call", 600 / together, 200 / alone)
    if "adapt" in parts:
        adapting(arguments.translator, data / "multi30k", split, arguments.work)
    if "en" in parts:
        talks = read_conversations(data / f"dialogue/dailydialog.{split}.jsonl.xz")
        turns = [turn for talk in talks for turn in talk]
        scores = glotta.evaluate(arguments.lm, turns, typed_words=20_000)
        for name, value in scores.summary().items():
            show(name, value)


def quality(name: str, sources: list[str], references: list[str], everyday: Path) -> None:
    from sacremoses import MosesTokenizer

    model, moses = glotta.load(name), MosesTokenizer("fr")
    outputs = model.translate(sources)
    show("News: cased sacreBLEU", corpus_bleu(outputs, [references]).score)
    ours, theirs = ([moses.tokenize(t, return_str=True) for t in s] for s in (outputs, references))
    show("News: tokenised BLEU", corpus_bleu(ours, [theirs], tokenize="none", force=True).score)
    show("Tatoeba: cased sacreBLEU", glotta.evaluate(model, everyday).bleu)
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
        if name in reference and len(model.codec.source.encode([name])[0]) > 1
    ]
    show(f"Rare names copied, % of {len(names):,}", 100 * sum(names) / len(names))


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
            sum(map(loops, texts, outputs)),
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


def adapting(name: str, folder: Path, split: str, work: Path) -> None:
    pairs = zip(lines(folder / "train.en.xz"), lines(folder / "train.fr.xz"), strict=True)
    some, part = work / "captions.tsv", "test2016" if split == "test" else "val"
    some.write_text("".join(f"{a}\t{b}\n" for a, b in random.Random(1).sample([*pairs], 2000)))
    test = {"source": folder / f"{part}.en.xz", "target": folder / f"{part}.fr.xz"}
    show("Captions: as built", glotta.evaluate(name, **test).bleu)
    for label, start in ("adapted", ["--from", name]), ("from scratch", []):
        path = work / "adapted.glotta"
        command("train", "translator", some, "--time", "2m", "-o", path, *start)
        show(f"Captions: {label}", glotta.evaluate(path, **test).bleu)


if __name__ == "__main__":
    main()
