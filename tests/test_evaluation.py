"""The scores of `evaluate`, on outputs that the test chooses."""

from types import SimpleNamespace

import pytest

from glotta import Hypothesis
from glotta.evaluation.translation import evaluate_translator


def answering(outputs, source="subword", target="subword"):
    codec = SimpleNamespace(
        source=SimpleNamespace(kind=source), target=SimpleNamespace(kind=target)
    )
    return SimpleNamespace(
        alternatives=lambda texts, count, beam: [[Hypothesis(outputs[t], 0, 0)] for t in texts],
        can_read=bool,
        codec=codec,
    )


@pytest.mark.parametrize(
    ("reference", "tokenizer"),
    [
        ("博物馆星期一不开门。", "zh"),
        ("博物館は月曜日に閉まっています。", "ja-mecab|char"),
        ("พิพิธภัณฑ์ปิดวันจันทร์", "char"),
        ("Le musée est fermé le lundi.", "13a"),
    ],
)
def test_a_perfect_output_has_bleu_100_in_any_script(reference, tokenizer):
    scores = evaluate_translator(answering({"a": reference}), [("a", reference)])
    assert scores.bleu == pytest.approx(100)
    assert any(f"tok:{name}" in scores.bleu_signature for name in tokenizer.split("|"))


def test_a_lexicon_leads_with_word_and_phoneme_error():
    lexicon = [("read", "R IY D"), ("read", "R EH D"), ("barn", "B AA R N"), ("ox", "AA K S")]
    model = answering({"read": "R EH D", "barn": "B AE N", "ox": "AA K S"}, "char", "word")
    first, second, *_ = evaluate_translator(model, lexicon).summary().items()
    assert (first, second) == (("word_error", pytest.approx(100 / 3)), ("phoneme_error", 20))
    forms = evaluate_translator(answering({"go": "goed"}, "char", "char"), [("go", "gone")])
    assert (forms.character_error, forms.phoneme_error) == (50, None)
    assert "word_error" not in evaluate_translator(answering({"a": "b"}), [("a", "b")]).summary()
