"""Damaged, foreign and hostile model files, and the files of every released format."""

import copy
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import glotta

FIXTURES = Path(__file__).with_name("fixtures")


def flipped(content):
    return content[:-100] + bytes([content[-100] ^ 1]) + content[-99:]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (None, "does not exist"),
        (lambda _: b"", "is empty"),
        (lambda content: content[: len(content) // 2], "truncated"),
        (lambda content: content[:100], "truncated"),
        (flipped, "checksum"),
        (lambda _: b"dog\tchien\n", "not a glotta model"),
        (lambda _: safetensors.numpy.save({"x": np.zeros(3)}), "not a glotta model"),
    ],
)
def test_a_bad_file_gets_one_message(translator_path, tmp_path, command, damage, message):
    path = tmp_path / "bad.glotta"
    if damage:
        path.write_bytes(damage(translator_path.read_bytes()))
    result = command("translate", "-m", path, "dog")
    assert (result.status, result.lines, result.err.count("\n")) == (2, [], 1)
    assert message in result.err
    assert "bad.glotta" in result.err


def test_a_model_of_another_kind_names_its_command(lm_path, command):
    result = command("translate", "-m", lm_path, "dog")
    assert result.status == 2
    assert "is a language model" in result.err
    assert "glotta suggest" in result.err


def test_a_newer_format_asks_for_an_upgrade(translator, tmp_path):
    replace(translator.file, version=99).write(tmp_path / "new.glotta")
    with pytest.raises(glotta.ModelError, match="Upgrade"):
        glotta.load(tmp_path / "new.glotta")


@pytest.mark.parametrize("operator", ["Loop", "ConstantOfShape", "__init__", "_node", "named"])
def test_a_graph_may_use_only_our_operators(translator, tmp_path, operator):
    settings = copy.deepcopy(translator.file.settings)
    settings["graphs"]["step"]["nodes"][0][0] = operator
    replace(translator.file, settings=settings).write(tmp_path / "odd.glotta")
    with pytest.raises(glotta.ModelError, match="not a sound translator"):
        glotta.load(tmp_path / "odd.glotta")


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@pytest.mark.parametrize(
    "name", ["translator-v1", "pronouncer-v1", "lm-v1", "chatbot-v1", "translator-v2"]
)
def test_fuzzed_files_are_refused_or_work(tmp_path, name):
    kind = name.partition("-")[0]
    file, generator = glotta.load(FIXTURES / f"{name}.glotta").file, random.Random(0)
    values = [None, -1, 0, 10**12, 1e300, float("nan"), "", "v1", "../x", [], {}, [[]], True]
    refused = 0
    for _ in range(150):
        settings, arrays = copy.deepcopy(file.settings), dict(file.arrays)
        if generator.random() < 0.75:
            graphs = generator.random() < 0.5
            found = list(places(settings["graphs"] if graphs else settings))
            node, key = generator.choice(found if graphs else found[:25] + found[-4:])
            node[key] = generator.choice(values)
        else:
            key = generator.choice(sorted(arrays))
            arrays[key] = generator.choice([arrays[key][1:], arrays[key][:0], arrays[key].T * 2])
        replace(file, settings=settings, arrays=arrays).write(tmp_path / "fuzzed.glotta")
        try:
            model = glotta.load(tmp_path / "fuzzed.glotta")
            answer = {"lm": "generate", "chatbot": "reply"}.get(kind, "translate")
            assert isinstance(getattr(model, answer)("good morning"), str)
        except glotta.ModelError:
            refused += 1
    assert refused > 50


def test_format_1_still_opens():
    assert glotta.load(FIXTURES / "translator-v1.glotta").translate("good morning") == "bonjour"
    assert glotta.load(FIXTURES / "pronouncer-v1.glotta").translate("taxi") == "t ɑ k s iː"
    assert glotta.load(FIXTURES / "lm-v1.glotta").suggest("the kettle is ")[0].word == "hot"
    assert glotta.load(FIXTURES / "chatbot-v1.glotta").reply("Who are you?") == "A small bot."


def test_format_2_still_opens():
    translator, pronouncer, lm, bot = (
        glotta.load(FIXTURES / f"{name}-v2.glotta")
        for name in ("translator", "pronouncer", "lm", "chatbot-conversations")
    )
    assert translator.translate("The black dog sees a cat.") == "Le chien noir voit un chat."
    assert translator.shortlist
    assert translator.replay_sources
    found = [best for (best,) in pronouncer.alternatives(["taxi", "mask"], 1)]
    assert [(h.text, h.ended) for h in found] == [("t ɑ k s iː", "memory"), ("m ɑ s k", "end")]
    assert lm.suggest("the kettle is ")[0].word == "hot"
    assert bot.reply(["Hello.", "Who are you?"]) == "A small bot."


def test_format_1_can_be_trained_further():
    pairs = [("good morning", "bonjour"), ("good night", "bonne nuit")]
    old = FIXTURES / "translator-v1.glotta"
    model = glotta.train_translator(pairs, start_from=old, steps=1, quiet=True)
    assert model.translate("good morning") == "bonjour"
