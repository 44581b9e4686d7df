"""Step one of the word vectors: choose words and sentences, and have the teacher embed them.

    pip install ctranslate2 transformers torch
    python recipes/vectors_teacher.py --data DIR --work WORK

DIR is described in docs/models/vectors.md. A run that is stopped goes on where it was.
"""

import argparse
import json
import lzma
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import ctranslate2
import numpy as np
from transformers import AutoTokenizer

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
WORD = re.compile(r"[^\W_]+|\S")
WORDS = 40_000
SENTENCES, MOST_FROM_A_SOURCE, LONGEST = 240_000, 25_000, 20
LEFT_OUT = "customer-service"  # its sentences are a public benchmark of intents
PART = 10_000


def read_sources(data: Path) -> dict[str, list[str]]:
    def lines(path: Path) -> list[str]:
        return lzma.decompress(path.read_bytes()).decode().rstrip("\n").split("\n")

    sources = defaultdict(list)
    for path in sorted(data.glob("english/*.txt.xz")):
        sources[path.name.removesuffix(".txt.xz")] += lines(path)
    for line in lines(data / "enfr/teacher.tsv.xz"):
        english, _, source = line.split("\t")
        sources[source].append(english)
    for line in lines(data / "enfr/tatoeba.train.tsv.xz"):
        sources["tatoeba"].append(line.partition("\t")[0])
    for line in lines(data / "dialogue/selfdialogue.train.jsonl.xz"):
        sources["selfdialogue"] += json.loads(line)["turns"]
    del sources[LEFT_OUT]
    return sources


def choose(data: Path, known: set[str]) -> dict[str, list]:
    """Words by frequency, the teacher's own first, and short sentences from every source."""
    rng, counts, sentences = random.Random(0), Counter(), []
    for texts in read_sources(data).values():
        short = []
        for text in dict.fromkeys(texts):
            words = WORD.findall(text.lower())
            counts.update(words)
            if 3 <= len(words) <= LONGEST:
                short.append(text)
        sentences += rng.sample(short, min(len(short), MOST_FROM_A_SOURCE))
    counts.update({word: 20 for word in known if word.isascii() and word.isalpha()})
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    ranked = [(word, count) for word, count in ranked if word.isascii() or count > 100][:WORDS]
    return {"words": ranked, "sentences": rng.sample(sentences, min(len(sentences), SENTENCES))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    arguments = parser.parse_args()
    work, tokenizer = arguments.work, AutoTokenizer.from_pretrained(TEACHER)
    work.mkdir(parents=True, exist_ok=True)
    if not (work / "teacher").exists():
        converter = ctranslate2.converters.TransformersConverter(TEACHER)
        converter.convert(str(work / "teacher"), quantization="int8")
    if not (work / "texts.json").exists():
        (work / "texts.json").write_text(json.dumps(choose(arguments.data, set(tokenizer.vocab))))
    chosen = json.loads((work / "texts.json").read_text())
    texts = [word for word, _ in chosen["words"]] + chosen["sentences"]
    encoder = ctranslate2.Encoder(str(work / "teacher"), compute_type="int8", intra_threads=1)
    for start in range(0, len(texts), PART):
        if (path := work / f"embedded-{start:07}.npy").exists():
            continue
        tokens = tokenizer(texts[start : start + PART])["input_ids"]
        lengths = np.array([len(each) for each in tokens])
        vectors = np.zeros((len(tokens), 384), np.float16)
        for length in np.unique(lengths):  # batches of one length need no mask
            same = np.flatnonzero(lengths == length)
            for batch in np.array_split(same, len(same) * length // 512 + 1):
                states = encoder.forward_batch([tokens[at] for at in batch]).last_hidden_state
                vectors[batch] = np.array(states).mean(axis=1)
        np.save(path, vectors)
        print(f"{start + len(tokens):,} of {len(texts):,}", flush=True)


if __name__ == "__main__":
    main()
