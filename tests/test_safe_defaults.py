"""A network's training loses no model, changes no host, and says when its result is poor."""

import inspect
import os
import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import QUICK
from test_training import PAIRS, TWO, at_step, press_ctrl_c  # noqa: F401
from toys import write_table

import glotta
from glotta.nn.layers import FeedForward
from glotta.processes import forked_map
from glotta.training import cluster, hardware
from glotta.training.data.corpus import Corpus
from glotta.training.data.replay import made_up_sources, off_topic
from glotta.training.data.sequences import Sequences


def test_ctrl_c_leaves_a_good_model_as_it_was(tmp_path, at_step, command, translator):  # noqa: F811
    path, data = tmp_path / "m.glotta", write_table(tmp_path / "pairs.tsv", PAIRS)
    translator.save(path)
    before, arguments = path.read_bytes(), ("train", "translator", data, "-o", path, "--steps", 12)
    at_step(8, press_ctrl_c)
    result = command(*arguments)
    assert (result.status, path.read_bytes()) == (130, before)
    assert "m.unfinished.glotta" in result.err
    assert "--resume" in result.err
    assert glotta.load(tmp_path / "m.unfinished.glotta").file.record["steps"] == 8
    result = command(*arguments, "--resume")
    assert (result.status, glotta.load(path).file.record["steps"]) == (0, 12)
    assert "badly undertrained" in result.err
    assert sorted(file.name for file in tmp_path.glob("m.*")) == ["m.glotta"]


def test_resuming_never_replaces_another_runs_model(tmp_path, lm, translator):
    for model in lm, translator:
        model.save(tmp_path / "m.glotta")
        with pytest.raises(glotta.ModelError, match="no checkpoint"):
            glotta.train_translator(TWO, output=tmp_path / "m.glotta", resume=True, **QUICK)
        assert glotta.load(tmp_path / "m.glotta").file.digest == model.file.digest


def test_training_leaves_its_host_as_it_was():
    def settings():
        return dict(os.environ), [*warnings.filters], torch.get_num_threads()

    glotta.train_translator(TWO, steps=1, **QUICK)  # imports may add filters of their own
    before = settings()
    glotta.train_translator(TWO, steps=2, **QUICK)
    assert settings() == before
    assert "LRU_CACHE_CAPACITY" not in os.environ


def test_what_a_graph_cannot_hold_fails_before_the_first_step(monkeypatch, at_step):  # noqa: F811
    at_step(1, lambda _: pytest.fail("It took a step."))
    monkeypatch.setattr(FeedForward, "forward", lambda self, x, dropout: x.add(x, alpha=2))
    with pytest.raises(TypeError, match="keyword arguments of add"):
        glotta.train_translator(TWO, steps=1, **QUICK)


def test_output_that_is_cut_off_says_so(translator):
    short = {"length_limit": {"slope": 1, "slack": 0}}
    model = glotta.Translator(replace(translator.file, settings=translator.file.settings | short))
    model._slope = 0.4
    assert model.alternatives("The black dog sees a cat.", 1)[0].ended == "limit"
    text, _, _ = best = translator.alternatives("The black dog sees a cat.", 1)[0]
    assert (text, best.ended) == ("Le chien noir voit un chat.", "end")


def test_an_ensemble_on_a_device_keeps_all_its_members(translator):
    other = glotta.train_translator(
        PAIRS, start_from=translator, fresh_weights=True, steps=3, **QUICK
    )
    both = glotta.Ensemble([translator, other])
    expected = both.score(*PAIRS[0])
    assert expected < translator.score(*PAIRS[0]) - 1
    assert glotta.on_device(both, "cpu").score(*PAIRS[0]) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize(("cudnn", "dtype"), [(91_002, torch.float32), (91_300, torch.bfloat16)])
def test_bfloat16_on_a_gpu_needs_a_cudnn_with_such_cells(monkeypatch, cudnn, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setattr(torch.backends.cudnn, "version", lambda: cudnn)
    assert hardware.Hardware.choose("auto", None).dtype == dtype


def test_more_processes_than_gpus_get_a_message(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for name in ("WORLD_SIZE", "LOCAL_WORLD_SIZE"):
        monkeypatch.setenv(name, "2")
    with pytest.raises(glotta.OptionError, match="nproc-per-node 1"), cluster.joined("cuda"):
        pass


def test_help_lists_exactly_a_trainers_options(command):
    names = inspect.signature(glotta.train_lm).parameters
    assert {"data", "time", "width"} < names.keys()
    assert not {"preset", "attention", "keywords"} & names.keys()
    assert "width: Units in a layer." in glotta.train_lm.__doc__
    shown = "\n".join(command("train", "lm", "--help").lines)
    assert all(
        f"--{name.replace('_', '-')}" in shown for name in names.keys() - {"data", "start_from"}
    )


def test_weights_set_how_often_each_part_is_read():
    tokens = Sequences(np.zeros(130, np.uint16), np.arange(131))
    corpus = Corpus(tokens, tokens, np.zeros(1), [(100, 0.25), (30, 2)])
    read = Counter(i for e in range(4) for i in corpus.examples(np.arange(len(corpus)), e).tolist())
    assert [read[index] for index in range(130)] == [1] * 100 + [8] * 30


def test_the_heavier_file_decides(tmp_path, command):
    files = [
        write_table(tmp_path / f"{word}.tsv", [(s, t.replace("chat", word)) for s, t in PAIRS])
        for word in ("matou", "minou")
    ]
    train = "train", "translator", *files, "-o", tmp_path / "m.glotta", "--threads", 1, "--seed", 1
    assert "for each data file" in command(*train, "--weights", "1").err
    assert command(*train, "--weights", "0.1,2", "--steps", 120).status == 0
    assert "minou" in glotta.load(tmp_path / "m.glotta").translate("The cat sees a cat.")


def test_forked_workers_keep_the_order():
    assert [*forked_map(lambda n: n * n, range(20), 2)] == [n * n for n in range(20)]


def test_replay_holds_no_rare_word_and_yields_to_the_new_data():
    sources = made_up_sources([source for source, _ in PAIRS] + ["The dog sees Zbigniew."])
    assert len(sources) > 20
    assert "Zbigniew" not in "".join(sources)
    kept = off_topic(sources, ["wolf"])
    assert kept == [source for source in sources if "wolf" not in source] != sources


def test_training_further_forgets_nothing_and_records_every_stage(translator):
    terms = [("kettle", "bouilloire"), ("spoon", "cuillère")]
    model = glotta.train_translator(terms, start_from=translator, **QUICK)
    assert model.translate([source for source, _ in terms + PAIRS[:50]]) == [
        target for _, target in terms + PAIRS[:50]
    ]
    third = glotta.train_translator(TWO, start_from=model, steps=1, **QUICK)
    stages = third.info()["training"]["earlier_stages"]
    assert [stage["examples"] for stage in stages.values()] == [
        translator.file.record["examples"],
        2,
    ]


def test_a_model_that_holds_no_sources_rehearses_on_its_words(translator):
    arrays = {name: a for name, a in translator.file.arrays.items() if "replay" not in name}
    old = glotta.Translator(replace(translator.file, arrays=arrays))
    model = glotta.train_translator([("kettle", "bouilloire")], start_from=old, steps=150, **QUICK)
    assert not old.replay_sources
    assert model.translate([source for source, _ in PAIRS[:50]]) == [t for _, t in PAIRS[:50]]


def test_training_further_teaches_the_network_new_characters(translator):
    pairs = [("The dog is hot.", "Le chien est 熱い."), ("Ω is a cat.", "Ω est un chat.")]
    model = glotta.train_translator(pairs, start_from=translator, **QUICK)
    model.lexicon.clear()
    assert model.translate([source for source, _ in pairs]) == [target for _, target in pairs]
