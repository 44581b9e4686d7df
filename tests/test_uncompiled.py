"""Small jobs run the kernels' own source. They need no compiler, and give the compiled answers."""

import math
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import glotta
from glotta.kernels import Kernel
from glotta.models.classifier import lexicon
from glotta.models.classifier.postings import PackedTable, Postings
from glotta.models.file import ModelFile

FIXTURES = Path(__file__).with_name("fixtures")
TEXTS = [
    "",
    "?!",
    "casa",
    "El tren sale a las ocho de la tarde",
    "Donaudampfschifffahrtsgesellschaftskapitänswitwenrente ist ﬁx",
    "<p class='a>b'>Мы&nbsp;до\u0301ма</p> www.example.org/x [b]a@b.com[/b] \x1b[1m3f9a1c",
    "sooooo gooood aaaa #one #two İyi \ud800",
    "We left the keys with a neighbour. Nous avons laissé les clés chez une voisine.",
    "明天的火车八点出发 오늘 날씨 สวัสดีครับ",
    "xqzt vbnk wrrp jjkd qqpl",
    "my dog is barking, it rains " * 30,
]


@pytest.fixture
def both_ways(monkeypatch):
    """Checks that a job gives the same with a model whose kernels are never compiled."""

    def check(model, job):
        expected = job(glotta.load(model))
        with monkeypatch.context() as patch:
            patch.setattr(Kernel, "allowance", math.inf)
            found = job(glotta.load(model))
            assert Kernel.allowance == math.inf
        near = [pytest.approx(x, abs=2e-5) if isinstance(x, float) else x for x in flat(expected)]
        assert flat(found) == near

    return check


def flat(value):
    if isinstance(value, str | int | float):
        return [value]
    return [item for part in value for item in flat(part)]


@pytest.mark.parametrize("model", ["languages", FIXTURES / "identifier-blocks-v2.glotta"])
def test_identifiers_agree(both_ways, model):
    both_ways(
        model,
        lambda model: (
            model.classify(TEXTS, top=2),
            [model.classify(text, labels="es,en") for text in TEXTS[:5]],
            model.spans(TEXTS[:9]),
            model.explain(TEXTS[3]),
        ),
    )


@pytest.mark.parametrize("name", ["classifier-v1", "classifier-v2", "tags-v2"])
def test_classifiers_agree(both_ways, name):
    path = FIXTURES / f"{name}.glotta"
    both_ways(path, lambda model: (model.classify(TEXTS), model.probabilities(TEXTS).tolist()))
    if name != "classifier-v1":
        both_ways(path, lambda model: [sorted(model.explain(TEXTS[-1], words=99))])


@pytest.mark.parametrize("model", ["en-fr", FIXTURES / "translator-v2.glotta"])
def test_translators_agree(both_ways, model):
    both_ways(model, lambda model: model.translate(["Good morning.", "The dog sees a red cat."]))


@pytest.mark.parametrize(
    "arguments",
    [
        ["identify", "--json"],
        ["classify", "-m", FIXTURES / "classifier-v2.glotta"],
        ["translate", "-m", "en-fr"],
        ["suggest", "-m", "en"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_command_on_one_line_needs_no_compiler(arguments):
    program = "import sys; sys.modules['numba'] = None; from glotta.cli.app import main; main()"
    command = [sys.executable, "-c", program, *arguments, "The train leaves at eight"]
    assert subprocess.check_output(command).strip()


def test_a_file_with_blocks_still_answers():
    model = glotta.load(FIXTURES / "identifier-blocks-v2.glotta")
    assert model.classify(["good morning, my friend", "xqzjk wvvkq zzqxj"]).labels == ["en", "und"]


def test_every_row_is_found_through_the_blocks(monkeypatch):
    monkeypatch.setattr("glotta.models.classifier.postings._BLOCK", 3)
    keys = [0, 2**32 - 1, *random.Random(0).sample(range(2**32), 18)]
    rows = {key: [*range(size + 1)] for size, key in enumerate(keys)}
    table = np.array([(key, column, column - 5) for key in rows for column in rows[key]])
    file = ModelFile(
        "classifier",
        {},
        Postings(table[:, 0], table[:, 1].astype(np.uint16), table[:, 2]).pack("words"),
    )
    packed = PackedTable(file, "words", 20)
    for key, columns in rows.items():
        assert packed._row(key)[2].tolist() == columns
        assert packed._row(key ^ 1) is None
    assert len(Postings.unpack(file, "words").keys) == len(table)


def test_an_index_finds_the_first_place_of_keys_that_crowd_its_end():
    keys = np.array([2**32 - 1 - n % 9 for n in range(12)] + [0, 1], np.uint32)
    wanted = np.append(keys, np.uint32(77))
    expected = [*range(9), 0, 1, 2, 12, 13, lexicon.UNKNOWN]
    assert lexicon.numbers_of(lexicon.index(keys), wanted).tolist() == expected
    assert lexicon.places_in(keys, wanted).tolist() == expected
