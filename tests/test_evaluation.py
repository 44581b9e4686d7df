"""The scores of `evaluate`, on outputs that the test chooses."""

from types import SimpleNamespace

import pytest

from glotta.evaluation.translation import evaluate_translator


def answering(outputs, source="subword", target="subword"):
    codec = SimpleNamespace(
        source=SimpleNamespace(kind=source), target=SimpleNamespace(kind=target)
    )
    return SimpleNamespace(translate=lambda texts, beam: [outputs[t] for t in texts], codec=codec)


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
