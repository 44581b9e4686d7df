"""Step two of the word vectors: fit a table whose sums point where the teacher's vectors do.

    python recipes/vectors.py --work WORK -o src/glotta/models/builtin/english.vectors

WORK is what vectors_teacher.py wrote. This takes about a minute on one core.
"""

import argparse
import json
import re
from pathlib import Path

import numpy as np
import torch
from torch import nn

from glotta.models.classifier.vectors import WordVectors
from glotta.models.file import ModelFile
from glotta.text.features import split
from glotta.text.folding import folding
from glotta.training.classifier.terms import PAIR, list_terms, read_words

WORDS, PAIRS, WIDTH = 35_000, 12_000, 96
EPOCHS, BATCH, HELD_OUT = 6, 1024, 3000
SHARED_RATE, OWN_RATE = 2e-3, 0.04
DAMPING = 1e-3  # a word of this frequency starts at half length
PAIR_COUNT = 50  # what a pair is taken to have, so that it starts at full length
# Requests and questions are what few examples are most often given for, so they count for more.
SPOKEN, SPOKEN_WEIGHT = re.compile(r"\?|\b(i|me|my|you|please)\b", re.IGNORECASE), 3


class Student(nn.Module):
    """A word's vector is a linear map of the teacher's for that word alone, plus a correction.

    The map and the network that gives lengths are shared, so they also serve the rare words. A pair
    of words has only its correction.
    """

    def __init__(self, alone: np.ndarray, counts: np.ndarray) -> None:
        super().__init__()
        self.alone = torch.tensor(alone)
        self.log_counts = torch.tensor(np.log(counts)[:, None] / 5 - 1)
        self.damping = torch.tensor(DAMPING / (DAMPING + counts / counts.sum()))[:, None]
        self.map = nn.Linear(WIDTH, WIDTH)
        self.length = nn.Sequential(nn.Linear(WIDTH + 1, 32), nn.ReLU(), nn.Linear(32, 1))
        nn.init.eye_(self.map.weight)
        nn.init.zeros_(self.map.bias)
        nn.init.zeros_(self.length[2].weight)

    def forward(self, words: torch.Tensor, corrections: torch.Tensor) -> torch.Tensor:
        alone = self.alone[words]
        length = self.length(torch.cat([alone, self.log_counts[words]], 1)).exp()
        return (self.map(alone) + corrections) * length * self.damping[words]


def fit(
    student: Student, bags: list[np.ndarray], targets: torch.Tensor, weights: torch.Tensor
) -> torch.Tensor:
    corrections = torch.zeros_like(student.alone)
    squares = torch.full((len(corrections), 1), 0.3)
    optimizer = torch.optim.Adam(student.parameters())

    def cosines(batch: np.ndarray) -> tuple[torch.Tensor, ...]:
        found = np.unique(np.concatenate([bags[at] for at in batch]), return_inverse=True)
        words, places = map(torch.tensor, found)
        own = corrections[words].requires_grad_()
        starts = torch.tensor(np.cumsum([0] + [len(bags[at]) for at in batch[:-1]]))
        sums = nn.functional.embedding_bag(places, student(words, own), starts, mode="sum")
        return torch.cosine_similarity(sums, targets[batch]), words, own

    rng, count = np.random.default_rng(0), len(bags) - HELD_OUT
    for epoch in range(EPOCHS):
        for step, batch in enumerate(np.array_split(rng.permutation(count), count // BATCH)):
            scale = min(1, 2 * (1 - (epoch + step * BATCH / count) / EPOCHS))
            optimizer.param_groups[0]["lr"] = SHARED_RATE * scale
            optimizer.zero_grad()
            found, words, own = cosines(batch)
            (-found @ weights[batch]).backward()
            optimizer.step()
            squares[words] += own.grad.square().sum(1, keepdim=True)  # AdaGrad, a sum a word
            corrections[words] -= OWN_RATE * scale * own.grad / squares[words].sqrt()
        print(f"Held-out cosine: {cosines(np.arange(count, len(bags)))[0].mean():.4f}", flush=True)
    return student(torch.arange(len(corrections)), corrections).detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    texts = json.loads((arguments.work / "texts.json").read_text())
    parts = [np.load(path) for path in sorted(arguments.work.glob("embedded-*.npy"))]
    embedded = np.concatenate(parts, dtype=np.float32)
    embedded /= np.linalg.norm(embedded, axis=1, keepdims=True)
    alone, targets = (part - part.mean(0) for part in np.split(embedded, [len(texts["words"])]))
    axes = np.linalg.eigh(targets.T @ targets)[1][:, ::-1][:, :WIDTH]

    spellings, counts = zip(*texts["words"], strict=True)
    words, firsts = split(spellings, folding(letters_only=False))
    places: dict[int, int] = {}
    for place in np.flatnonzero(np.diff(firsts) == 1).tolist():
        places.setdefault(int(words.keys[firsts[place]]), place)
    keys, chosen = (list(column)[:WORDS] for column in (places, places.values()))
    words, firsts = read_words(texts["sentences"])
    terms = list_terms(words.keys, firsts, True)
    pairs, pair_counts = np.unique(terms.keys[terms.words == PAIR], return_counts=True)
    pair_counts[np.isin(pairs, keys)] = 0
    keys += pairs[np.argsort(-pair_counts, kind="stable")[:PAIRS]].tolist()
    numbers = {key: number for number, key in enumerate(keys)}
    found = np.array([numbers.get(key, -1) for key in terms.keys.tolist()])
    bags = [bag[bag >= 0] for bag in np.split(found, terms.bounds[1:-1])]

    student = Student(
        np.pad(alone[chosen] @ axes, ((0, PAIRS), (0, 0))),
        np.pad(np.array(counts, np.float32)[chosen], (0, PAIRS), constant_values=PAIR_COUNT),
    )
    weights = torch.tensor([SPOKEN_WEIGHT if SPOKEN.search(s) else 1.0 for s in texts["sentences"]])
    vectors = fit(student, bags, torch.tensor(targets @ axes), weights / weights.mean()).numpy()
    vectors /= np.median(np.linalg.norm(vectors[:WORDS], axis=1))
    scales = np.abs(vectors).max(axis=1) / 127
    rows = np.rint(vectors / scales[:, None]).astype(np.int8)
    table = WordVectors(np.array(keys, np.uint32), rows, scales)
    record = {"sentences": len(bags) - HELD_OUT, "licence": "CC BY-SA 4.0"}
    ModelFile("word vectors", {}, table.arrays(), record).write(arguments.output)


if __name__ == "__main__":
    main()
