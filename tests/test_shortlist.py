"""What makes a large translator fast: marked subwords, a shortlist and int8 cells."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import QUICK
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import sentence_pairs

import glotta
from glotta.nn import export
from glotta.text.marking import marked, unmarked
from glotta.text.tokenizers import MarkedTokenizer, without_controls
from glotta.training.data import shortlist
from glotta.training.tasks import translator as task

SOURCES, TARGETS = map(list, zip(*sentence_pairs(40, seed=9), strict=True))


@pytest.fixture(scope="module")
def model():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(task, "SIZES", range(10_000))
        patch.setattr(shortlist, "_COMMON", 5)
        patch.setattr(export, "_LEAST_INT8_WIDTH", 0)
        return glotta.train_translator(sentence_pairs(1500), tokenizer="marked", steps=200, **QUICK)


def with_arrays(model, arrays):
    return glotta.Translator(replace(model.file, arrays=arrays))


@given(st.text(st.sampled_from("aAéÉßİıǅΣς'’-( 1_\u0301") | st.characters(codec="utf-8")))
@settings(derandomize=True, max_examples=300, deadline=None)
def test_marking_is_reversible(text):
    text = without_controls(text)
    assert unmarked(marked(text)) == text


def test_a_word_has_the_same_subwords_in_any_case_and_place():
    tokenizer = MarkedTokenizer.learn(["cancel l'écran"] * 10, 400)
    (word,), *others = tokenizer.encode(["cancel", "Cancel", "(CANCEL)", "l'cancel"])
    assert all(word in tokens for tokens in others)
    assert [*map(tokenizer.decode, others)] == ["Cancel", "(CANCEL)", "l'cancel"]


def test_a_shortlist_loses_no_answer_and_holds_the_aligned_words(model):
    whole = with_arrays(model, {k: v for k, v in model.file.arrays.items() if "shortlist" not in k})
    assert model.translate(SOURCES) == whole.translate(SOURCES) == TARGETS
    (dog,), (chien,), (loup,) = model.codec.source.encode(["dog", "chien", "loup"])
    listed = model.shortlist.tokens[model.shortlist.bounds[dog] : model.shortlist.bounds[dog + 1]]
    assert chien in listed
    assert loup not in listed


def test_no_answer_depends_on_its_batch(model):
    assert "read_source_int8" in str(model.file.settings["graphs"])
    lines = ["Dog.", "The golden rabbit follows a grey wolf that wakes a red horse " * 2, *SOURCES]
    assert model.alternatives(lines, 3) == model.alternatives(lines, 3, batch_size=1)


def test_int8_cells_agree_with_torch(model):
    assert model.score(SOURCES, TARGETS) == pytest.approx(
        glotta.on_device(model, "cpu").score(SOURCES, TARGETS), abs=0.05
    )


@pytest.mark.parametrize("name", ["common", "bounds", "tokens"])
def test_a_shortlist_that_points_outside_is_refused(model, name):
    array = model.file.arrays[f"shortlist.{name}"]
    with pytest.raises(glotta.ModelError, match="shortlist"):
        with_arrays(model, model.file.arrays | {f"shortlist.{name}": array + np.uint16(30_000)})


def test_a_language_model_reads_marked_output_as_text(model, lm):
    best = glotta.Ensemble([model], lm, lm_weight=0.2).alternatives(SOURCES[0], 1)[0]
    expected = model.score(SOURCES[0], best.text) + 0.2 * lm.score(best.text)
    assert best.log_prob == pytest.approx(expected, abs=0.02)
