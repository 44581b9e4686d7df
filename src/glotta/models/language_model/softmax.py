"""The probability of given tokens, without the whole output layer where the file allows that.

An adaptive softmax (Grave et al. 2017) sorts the vocabulary into a head of common tokens and some
tails. The head's softmax also ranges over a few more rows for each tail, whose probabilities sum to
that tail's. A tail's own softmax is needed only where one of its tokens stands.
"""

from dataclasses import replace

import numpy as np

from glotta.errors import ModelError
from glotta.models.file import ModelFile
from glotta.models.runtime.network import OnnxNetwork, Session
from glotta.models.runtime.weights import packed
from glotta.search.protocol import Floats, Ints

_LOGITS = 400_000  # at once, so that they stay in the processor's cache


def _chosen(session: Session, size: int, hidden: Floats, places: Ints) -> Floats:
    found, rows = np.empty(len(hidden), np.float32), max(32, _LOGITS // size)
    for start in range(0, len(hidden), rows):
        part = slice(start, start + rows)
        log_probs = session(hidden[part])[0]
        found[part] = log_probs[np.arange(len(log_probs)), places[part]]
    return found


class FullSoftmax:
    def __init__(self, network: OnnxNetwork, size: int) -> None:
        self._predict, self._size = network.predict, size

    def log_probs(self, hidden: Floats, tokens: Ints) -> Floats:
        """For each hidden vector (N, W), its token's log-probability."""
        return _chosen(self._predict, self._size, hidden, tokens)


class AdaptiveSoftmax:
    def __init__(self, file: ModelFile, size: int) -> None:
        graph = file.settings["graphs"]["predict"]
        _, weight, bias = graph["nodes"][0][1]
        names = weight, f"{weight}.scale", bias
        layer = *packed(file, weight), file.array(bias, np.float32, size)
        gates = *packed(file, "softmax.gates"), file.array("softmax.bias", np.float32, None)
        self._tiers = file.array("softmax.tiers", np.uint8, size)  # the head is 0
        self._sizes = np.bincount(self._tiers).tolist()
        tails = len(self._sizes) - 1
        shapes = gates[0].shape == (len(gates[2]), layer[0].shape[1]) and len(gates[2]) > 0
        if not (shapes and tails and all(self._sizes) and len(gates[2]) % tails == 0):
            raise ModelError("its adaptive softmax does not fit its vocabulary")
        self._places, self._sessions = np.zeros(size, np.int64), []
        for tier, count in enumerate(self._sizes):
            tokens = self._tiers == tier
            self._places[tokens] = np.arange(count)
            arrays = [array[tokens] for array in layer]
            if not tier:
                arrays = [np.concatenate([arrays[i], gates[i]]) for i in range(3)]
            own = replace(file, arrays=dict(zip(names, arrays, strict=True)))
            self._sessions.append(Session(graph, own))

    def log_probs(self, hidden: Floats, tokens: Ints) -> Floats:
        tiers, places, head = self._tiers[tokens], self._places[tokens], self._sizes[0]
        found, rows = np.empty(len(hidden), np.float32), max(32, _LOGITS // head)
        for start in range(0, len(hidden), rows):
            part = slice(start, start + rows)
            log_probs, own = self._sessions[0](hidden[part])[0], tiers[part]
            chosen = log_probs[np.arange(len(own)), np.where(own, 0, places[part])]
            gates = log_probs[:, head:].reshape(len(own), len(self._sizes) - 1, -1)
            rare = np.flatnonzero(own)
            chosen[rare] = np.log(np.exp(gates[rare, own[rare] - 1], dtype=np.float64).sum(1))
            found[part] = chosen
        for tier in range(1, len(self._sizes)):
            rare = np.flatnonzero(tiers == tier)
            session, size = self._sessions[tier], self._sizes[tier]
            found[rare] += _chosen(session, size, hidden[rare], places[rare])
        return found
