"""A trained translator, through Python and through the command."""

import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import QUICK
from toys import lexicon, run_process, sentence_pairs, write_table

import glotta

SOURCES, TARGETS = map(list, zip(*sentence_pairs(60, seed=9), strict=True))
DOG, CHIEN = "The black dog sees a cat.", "Le chien noir voit un chat."


def test_it_translates_strings_and_lists(translator):
    assert translator.translate(DOG) == CHIEN
    assert translator.translate(SOURCES) == TARGETS
    assert translator.translate(iter(["", DOG, " ", DOG])) == ["", CHIEN, " ", CHIEN]
    assert translator.translate([]) == []


def test_stray_spaces_in_a_sentence_change_nothing(translator):
    assert translator.translate(DOG.replace(" ", "  ")) == CHIEN


def test_what_cannot_be_seen_changes_nothing(translator):
    lines = [DOG.replace(" ", "\xa0"), f"\x1b[31m{DOG}\x1b[0m", DOG.replace("l", "l\xad\u200b")]
    assert translator.alternatives(lines, 2) == [translator.alternatives(DOG, 2)] * 3
    assert translator.translate("\u200b") == ""


def test_answers_do_not_depend_on_batch_size_or_threads(translator_path):
    lines = ["Stop.", "The golden rabbit follows a grey wolf that wakes a red horse " * 3, *SOURCES]
    expected = glotta.load(translator_path, threads=1).alternatives(lines, 5, batch_size=1)
    for size, threads in [(2, 1), (3, 2), (64, 3)]:
        model = glotta.load(translator_path, threads=threads)
        for found, alone in zip(
            model.alternatives(lines, 5, batch_size=size), expected, strict=True
        ):
            assert [h.text for h in found] == [h.text for h in alone]
            assert [h.score for h in found] == pytest.approx([h.score for h in alone], abs=1e-4)


def test_alternatives_are_distinct_ranked_and_agree_with_score(translator):
    found = translator.alternatives(DOG, 3)
    assert found[0].text == CHIEN
    assert len({hypothesis.text for hypothesis in found}) == 3
    assert found[0].score > found[1].score > found[2].score
    assert translator.score(DOG, CHIEN) == pytest.approx(found[0].log_prob, abs=1e-4)
    right, wrong = translator.score([DOG, DOG], [CHIEN, "Le chat voit un chien noir."])
    assert wrong < right - 3


def test_what_the_network_has_never_seen_comes_through(translator):
    assert translator.translate(["详情 🛶", "\x00~"]) == ["详情 🛶", "~"]
    assert "Žofie" in translator.translate("The dog sees a Žofie.")


def test_a_model_can_be_shared_and_pickled(translator):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(translator.translate, SOURCES)) == TARGETS
    first, second = (pickle.loads(pickle.dumps(translator)) for _ in range(2))
    assert first is second
    assert first.translate(DOG) == CHIEN
    assert len(pickle.dumps(glotta.load("languages"))) < 500


def test_the_same_search_drives_the_torch_network(translator):
    through_torch = glotta.on_device(translator, "cpu")
    assert through_torch.translate(SOURCES) == TARGETS
    assert through_torch.score(DOG, CHIEN) == pytest.approx(translator.score(DOG, CHIEN), abs=0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.translate([DOG, None]), "Text 2 is None"),
        (lambda model: model.translate(b"dog"), "not a string"),
        (lambda model: model.translate("caf\udce9"), "UTF-8"),
        (lambda model: model.translate(DOG, beam=0), "beam"),
        (lambda model: model.score("a dog and " * 100_000, CHIEN), "longer than 1,024 tokens"),
        (lambda model: model.score([DOG], [CHIEN, CHIEN]), "1 sources but 2 targets"),
    ],
)
def test_bad_input_gets_a_clear_error(translator, call, message):
    with pytest.raises(glotta.GlottaError, match=message):
        call(translator)


def test_a_lexicon_needs_no_options_and_any_case_works(tmp_path, command):
    path = tmp_path / "g2p.glotta"
    model = glotta.train_translator(lexicon(1500), steps=300, output=path, **QUICK)
    assert model.info()["tokenizers"] == {"source": "char", "target": "word"}
    assert model.translate(["TAXI", "taxi", "Taxi"]) == ["t ɑ k s iː"] * 3
    assert command("translate", "-m", path, stdin="mask\r\ntaxi\r\n").lines == [
        "m ɑ s k",
        "t ɑ k s iː",
    ]


def test_exact_match_counts_a_source_once(translator):
    pairs = [(DOG, "Autre chose."), (DOG, CHIEN), (DOG, "Encore."), (SOURCES[0], "Faux.")]
    scores = glotta.evaluate(translator, pairs)
    assert scores.exact_match == 50
    assert "tok:13a" in scores.bleu_signature


def test_the_command_keeps_lines_aligned(translator_path, command):
    text = f"\ufeff{DOG}\r\n\r\nThe black\u2028dog sees\x85a cat.\r\n{DOG}"
    assert command("translate", "-m", translator_path, stdin=text).lines == [
        CHIEN,
        "",
        CHIEN,
        CHIEN,
    ]


def test_the_command_gives_alternatives_and_json(translator_path, command):
    fields = (
        command("translate", "-m", translator_path, "--alternatives", 2, DOG).lines[0].split("\t")
    )
    assert (len(fields), fields[0]) == (4, CHIEN)
    lines = command("translate", "-m", translator_path, "--json", DOG, "").lines
    assert [json.loads(line)["text"] for line in lines] == [CHIEN, ""]


def test_score_evaluate_and_info_commands(translator, translator_path, command, tmp_path):
    lines = command("score", "-m", translator_path, stdin=f"{DOG}\t{CHIEN}\n\n").lines
    assert lines == [f"{translator.score(DOG, CHIEN):.4f}", ""]
    refused = command("score", "-m", translator_path, stdin=f"{DOG}\t{CHIEN}\n{DOG}\n")
    assert refused.status == 2
    assert "line 2" in refused.err
    data = write_table(tmp_path / "test.tsv", zip(SOURCES, TARGETS, strict=True))
    scores = json.loads(command("evaluate", "-m", translator_path, data, "--json").lines[0])
    assert [scores[name] for name in ("bleu", "chrf", "exact_match")] == pytest.approx(
        [100, 100, 100]
    )
    assert command("info", "-m", translator_path).lines[0].split() == ["kind", "translator"]


def test_output_is_utf8_in_any_locale(translator_path):
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    stdin = b"The golden dog wakes a cat.\n"
    result = run_process("translate", "-m", translator_path, stdin=stdin, env=environment)
    assert result.stdout.decode() == "Le chien doré réveille un chat.\n"


def test_inference_imports_no_torch(translator_path, lm_path):
    program = f"""
import sys, glotta
glotta.load({str(translator_path)!r}).translate("The dog sees a cat.")
glotta.load({str(lm_path)!r}).suggest("Le ")
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"


def test_curly_quotes_score_as_the_straight_ones_that_were_learnt(translator):
    curly = translator.score("The cat’s “dog”", "L’autre “chien”")
    assert curly == translator.score('The cat\'s "dog"', 'L\'autre "chien"')
