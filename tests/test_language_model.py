import json
import math
import random
from dataclasses import replace

import numpy as np
import pytest
from conftest import QUICK
from toys import ANIMALS, VERBS, sentence_pairs

import glotta
from glotta.models.runtime.weights import pack

LINE = "Le chien noir voit un chat."
DOORS = ["the door is open", "the door is shut", "the window is open"]


@pytest.fixture(scope="module", params=["subword", "word", "char"])
def doors(request):
    return glotta.train_lm(DOORS, tokenizer=request.param, **QUICK)


def test_one_line_is_learnt():
    line = "we walked along the river until dark and then we went home"
    model = glotta.train_lm([line], quiet=True)
    assert model.generate(temperature=0) == line
    assert model.perplexity(line) < 1.2


def test_a_tiny_alphabet_needs_no_option():
    model = glotta.train_lm(["m a p l e", "b i r c h", "c e d a r"], **QUICK)
    assert model.suggest("b i r ")[0].word == "c"


def test_any_tokenizer_suggests_and_completes_whole_words(doors):
    assert [s.word for s in doors.suggest("the ", 2)] == ["door", "window"]
    assert doors.suggest("", 1)[0].word == "the"
    completion = doors.suggest("the door is sh")[0]
    assert completion == ("shut", pytest.approx(1, abs=0.1))


def test_gibberish_never_outscores_real_text(doors):
    real, gibberish = doors.perplexity(["the door is open", "qzx vrrk"])
    assert real < 3
    assert 1000 < gibberish < math.inf
    unknown = [score.unknown for score in doors.word_scores("the qzx")]
    assert unknown == [False, doors.tokenizer.kind != "subword", False]


def test_a_common_unknown_token_does_not_flatter_gibberish():
    lines = [f"the w{number} is open" for number in range(100)] + ["the door is open"] * 3
    model = glotta.train_lm(lines, tokenizer="word", vocabulary=4, steps=100, **QUICK)
    assert model.score("the q is open") < model.score("the door is open")
    assert "unknown" not in model.generate("the", seed=1) + model.suggest("the ")[0].word


def test_a_literal_unk_is_an_ordinary_word():
    model = glotta.train_lm(["the <unk> rose", "the <unk> rose"], tokenizer="word", **QUICK)
    _, unk, _, _ = model.word_scores("the <unk> rose")
    assert not unk.unknown
    assert unk.log_prob > -0.2


def test_probabilities_are_normalised_after_a_sampled_softmax():
    lines = [f"w{number} w{number + 1}" for number in range(2500)]
    model = glotta.train_lm(lines, tokenizer="word", steps=5, **QUICK)
    assert model.file.record["recipe"]["sampled_tokens"]
    assert np.exp(model.stepper.log_probs(model.stepper.start)).sum() == pytest.approx(1, abs=1e-4)


def test_suggestions_span_several_subwords_with_their_true_probabilities(lm):
    assert max(map(len, lm.tokenizer.encode([*VERBS.values()]))) > 2
    found = lm.suggest("Le chien noir ", 4)
    assert {s.word for s in found} == set(VERBS.values())
    for word, probability in found:
        assert probability == pytest.approx(0.25, abs=0.1)
        assert probability == pytest.approx(
            math.exp(lm.word_scores(f"Le chien noir {word}")[3].log_prob), abs=0.02
        )
    assert {s.word for s in lm.suggest("Le chien voit un ch")} == {"chat", "chien", "cheval"}
    assert {s.word for s in lm.suggest(f"{LINE}\nLe ", 5)} == set(ANIMALS.values())


def test_typing_on_reads_only_the_new_words(lm_path, monkeypatch):
    model, text = glotta.load(lm_path), f"{LINE}\n" * 20 + "Le chat "
    model.suggest(text)
    read, sequences = model.stepper.read, []
    monkeypatch.setattr(
        model.stepper, "read", lambda c, s, **own: sequences.append(s) or read(c, s, **own)
    )
    assert model.suggest(text + "voit ") == glotta.load(lm_path).suggest(text + "voit ")
    assert sequences[0] == model.tokenizer.encode(["voit"])


def test_scores_agree_by_word_by_line_and_in_a_batch(lm):
    lines = [target for _, target in sentence_pairs(20, seed=5)] + [""]
    alone = [lm.score(line) for line in lines]
    assert lm.score(lines) == pytest.approx(alone, abs=1e-4)
    by_word = [sum(word.log_prob for word in words) for words in lm.word_scores(lines)]
    assert by_word == pytest.approx(alone, abs=1e-4)


def test_perplexity_counts_words_and_the_end_and_pools_lines(lm):
    assert lm.perplexity("Le chat voit") == pytest.approx(math.exp(-lm.score("Le chat voit") / 4))
    lines = ["Le", "Le chat gris suit un loup blanc."]
    pooled = math.exp(-sum(lm.score(lines)) / 10)
    assert glotta.evaluate(lm, lines).perplexity_by_line == pytest.approx(pooled)


def test_evaluation_carries_context_and_counts_keystrokes():
    lines = ["red fox", "blue jay"] * 60
    scores = glotta.evaluate(glotta.train_lm(lines, steps=100, **QUICK), lines)
    assert scores.perplexity < 1.1 < scores.perplexity_by_line
    assert scores.bits_per_byte == pytest.approx(math.log2(scores.perplexity) * 6 / 17)
    assert (scores.top1_accuracy, scores.top3_accuracy) == (75, 100)
    assert scores.keystrokes_saved == pytest.approx(100 * 13 / 17)


def test_generation_continues_the_prompt_and_repeats_with_a_seed(lm):
    text = lm.generate("Le loup gris", seed=3)
    assert text.split()[:3] == ["Le", "loup", "gris"]
    assert text.split()[3] in VERBS.values()
    assert (
        text == lm.generate("Le loup gris ", seed=3) == "".join(lm.stream("Le loup gris", seed=3))
    )
    assert len({lm.generate(seed=seed) for seed in range(5)}) > 1


def test_the_commands(lm, lm_path, command, tmp_path):
    lines = command("suggest", "-m", lm_path, "--top", 1, stdin="Le chat voit \n\nLe la").lines
    assert [line.split("\t")[0] for line in lines] == ["un", "", "lapin"]
    plain = command("score", "-m", lm_path, LINE).lines
    assert plain == [f"{lm.score(LINE):.4f}\t{lm.perplexity(LINE):.4f}"]
    found = json.loads(command("score", "-m", lm_path, "--json", LINE).lines[0])
    assert [word["word"] for word in found["words"]] == [*LINE.split(), ""]
    generated = command("generate", "-m", lm_path, "--seed", 3, "Le loup").lines
    assert generated == [lm.generate("Le loup", seed=3)]
    (tmp_path / "text.txt").write_text("\n".join(DOORS))
    trained = command("train", "lm", tmp_path / "text.txt", "-o", tmp_path / "m", "--cell", "gru")
    assert trained.status == 0
    scores = command("evaluate", "-m", tmp_path / "m", tmp_path / "text.txt", "--json").lines[0]
    assert json.loads(scores)["perplexity"] < 2


def test_a_list_of_prompts_is_continued_as_each_alone(lm, lm_path, command):
    prompts = ["Le loup", "", "Le chat voit ", "Le"] * 3
    alone = [lm.generate(prompt, seed=2) for prompt in prompts]
    assert glotta.load(lm_path, threads=2).generate(prompts, seed=2) == alone
    lines = command("generate", "-m", lm_path, "--seed", 2, stdin="\n".join(prompts[:3])).lines
    assert lines == [alone[0], "", alone[2]]


@pytest.fixture(scope="module")
def cached():
    """Lines that say one of 40 words again and again, which a few steps cannot learn."""
    generator = random.Random(1)
    lines = [f"w{generator.randrange(40)} and " * 5 for _ in range(400)]
    return glotta.train_lm(lines[:300], valid=lines[300:], tokenizer="word", steps=5, **QUICK)


def test_the_cache_makes_an_earlier_word_likelier_and_keeps_nothing(cached):
    again, new = cached.word_scores(["w7 and w7 and w7", "w8 and w8 and w7"])
    assert again[4].log_prob > new[4].log_prob + 1
    assert cached.suggest("w7 and w7 and w", 1)[0].word == "w7"
    assert cached.word_scores("w8 and w8 and w7")[4].log_prob == pytest.approx(new[4].log_prob)


def with_adaptive_softmax(model):
    size, width = len(model.tokenizer), model.architecture.width
    gates = np.random.default_rng(1).normal(size=(4, width)).astype(np.float32) / width
    arrays = pack("softmax.gates", gates) | {"softmax.bias": np.zeros(4, np.float32)}
    arrays["softmax.tiers"] = (np.arange(size) % 3).astype(np.uint8)
    return glotta.LanguageModel(replace(model.file, arrays=model.file.arrays | arrays))


@pytest.mark.parametrize("change", [lambda model: model, with_adaptive_softmax])
def test_scores_are_normalised_with_the_cache_and_the_adaptive_softmax(cached, change):
    model, size = change(cached), len(cached.tokenizer)
    start = model.tokenizer.encode(["w7 and w7 and w3 and " * 12])[0]
    found = model.scorer(size).read([[*start, token] for token in range(size)])
    assert sum(math.exp(log_probs[-1]) for log_probs in found) == pytest.approx(1, abs=1e-4)


def test_long_and_short_lines_score_alike_alone_and_together(cached):
    lines = ["w1 and " * count for count in (3, 100, 0, 32, 40)]
    assert cached.score(lines) == pytest.approx([*map(cached.score, lines)], abs=1e-3)


def test_rescoring_reads_capitals_and_needs_no_sources(lm, lm_path, command, tmp_path):
    texts = ["LE CHAT UN VOIT LOUP", "LE CHAT VOIT UN LOUP", "le chat voit un loup"]
    nbest = [f"{n} ||| {text} ||| am= -5 ||| -5" for n, text in zip([0, 0, 2], texts, strict=True)]
    (best, _), none, (lower,) = glotta.rescore(lm, nbest)
    assert (best.text, none) == (texts[1], [])
    assert best.log_prob == lower.log_prob
    assert best.log_prob == pytest.approx(lm.score("Le chat voit un loup."), abs=0.1)
    (tmp_path / "nbest").write_text("\n".join(nbest))
    assert command("rescore", "-m", lm_path, tmp_path / "nbest").lines == [texts[1], "", texts[2]]
    refused = command("rescore", "-m", lm_path, "--source", *[tmp_path / "nbest"] * 2)
    assert (refused.status, "leave out --source" in refused.err) == (2, True)
    with pytest.raises(glotta.DataError, match="long gaps"):
        list(glotta.rescore(lm, ["99999999999 ||| a ||| f ||| -1"]))
