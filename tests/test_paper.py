"""The system of Sutskever et al., ensembles, fusion and rescoring."""

import pickle

import numpy as np
import pytest
from conftest import QUICK
from toys import sentence_pairs

import glotta
from glotta.models.architecture import Architecture
from glotta.training.budget import Budget
from glotta.training.optim.schedule import Schedule, TrainingState
from glotta.training.recipe import Recipe

DOG, CHIEN = "The black dog sees a cat.", "Le chien noir voit un chat."
WRONG = "Le chat noir voit un chien."


def test_the_preset_is_the_papers_system_and_shows_unknown_words():
    pairs = [(f"the word{number}", f"le mot{number}") for number in range(100)]
    model = glotta.train_translator(
        pairs, preset="sutskever", width=16, depth=2, vocabulary=1, steps=100, **QUICK
    )
    info = model.info()
    assert info["tokenizers"] == {"source": "word", "target": "word"}
    assert info["reverse_source"]
    shape, recipe = info["architecture"], info["training"]["recipe"]
    assert (shape["plain"], shape["attention"], shape["bidirectional"]) == (True, False, False)
    assert (recipe["optimizer"], recipe["learning_rate"]) == ("sgd", 0.7)
    assert model.translate("the word7") == "le ⟨unknown⟩"
    capped = glotta.train_translator(pairs, tokenizer="word", vocabulary=1, steps=30, **QUICK)
    assert "unknown" not in capped.translate("the word7")


@pytest.mark.parametrize(("epochs", "rate"), [(0, 0.7), (4.9, 0.7), (5.1, 0.35), (7.4, 0.7 / 32)])
def test_the_papers_schedule(epochs, rate):
    recipe = Recipe(Architecture(10), 100, 0.7, schedule="halving", default_epochs=7.5)
    schedule = Schedule(Budget(), recipe, TrainingState(epoch_share=epochs), held_out=True)
    assert schedule.learning_rate() == pytest.approx(rate)


@pytest.fixture(scope="module")
def member_path(models, translator_path):
    options = QUICK | {"seed": 2, "start_from": translator_path, "fresh_weights": True}
    glotta.train_translator(sentence_pairs(1500), steps=60, output=models / "second", **options)
    return models / "second"


def test_an_ensemble_averages_its_members(translator, translator_path, member_path, command):
    twins = glotta.Ensemble([translator, translator])
    assert twins.score(DOG, WRONG) == pytest.approx(translator.score(DOG, WRONG), abs=1e-3)
    both = pickle.loads(pickle.dumps(glotta.Ensemble([translator_path, member_path])))
    empty = [np.exp(member.score(DOG, "")) for member in both.members]  # one token: the end mark
    assert empty[0] != pytest.approx(empty[1])
    assert np.exp(both.score(DOG, "")) == pytest.approx(np.mean(empty), rel=1e-3)
    assert command("translate", "-m", translator_path, "-m", member_path, DOG).lines == [CHIEN]


def test_members_must_share_a_vocabulary(translator):
    other = glotta.train_translator([("a b", "c d"), ("b a", "d c")], steps=1, **QUICK)
    with pytest.raises(glotta.ModelError, match="--from"):
        glotta.Ensemble([translator, other])


def test_fusion_adds_the_language_models_score_across_vocabularies(translator, lm):
    assert translator.codec.target.content != lm.tokenizer.content
    fused = glotta.Ensemble([translator], lm, lm_weight=0.5)
    expected = translator.score(DOG, CHIEN) + 0.5 * lm.score(CHIEN)
    best = fused.alternatives([DOG, "The cat hears a grey wolf."], 2)[0][0]
    assert (best.text, best.log_prob) == (CHIEN, pytest.approx(expected, abs=0.01))


def test_the_command_fuses(translator_path, lm_path, command):
    alone = (
        command("translate", "-m", translator_path, "--alternatives", 1, DOG).lines[0].split("\t")
    )
    arguments = "--lm", lm_path, "--alternatives", 1, DOG
    fused = command("translate", "-m", translator_path, *arguments).lines[0].split("\t")
    assert fused[0] == alone[0] == CHIEN
    assert float(fused[1]) < float(alone[1])


def test_rescoring_takes_the_even_average(translator, translator_path, tmp_path, command):
    nbest = [f"1 ||| {WRONG} ||| lm= -1 ||| -2.0", f"1 ||| {CHIEN} ||| lm= -2 ||| -2.5"]
    none, (best, _), last = glotta.rescore(translator, ["", DOG, DOG], nbest)
    assert (none, best.text, last) == ([], CHIEN, [])
    assert best.score == pytest.approx((translator.score(DOG, CHIEN) - 2.5) / 2, abs=1e-4)
    (tmp_path / "sources").write_text(f"\n{DOG}\n")
    arguments = "rescore", "-m", translator_path, "--source", tmp_path / "sources"
    assert command(*arguments, stdin="\n".join(nbest)).lines == ["", CHIEN]
    assert command(*arguments, "--weight", 0, stdin="\n".join(nbest)).lines == ["", WRONG]


@pytest.mark.parametrize("line", ["0 ||| text", "0 ||| text ||| f ||| nan", "5 ||| text ||| ||| 1"])
def test_a_bad_nbest_list_is_refused_by_line(translator, line):
    with pytest.raises(glotta.DataError, match="Line 2"):
        list(glotta.rescore(translator, [DOG], ["0 ||| fine ||| f ||| -1", line]))
