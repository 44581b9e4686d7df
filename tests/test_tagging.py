import json
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_classifier import FILLER, TOPICS, train

import glotta
from glotta.sklearn import TextClassifier
from glotta.text.labels import guess_separator, split_label


def tagged(count, sizes=(1, 1, 2), topics=TOPICS, seed=0):
    rng, rows = random.Random(seed), []
    for _ in range(count):
        own = rng.sample(list(topics), rng.choice(sizes))
        words = [word for topic in own for word in rng.choices(TOPICS[topic].split(), k=2)]
        words += rng.choices(FILLER.split(), k=5)
        rows.append((own, " ".join(rng.sample(words, len(words)))))
    return rows


def labels_of(tags):
    return {tag.label for tag in tags}


BOTH = "the late parcel was so expensive, bad price"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    output = tmp_path_factory.mktemp("tags") / "tags.glotta"
    train(tagged(600, (0, 1, 1, 2)), output=output)
    return output


def test_every_label_that_holds_is_given(path):
    model = glotta.load(path)
    both, none, empty = model.tags([BOTH, "it was very good and so really bad", ""])
    assert (labels_of(both), none, empty) == ({"delivery", "price"}, [], [])
    assert both == model.tags(BOTH) == model.classify(BOTH, top=2)
    assert both[0].probability >= both[1].probability > 0.8
    assert model.tags(BOTH, labels=["price", "support"]) == [t for t in both if t.label == "price"]
    assert len(model.tags(BOTH, threshold=0)) == 4


@pytest.mark.parametrize(
    ("name", "line", "options"),
    [
        ("a.txt", lambda own, text: "".join(f"__label__{x} " for x in own) + text, ()),
        ("a.jsonl", lambda own, text: json.dumps({"labels": own, "text": text}), ()),
        ("a.tsv", lambda own, text: f"{' / '.join(own)}\t{text}", ("--label-separator", "/")),
        ("a.tsv", lambda own, text: f"{','.join(own)}\t{text}", ()),
        ("a.tsv", lambda own, text: f"{own}\t{text}", ()),
    ],
)
def test_each_way_of_writing_several_labels(command, tmp_path, name, line, options):
    data, output = tmp_path / name, tmp_path / "m.glotta"
    data.write_text("".join(f"{line(*row)}\n" for row in tagged(100)))
    assert command("train", "classifier", data, "-o", output, *options).status == 0
    assert set(glotta.load(output).labels) == set(TOPICS)
    assert json.loads(command("evaluate", "-m", output, data, "--json").lines[0])["micro_f1"] > 95
    [answer] = command("classify", "-m", output, BOTH).lines
    assert set(answer.split("\t")[::2]) == {"delivery", "price"}


@pytest.mark.parametrize(
    "cells",
    [
        ["Paris, France", "Lyon, France", "Rome"],
        ["1", "1,5", "2", "2,5", "5"],
        ["[0, 9]", "[9, 18]"],
    ],
)
def test_a_comma_in_a_label_is_no_separator(cells):
    assert guess_separator(cells) is None


def test_an_empty_separator_keeps_labels_whole():
    model = train([("a", "one"), ("b", "two"), ("a,b", "three")], label_separator="")
    assert model.labels == ("a", "b", "a,b")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("[]'\",1a \\(\0{-"), st.sampled_from([None, "", ",", "[]"]))
def test_any_cell_splits_into_labels(cell, separator):
    for written in (cell, f"['{cell}']"):
        assert all(part == part.strip() != "" for part in split_label(written, separator))


def test_the_command_in_json_and_in_a_table(command, path, tmp_path):
    found, empty = map(json.loads, command("classify", "-m", path, "--json", BOTH, "").lines)
    assert {tag["label"] for tag in found["tags"]} == {"delivery", "price"}
    assert empty["tags"] == []
    (tmp_path / "in.jsonl").write_text(json.dumps({"text": BOTH}))
    command("classify", "-m", path, "-i", tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl")
    row = json.loads((tmp_path / "out.jsonl").read_text())
    assert row["prediction"] == [tag["label"] for tag in found["tags"]]


def test_the_scores_are_fasttexts(path, tmp_path):
    data = [(["delivery", "price"], BOTH), (["support", "other"], "rude agent"), ([], "cheap cost")]
    scores = glotta.evaluate(path, data, report=tmp_path / "report.html")
    assert (scores.precision_at[1], scores.recall_at[1]) == (pytest.approx(200 / 3), 50)
    assert (scores.precision_at[3], scores.recall_at[3]) == (pytest.approx(100 / 3), 75)
    assert (scores.micro_f1, scores.macro_f1) == (75, pytest.approx((200 + 200 / 3) / 4))
    assert scores.unknown_labels == ("other",)


def test_a_model_of_one_label_is_right_if_it_gives_any_of_several():
    model = train([(own[0], text) for own, text in tagged(100, (1,))])
    assert len(model.tags(BOTH)) == 1
    assert glotta.evaluate(model, [("delivery,price", BOTH)]).precision_at[1] == 100


def test_a_new_tag_joins_the_old():
    old = train(tagged(500, topics=["delivery", "price", "quality"]))
    model = train(tagged(100, (1,), ["support"]), start_from=old)
    assert glotta.evaluate(model, tagged(200, seed=1)).macro_f1 > 85
    assert labels_of(model.tags(BOTH)) == {"delivery", "price"}


def test_scikit_learn_takes_lists_and_matrices():
    labels, texts = zip(*tagged(200), strict=True)
    estimator = TextClassifier().fit(texts, labels)
    assert estimator.classes_[estimator.predict([BOTH])[0] == 1].tolist() == ["delivery", "price"]
    matrix = np.array([[topic in own for topic in TOPICS] for own in labels], int)
    estimator = TextClassifier().fit(texts, matrix)
    assert estimator.score(texts, matrix) > 0.95
    assert estimator.predict_proba([BOTH]).sum() > 1.5
