"""Properties of the network, and of its exported graphs, for every setting."""

from dataclasses import asdict, replace

import numpy as np
import pytest
import torch

from glotta.models.architecture import Architecture
from glotta.models.file import ModelFile
from glotta.models.runtime.network import OnnxNetwork
from glotta.nn import export
from glotta.nn.batch import Batch
from glotta.nn.ensemble import build
from glotta.nn.network import Network, positions_of
from glotta.search.forced import token_log_probs
from glotta.search.protocol import pad
from glotta.training.cluster import Cluster
from glotta.training.hardware import Hardware, workers_for
from glotta.training.loss import Sampler, cross_entropy
from glotta.training.optim.muon import orthogonalised
from glotta.training.optim.optimizer import Optimizer
from glotta.training.recipe import Recipe
from glotta.training.step import Trainer

BASE = Architecture(30, 0, 32, depth=2, encoder_depth=3, feed_forward=48, attention=True)
SHAPES = {
    "default": BASE,
    "copying": replace(BASE, copies=True),
    "committee": replace(BASE, members=2),
    "mirrored committee": replace(BASE, members=3, mirrored=1),
    "gru": replace(BASE, cell="gru", source_vocabulary=40),
    "rnn": replace(BASE, cell="rnn", encoder_depth=1),
    "fixed vector": replace(BASE, attention=False, bidirectional=False),
    "paper": Architecture(30, 30, 32, 2, 2, bidirectional=False, plain=True),
    "language model": Architecture(30, 0, 32, depth=2),
}


@pytest.fixture(params=SHAPES.values(), ids=SHAPES)
def network(request):
    torch.manual_seed(0)
    return build(request.param).requires_grad_(False)


def random_sequences(lengths, seed):
    generator = np.random.default_rng(seed)
    return [generator.integers(1, 30, length).tolist() for length in lengths]


def start(network, sources):
    if not network.shape.encoder_depth:
        return network.blank_state(len(sources)), []
    tokens, lengths = map(torch.from_numpy, pad(sources))
    return network.encode(tokens, lengths, positions_of(tokens))


def whole(network, sources, targets):
    """Log-probabilities (B, T, V) of every token after each prefix of the targets."""
    inputs = torch.from_numpy(pad([[0, *target[:-1]] for target in targets])[0])
    return network.predict(network.read(inputs, *start(network, sources))[0])


def test_stepping_equals_whole_sequence_scoring(network):
    sources, targets = random_sequences([7, 3], 0), random_sequences([5, 5], 1)
    expected = whole(network, sources, targets)
    state, memory = start(network, sources)
    inputs = torch.tensor([[0, *target[:-1]] for target in targets])
    for index, position in enumerate(positions_of(inputs)):
        hidden, state, _ = network.step(inputs[:, index, None], position, state, memory)
        torch.testing.assert_close(network.predict(hidden)[:, 0], expected[:, index])


def test_padding_changes_nothing(network):
    sources, targets = random_sequences([9, 2, 2, 5], 0), random_sequences([3, 8, 1, 4], 1)
    together = whole(network, sources, targets)
    for row, source, target in zip(together, sources, targets, strict=True):
        torch.testing.assert_close(row[: len(target)], whole(network, [source], [target])[0])


@pytest.mark.parametrize("lengths", [[1], [4, 4], [40, 17, 1, 23, 8]])
def test_the_exported_graphs_match_torch(network, lengths):
    tokens = np.random.default_rng(2).integers(0, 30, (50, 12))
    source = (tokens[::-1].copy(), np.full(50, 12)) if network.shape.encoder_depth else ()
    graphs = export.graphs(network, [Batch(tokens, tokens, 1, *source)])
    settings = {"architecture": asdict(network.shape), "graphs": graphs}
    file = ModelFile("translator", settings, export.packed_weights(network))
    export.restore_weights(network, file)
    sources, targets = random_sequences(lengths, 0), random_sequences(lengths[::-1], 1)
    found = token_log_probs(OnnxNetwork(file, graphs, 32, 30, 30).start(sources), targets)
    for row, log_probs, target in zip(
        whole(network, sources, targets), found, targets, strict=True
    ):
        # What is left is the rounding of activations to eight bits.
        assert log_probs == pytest.approx(row[range(len(target)), target].numpy(), abs=0.1)


def test_the_papers_network_has_384_million_weights():
    with torch.device("meta"):
        network = Network(Architecture(80_000, 160_000, 1000, 4, 4, 0, "lstm", False, False, True))
    assert round(sum(parameter.numel() for parameter in network.parameters()) / 1e6) == 384


def test_a_step_reads_no_value_from_its_device():
    """Tensors on the meta device have no values, so a step that would wait for a GPU fails here."""
    shape, counts = replace(BASE, copies=True), np.ones(30, np.int64)
    recipe, hardware = Recipe(shape, 64, 0.01, sampled_tokens=8), Hardware("meta", torch.float32, 1)
    tokens, lengths = pad(random_sequences([5, 3], 0))
    with workers_for(hardware, 1, many_shapes=False) as workers:
        optimizer = Optimizer(Network(shape), recipe, hardware, workers)
        trainer = Trainer(optimizer, recipe, counts, workers, Cluster())
        assert trainer.step(Batch(tokens, tokens, 1, tokens, lengths), 0.01, 0, 0).is_meta


def test_each_matrix_of_a_stack_is_orthogonalised_on_its_own():
    torch.manual_seed(0)
    stack = torch.randn(3, 8, 40) * torch.tensor([1e-6, 1.0, 0.0]).view(3, 1, 1)
    found = orthogonalised(stack)
    torch.testing.assert_close(found[1], orthogonalised(stack[1:2].mT)[0].T)
    assert torch.linalg.svdvals(found[:2]).numpy() == pytest.approx(1, abs=0.5)
    assert not found[2].any()


def test_the_written_out_gradient_equals_autograds():
    torch.manual_seed(0)
    logits, targets = torch.randn(6, 9, requires_grad=True), torch.tensor([1, 0, 8, 3, 3, 5])
    weights = torch.tensor([1.0, 1, 0, 1, 1, 0])
    losses = torch.nn.functional.cross_entropy(
        logits, targets, label_smoothing=0.1, reduction="none"
    )
    (losses * weights).sum().backward()
    torch.testing.assert_close(cross_entropy(logits, targets, weights, 0.1, 9)[1], logits.grad)


def test_sampled_candidates_estimate_the_whole_vocabulary_without_bias():
    counts, generator = 100_000 // np.arange(1, 3001), np.random.default_rng(0)
    sampler, sizes = Sampler(counts, 200), []
    for _ in range(100):
        targets = generator.choice(3000, 400, p=counts / counts.sum())
        candidates = sampler.draw(targets, generator)
        assert (candidates.tokens[candidates.places[targets]] == targets).all()
        sizes.append(np.exp(candidates.corrections).sum())
    assert np.mean(sizes) == pytest.approx(3000, rel=0.02)
