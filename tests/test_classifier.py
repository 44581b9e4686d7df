import gzip
import json
import multiprocessing
import pickle
import random
import signal
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import glotta
from glotta.evaluation.classification import evaluate_classifier
from glotta.models.classifier import lexicon, vectors
from glotta.models.loading import built_in_names
from glotta.sklearn import TextClassifier
from glotta.training.classifier import examples as classifier_examples
from glotta.training.classifier.run import ClassifierRun

FOUR = [
    ("es", "El tren sale a las ocho de la tarde"),
    ("en", "The shop is shut on Monday"),
    ("es", "Mi vecina vende las flores en el mercado"),
    ("en", "We left the keys with a neighbour"),
]
TOPICS = {
    "delivery": "late parcel courier delivery tracking arrived shipping",
    "price": "price cheap expensive discount cost bargain money",
    "quality": "broken sturdy fabric flimsy durable scratch stitching",
    "support": "agent phone helpful rude waiting chat reply",
}
FILLER = "the was very my a it really and so good bad this"


def examples(count, topics=TOPICS, seed=0):
    """Label-sorted texts, each with two words of its topic among filler."""
    rng, rows = random.Random(seed), []
    for topic in topics:
        for _ in range(count):
            words = rng.choices(TOPICS[topic].split(), k=2) + rng.choices(FILLER.split(), k=5)
            rows.append((topic, " ".join(rng.sample(words, len(words)))))
    return rows


def train(data, **options):
    return glotta.train_classifier(data, quiet=True, **options)


def accuracy(model, topics=TOPICS):
    return evaluate_classifier(model, examples(50, topics, seed=1)).accuracy


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    output = tmp_path_factory.mktemp("classifier") / "topics.glotta"
    train(examples(150), output=output)
    return output


@pytest.fixture(scope="module")
def model(path):
    return glotta.load(path)


@pytest.mark.parametrize("features", ["all", "words", "spelling"])
def test_four_sentences_are_enough(features):
    model = train(FOUR, features=features)
    assert model.classify(["el mercado de las frutas", "the train is late"]).labels == ["es", "en"]


def test_plain_words_ignore_order_and_spelling_but_count():
    model = train(FOUR, features="words")
    assert model.classify("the las") == pytest.approx(model.classify("las the"))
    assert model.classify("venden") == model.classify("zzkq")
    assert model.classify(["the the the las", "the las las las"]).labels == ["en", "es"]


def test_it_learns_and_reads_parts_of_words(model):
    assert accuracy(model) == 100
    assert model.classify("discounted").label == "price"


def test_top_and_probabilities_agree(model):
    row = model.probabilities("late and expensive")
    ranked = model.classify("late and expensive", top=9)
    assert row.sum() == pytest.approx(1)
    assert ranked == sorted(zip(model.labels, row.tolist(), strict=True), key=lambda p: -p[1])
    assert model.classify("late parcel", labels=["price", "support"]).label != "delivery"


def test_explain(model):
    assert model.explain("It was a very RUDE one")[0].word == "RUDE"
    assert model.explain(["", "so cheap"], words=1)[0] == []


def test_sorted_data_on_disk_trains_as_well(monkeypatch):
    monkeypatch.setattr(classifier_examples, "BATCH_CHARACTERS", 10_000)
    model = train(iter(examples(1000)), epochs=1)
    assert model.file.record["examples"] == 4000
    assert accuracy(model) == 100


def test_batches_from_disk_hold_every_example_once_and_mix_labels(monkeypatch):
    monkeypatch.setattr(classifier_examples, "BATCH_CHARACTERS", 5000)
    store = classifier_examples.Examples(np.random.default_rng(0))
    store.read((n // 3000, str(n)) for n in range(6000))
    batches = list(store.batches())
    store.close()
    assert sorted(int(text) for batch in batches for text in batch.texts) == list(range(6000))
    assert len(batches) > 5
    assert all(0.3 < batch.labels.mean() < 0.7 for batch in batches[:-1])


@pytest.mark.parametrize("features", ["all", "words", "spelling"])
def test_hostile_data_gives_finite_probabilities(features):
    data = [("a", "same"), ("b", "same")] * 300 + [("a", "x " * 50_000), ("b", "\u200d")]
    rows = train(data, features=features).probabilities(["same", "x " * 50_000, "new"])
    assert rows.sum(axis=1) == pytest.approx(1)


def test_noisy_labels_give_honest_probabilities():
    rng = random.Random(0)
    noisy = [
        (label if rng.random() < 0.6 else rng.choice(list(TOPICS)), text)
        for label, text in examples(2000)
    ]
    answers = train(noisy).classify([text for _, text in examples(200, seed=1)])
    assert answers.probabilities.mean() == pytest.approx(0.7, abs=0.08)


def test_a_seed_repeats_and_budgets_hold():
    first, again, other = (train(examples(150), steps=900, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.file.arrays["weights"], again.file.arrays["weights"])
    assert not np.array_equal(first.file.arrays["weights"], other.file.arrays["weights"])
    assert first.file.record["steps"] == 900
    assert train(FOUR, epochs=3).file.record["steps"] == 12
    started = time.monotonic()
    train(FOUR, epochs=10**9, time=0.2)
    assert time.monotonic() - started < 2


def test_ctrl_c_saves_a_usable_model(monkeypatch, tmp_path):
    monkeypatch.setattr(ClassifierRun, "advance", lambda *_: signal.raise_signal(signal.SIGINT))
    train(examples(150), epochs=10**9, output=tmp_path / "m.glotta")
    assert accuracy(glotta.load(tmp_path / "m.glotta")) > 95


def test_ctrl_c_never_replaces_a_good_model(monkeypatch, command, tmp_path):
    data, output = tmp_path / "data.txt", tmp_path / "m.glotta"
    data.write_text("".join(f"__label__{label} {text}\n" for label, text in examples(20)))
    train(FOUR, output=output)
    good = output.read_bytes()
    monkeypatch.setattr(ClassifierRun, "advance", lambda *_: signal.raise_signal(signal.SIGINT))
    result = command("train", "classifier", data, "-o", output)
    assert (result.status, output.read_bytes()) == (130, good)
    assert "m.unfinished.glotta. --from" in result.err
    assert set(glotta.load(tmp_path / "m.unfinished.glotta").labels) == set(TOPICS)


@pytest.mark.parametrize("features", ["all", "words"])
def test_new_labels_do_not_erase_old_ones(features):
    old = train(examples(150, ["delivery", "price", "quality"]), features=features)
    model = train(examples(150, ["support"]), start_from=old)
    assert model.labels == tuple(TOPICS)
    assert accuracy(model) > 95


def test_labels_that_differ_in_case_are_one(capsys):
    model = glotta.train_classifier([*FOUR, (" ES", "hasta luego")], valid=[("En", "it is")])
    assert model.labels == ("es", "en")
    assert "are one label" in capsys.readouterr().err
    assert model.file.record["valid_accuracy"] == 100


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (FOUR[:1], {}, "at least two labels"),
        (FOUR, {"features": "letters"}, "must be one of"),
        (FOUR, {"seed": -1}, "seed"),
        (FOUR, {"valid": [("fr", "bonjour")]}, "No label of the validation"),
        (FOUR, {"output": "no/such/folder/m.glotta"}, "Cannot write"),
        ([*FOUR, ("digits", "123")], {"features": "spelling"}, "No letters"),
        ([(f"l{n}", f"the text number {n}") for n in range(10_001)], {}, "more than 10,000 labels"),
    ],
)
def test_training_refuses(data, options, message):
    with pytest.raises(glotta.GlottaError, match=message):
        train(data, **options)


@pytest.mark.parametrize("text", [None, b"bytes", ["fine", 3], "x" * 32_000_001], ids=type)
def test_classify_refuses(model, text):
    with pytest.raises(glotta.DataError):
        model.classify(text)


def packed(values):
    return np.frombuffer(gzip.compress(bytes(values)), np.uint8)


@pytest.mark.parametrize(
    ("features", "name", "damage"),
    [
        ("all", "weights", lambda array: array[1:]),
        ("all", "bias", lambda array: array * np.nan),
        ("all", "idf", lambda array: array * 0),
        ("spelling", "owners", lambda _: np.array([7], np.int32)),
        ("spelling", "words.columns.1", lambda a: packed([9] * len(gzip.decompress(a)))),
        ("spelling", "grams.sizes.0", lambda a: packed([200] * len(gzip.decompress(a)))),
        ("spelling", "grams.weights.0", lambda array: array[::-1]),
    ],
)
def test_an_unsound_file_is_refused(tmp_path, features, name, damage):
    file = train(FOUR, features=features).file
    replace(file, arrays=file.arrays | {name: damage(file.arrays[name])}).write(tmp_path / "m")
    with pytest.raises(glotta.ModelError, match="not a sound classifier"):
        glotta.load(tmp_path / "m")


def test_a_format_1_file_still_answers():
    model = glotta.load(Path(__file__).parent / "fixtures" / "classifier-v1.glotta")
    assert model.classify("Mañana sale el tren") == ("es", pytest.approx(0.9441, abs=1e-3))


def test_pickle_and_fork(path):
    model = glotta.load(path, threads=2)
    texts = [text for _, text in examples(1000)]
    expected = model.classify(texts)
    assert pickle.loads(pickle.dumps(model)).classify(texts) == expected
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(model.classify, [texts]).get(20) == expected


def test_evaluation(model):
    data = [("PRICE", "cheap"), ("price", "courier"), ("delivery", "parcel"), ("\x1b[2J", "cost")]
    scores = evaluate_classifier(model, data)
    assert scores.accuracy == 50
    assert scores.macro_f1 == pytest.approx((50 + 200 / 3 + 0) / 3)
    assert ("price", "delivery", 1) in scores.mistakes()
    assert scores.unknown_labels == ("\x1b[2J",)
    assert "\x1b" not in "".join(scores.table())


def test_commands(command, tmp_path):
    data, output = tmp_path / "data.txt", tmp_path / "m.glotta"
    data.write_text("".join(f"__label__{label} {text}\n" for label, text in examples(20)))
    assert command("train", "classifier", data, "-o", output).status == 0
    scores = json.loads(command("evaluate", "-m", output, data, "--json").lines[0])
    assert (scores["accuracy"], scores["macro_f1"]) == (100, 100)
    assert "Accuracy 100.00" in command("evaluate", "-m", output, data).lines[-1]
    [best] = command("classify", "-m", output, "so cheap").lines
    [line] = command("classify", "-m", output, "--top", 2, "--explain", "so cheap").lines
    assert best.startswith("price\t") and line.startswith(best)
    assert line.split("\t")[4].startswith("cheap:+")


def test_a_missing_final_newline_changes_nothing(command, path):
    first, last = command("classify", "-m", path, stdin="late delivery\nlate delivery").lines
    assert first == last
    assert first.startswith("delivery\t")


def test_one_answer_for_each_line(command, path):
    unseen, empty, price = command("classify", "-m", path, stdin="zzkq\n\ngood price\n").lines
    assert unseen.split("\t")[0] in TOPICS
    assert empty == ""
    assert price.startswith("price\t")


def test_scikit_learn():
    labels, texts = zip(*examples(30), strict=True)
    numbers = np.array([list(TOPICS).index(label) * 5 for label in labels])
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), TextClassifier(epochs=5))
    assert cross_val_score(pipeline, np.array(texts), numbers, cv=3).min() > 0.9
    estimator = TextClassifier().fit(texts[::-1], numbers[::-1])
    assert estimator.predict(["so cheap"]).tolist() == [5]
    assert estimator.predict_proba(["late", ""]).sum(axis=1) == pytest.approx(1)
    with pytest.raises(glotta.DataError, match="one column"):
        estimator.predict(np.zeros((2, 3)))


def test_scikit_learn_refuses_continuous_targets():
    with pytest.raises(ValueError, match="continuous"):
        TextClassifier().fit(["one", "two", "three"], [0.5, 1.25, 2.75])


def test_scikit_learn_weights_settle_a_conflict():
    texts, labels = ["late parcel", "late parcel", "low price"] * 20, [0, 1, 2] * 20
    for weights, expected in (([9, 1, 1], 0), ([1, 9, 1], 1), ([0, 1, 1], 1)):
        estimator = TextClassifier().fit(texts, labels, sample_weight=weights * 20)
        assert estimator.predict(["late parcel"]).tolist() == [expected]
    with pytest.raises(glotta.DataError, match="sample_weight"):
        TextClassifier().fit(texts, labels, sample_weight=[-1] * 60)


def test_rare_labels_of_long_texts_are_found():
    rng = random.Random(0)
    common = [f"w{n}x{n * 7}" for n in range(2000)]

    def story(label):
        own = [f"t{label}y{n}" for n in rng.choices(range(6), k=4)]
        return str(label), " ".join(rng.choices(common, k=120) + own)

    sizes = [300, 200] + [3] * 12
    model = train([story(label) for label, size in enumerate(sizes) for _ in range(size)])
    assert evaluate_classifier(model, [story(n % 14) for n in range(280)]).macro_f1 > 90


FEW = [("1", "my dog is barking"), ("2", "it rains all day"), ("3", "transfer money to savings")]
UNSEEN = ["puppy", "storm forecast", "bank deposit"]


def test_word_vectors_relate_words_that_share_no_letters():
    model = train(FEW)
    assert model.classify(UNSEEN).labels == ["1", "2", "3"]
    assert model.explain("a puppy")[0].word == "puppy"


def test_a_saved_model_needs_no_table(monkeypatch, tmp_path):
    expected = train(FEW, output=tmp_path / "m.glotta").classify(UNSEEN)
    assert vectors.ENGLISH.stat().st_size <= 5_000_000
    monkeypatch.setattr(vectors, "ENGLISH", tmp_path / "gone")
    assert glotta.load(tmp_path / "m.glotta").classify(UNSEEN) == expected
    assert not any("vector" in name or name == "english" for name in built_in_names())


def test_other_languages_carry_no_table():
    model = train([("a", "Mein Hund bellt schon wieder"), ("b", "Heute regnet es draußen stark")])
    assert model.info()["bytes"] < 20_000


def test_the_name_of_a_rare_label_is_an_example():
    model = train([("lost_card", "help me please"), ("OpeningHours", "I have a question")])
    assert model.classify(["my card is gone", "opening times"]).labels == list(model.labels)


def test_the_saved_model_scores_as_training_did():
    rng = random.Random(0)
    valid = [
        (rng.choice([t, "price"]), f"{text}ish zq{n}") for n, (t, text) in enumerate(examples(90))
    ]
    model = train(examples(100, seed=2), valid=valid)
    shares = model.probabilities([text for _, text in valid])
    true = shares[np.arange(len(valid)), [model.labels.index(label) for label, _ in valid]]
    loss = -np.log(0.99 * true + 0.01 / 4).mean()
    assert loss == pytest.approx(model.file.record["valid_loss"], abs=2e-3)


def test_a_format_1_file_trains_further():
    old = Path(__file__).parent / "fixtures" / "classifier-v1.glotta"
    model = train([("de", "Der Zug fährt um acht"), ("de", "Wir sind zu Hause")], start_from=old)
    texts = ["Mañana sale el tren", "the shop is shut", "Der Zug ist zu spät"]
    assert model.classify(texts).labels == ["es", "en", "de"]


def test_a_threshold_gives_an_empty_answer(model, path, command):
    sure, unsure = "late parcel", "late price"
    assert model.classify([sure, unsure], threshold=0.9) == [model.classify(sure), ("", 0)]
    assert model.classify(unsure, threshold=0.9) == ("", 0)
    assert len(model.classify(unsure, top=4, threshold=0.01)) == 2
    lines = command("classify", "-m", path, "--threshold", 0.9, sure, unsure).lines
    assert [line.partition("\t")[0] for line in lines] == ["delivery", ""]
    assert "from 0 to 1" in command("classify", "-m", path, "--threshold", 60, sure).err


def test_coverage_is_what_the_threshold_gives(model):
    data = [("delivery", "late parcel"), ("support", "late price"), ("price", "cheap bargain")]
    scores = evaluate_classifier(model, data)
    for threshold, coverage, _ in scores.coverage:
        answers = model.classify([text for _, text in data], threshold=threshold).labels
        assert coverage == pytest.approx(100 * sum(map(bool, answers)) / 3)
    assert (scores.coverage[0].accuracy, scores.coverage[-1].accuracy) == (scores.accuracy, 100)


@pytest.mark.parametrize("size", [0, 1, 5, 300])
def test_the_lexicon_finds_keys_that_crowd_its_ends(size):
    near = np.arange(size, dtype=np.uint32)
    for keys in (2 * near, ~(2 * near)):
        slots = lexicon.index(lexicon.frozen(keys))
        assert lexicon.numbers_of(slots, lexicon.frozen(keys)).tolist() == near.tolist()
        assert set(lexicon.numbers_of(slots, lexicon.frozen(keys ^ np.uint32(1)))) <= {-1}
