"""Models of several networks, of which some read from right to left."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import QUICK
from toys import lexicon

import glotta
from glotta.models.architecture import Architecture
from glotta.nn.batch import PADDING, Batch
from glotta.nn.ensemble import build
from glotta.search.protocol import pad
from glotta.search.right_to_left import reversed_all
from glotta.training.cluster import Cluster
from glotta.training.hardware import Hardware, workers_for
from glotta.training.optim.optimizer import Optimizer
from glotta.training.optim.schedule import Schedule
from glotta.training.recipe import DropoutRates, Recipe
from glotta.training.step import Trainer

WORDS, UNSEEN = lexicon(1000), lexicon(100, seed=3)
SOURCES, TARGETS = [[5, 6, 7, 0], [8, 0], [0], [3, 4, 0]], [[2, 3, 0], [4, 5, 6, 0], [7, 0], [0]]


def batch_of(sources, targets):
    padded, lengths = pad(targets)
    inputs = np.roll(padded, 1, axis=1)
    padded[np.arange(padded.shape[1]) >= lengths[:, None]] = PADDING
    return Batch(inputs, padded, 1, *pad(sources))


@pytest.fixture(scope="module")
def pronouncer():
    return glotta.train_translator(WORDS, steps=250, **QUICK)


def one_way(model, graphs):
    return glotta.Translator(replace(model.file, settings=model.file.settings | {"graphs": graphs}))


def test_training_and_search_mirror_alike():
    assert reversed_all(SOURCES) == [[7, 6, 5, 0], [8, 0], [0], [4, 3, 0]]
    found = batch_of(SOURCES, TARGETS).right_to_left()
    expected = batch_of(reversed_all(SOURCES), reversed_all(TARGETS))
    for part in ("sources", "inputs", "targets"):
        np.testing.assert_array_equal(getattr(found, part), getattr(expected, part))


def test_each_direction_has_learnt_and_a_score_is_their_mean(pronouncer):
    graphs = dict(pronouncer.file.settings["graphs"])
    backward, forward = one_way(pronouncer, graphs.pop("mirror")), one_way(pronouncer, graphs)
    assert forward.translate("taxi") == "t ɑ k s iː"
    assert backward.translate("ixat") == "iː s k ɑ t"
    scores = forward.score("taxi", "t ɑ k s"), backward.score("ixat", "s k ɑ t")
    assert scores[0] != pytest.approx(scores[1], abs=0.01)
    assert pronouncer.score("taxi", "t ɑ k s") == pytest.approx(np.mean(scores), abs=1e-4)


def test_the_search_ranks_by_both_directions(pronouncer):
    words = [word for word, _ in UNSEEN]
    found = pronouncer.alternatives(words, 5)
    assert pronouncer.translate(words, batch_size=7) == [each[0].text for each in found]
    new = [pair for pair in zip(words, found, strict=True) if pair[0] not in pronouncer.lexicon]
    for word, hypotheses in new[:20]:
        texts, log_probs, scores = zip(*hypotheses, strict=True)
        assert log_probs == pytest.approx(pronouncer.score(word, texts), abs=1e-3)
        assert list(scores) == sorted(scores, reverse=True)
    assert glotta.evaluate(pronouncer, UNSEEN).exact_match > 95


@pytest.mark.parametrize(
    "made",
    [
        lambda model: glotta.on_device(model, "cpu"),
        lambda model: glotta.Ensemble([model, model]),
        lambda model: pickle.loads(pickle.dumps(model)),
        lambda model: glotta.on_device(glotta.Ensemble([glotta.Ensemble([model]), model]), "cpu"),
    ],
    ids=["device", "ensemble", "pickle", "nested on a device"],
)
def test_the_mirror_comes_along(pronouncer, made):
    found, expected = (model.alternatives("taxi", 2) for model in (made(pronouncer), pronouncer))
    assert found[0].text == "t ɑ k s iː"
    assert [h.log_prob for h in found] == pytest.approx([h.log_prob for h in expected], abs=0.1)


def test_a_language_model_keeps_its_weight(pronouncer):
    lm = glotta.train_lm([sounds for _, sounds in WORDS], steps=30, **QUICK)
    best = glotta.Ensemble([pronouncer], lm, lm_weight=0.2).alternatives("taxi", 1)[0]
    expected = pronouncer.score("taxi", best.text) + 0.2 * lm.score(best.text)
    assert best.log_prob == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("threads", [2, 3, 4])
def test_a_step_is_the_same_however_members_and_rows_are_shared_out(threads):
    shape = Architecture(9, 9, 16, 1, 1, 16, attention=True, members=2, mirrored=1)
    recipe, network = (
        Recipe(shape, 64, 0.01, dropout=DropoutRates(0.2), guided_attention=0.1),
        build(shape),
    )

    def stepped(count):
        hardware = Hardware("cpu", torch.float32, count)
        with workers_for(hardware, count, many_shapes=False) as workers:
            optimizer = Optimizer(network, recipe, hardware, workers)
            trainer = Trainer(optimizer, recipe, np.ones(9, np.int64), workers, Cluster())
            losses = [trainer.step(batch_of(SOURCES, TARGETS), 0.01, 0, step) for step in (0, 1)]
            return losses, optimizer.moments

    torch.testing.assert_close(stepped(threads), stepped(1), atol=1e-4, rtol=1e-3)


def test_time_that_two_networks_cannot_use_goes_to_more_of_them(monkeypatch):
    monkeypatch.setattr(Schedule, "done", lambda self: min(1, self._state.steps / 120))
    model = glotta.train_translator(WORDS, time="5m", **QUICK)
    shape = model.info()["architecture"]
    assert (shape["members"], shape["mirrored"]) == (4, 2)
    assert glotta.evaluate(model, UNSEEN).exact_match > 80
    further = glotta.train_translator([("QAT", "k w ɑ t"), *WORDS], start_from=model, **QUICK)
    assert further.translate("taxi") == "t ɑ k s iː"


def test_a_small_lexicon_without_a_budget_is_not_stopped_by_its_first_plateau():
    model = glotta.train_translator(WORDS[:400], **QUICK)
    assert 25 < model.file.record["epochs"] < 300
