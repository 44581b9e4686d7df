"""Takes the overconfidence out of a trained network's probabilities."""

from collections.abc import Iterable

import torch

from glotta.nn.batch import PADDING, Batch
from glotta.nn.network import Network

_LEAST, _MOST = 0.75, 1.1


@torch.no_grad()
def calibrate(network: Network, batches: Iterable[Batch]) -> None:
    """Scale the last hidden vector to lower the loss on held-out batches, by one Newton step."""
    gradient = curvature = 0.0
    for batch in batches:
        state, memory = network.start(batch)
        real = torch.from_numpy(batch.targets != PADDING)
        hidden = network.read(torch.from_numpy(batch.inputs), state, memory)[0][real]
        logits = hidden @ network.output_weight.T
        weighted = (logits + network.output_bias).softmax(-1).mul_(logits)
        mean = weighted.sum(-1)
        chosen = logits.gather(1, torch.from_numpy(batch.targets)[real][:, None])
        gradient += float(mean.sum() - chosen.sum())
        curvature += float(weighted.mul_(logits).sum() - mean.dot(mean))
    scale = min(max(1 - gradient / max(curvature, 1e-6), _LEAST), _MOST)
    for parameter in network.projection.parameters():
        parameter.mul_(scale)
