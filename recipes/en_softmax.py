"""Gives a trained language model an adaptive softmax, with which it scores far faster.

Only the rows that stand for each tail are learnt. They aim at the probability that the whole output
layer gives that tail.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import glotta
from glotta.models.runtime.weights import pack, unpack

BOUNDS = 1000, 4000  # the ranks at which the tails start
ROWS = 48  # for each tail
STEPS, BATCH, RATE = 4000, 256, 0.01
OFFSET = 3.0  # so that the tails start small


def adaptive_softmax(
    model: glotta.LanguageModel, tokens: NDArray[Any], counts: NDArray[Any]
) -> dict[str, NDArray[Any]]:
    """The arrays to add to the model's file. `tokens` are running text to learn from."""
    tiers = np.searchsorted(BOUNDS, (-counts).argsort(kind="stable").argsort(), "right")
    members = np.eye(len(BOUNDS) + 1, dtype=np.float32)[tiers]
    row, bias = unpack(model.file, "target_table")[0], model.file.arrays["output_bias"][0]
    streams = tokens[: len(tokens) // 64 * 64].reshape(64, -1).tolist()
    read = model.stepper.read(model.stepper.start.repeat(64, axis=0), streams)
    parts = []
    for hidden in (vectors for stretch in read for vectors in stretch.hidden):
        log_probs = model.stepper.log_probs(hidden[:, None])
        shares = np.exp(log_probs) @ members
        # The first token's logit and log-probability give the normaliser, and so the head's logit.
        head = hidden @ row + bias - log_probs[:, 0] + np.log(shares[:, 0])
        parts.append((hidden, head, shares))
    hidden, head, shares = (torch.from_numpy(np.concatenate(p)) for p in zip(*parts, strict=True))

    torch.manual_seed(1)
    centre, spread, level = hidden.mean(0), hidden.std(), head.mean() - OFFSET
    gates = torch.nn.Linear(hidden.shape[1], len(BOUNDS) * ROWS)
    optimizer = torch.optim.AdamW(gates.parameters(), RATE, (0.9, 0.99))
    for step in range(STEPS):
        optimizer.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        rows = torch.randint(len(hidden), (BATCH,))
        tails = gates((hidden[rows] - centre) / spread).view(BATCH, -1, ROWS).logsumexp(2) + level
        logits = torch.cat([head[rows, None], tails], 1)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, shares[rows]).backward()
        optimizer.step()
    weight = gates.weight.detach() / spread
    offsets = gates.bias.detach() - weight @ centre + level
    arrays = {"softmax.tiers": tiers.astype(np.uint8), "softmax.bias": offsets.numpy()}
    return arrays | pack("softmax.gates", weight.numpy())
