import csv
import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import glotta

FIXTURES = Path(__file__).with_name("fixtures")
HOURS = "Monday to Friday:  8 to 18\n\n  Saturday: 9 to 13"
BAKERY = [
    ("When are you open?", HOURS),
    ("Is the cake gluten free?", "Yes it is completely safe for you."),
    ("Do you deliver?", "Within five miles, for orders over £20."),
    ("Where is the shop?", "At 3 Mill Lane, behind the station."),
    ("Can I pay by card?", "We take all major cards."),
    ("How do I cancel my order?", "Ring us a day ahead."),
    ("Do you make wedding cakes?", "Yes, with six weeks' notice."),
    ("Is there parking?", "There are four spaces in the yard."),
    ("Do you have vegan options?", "The fruit loaf and the flapjacks."),
    ("How long does the bread keep?", "Three days in a paper bag."),
    ("Are you hiring?", "Send a letter to the manager."),
    ("Can I bring my dog?", "Only on the terrace."),
]
ANSWERS = dict(BAKERY)
SORRY = "Sorry, I don't know the answer to that."


def teach(data, **options):
    return glotta.train_chatbot(data, quiet=True, **options)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bakery")
    with (folder / "faq.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("question", "answer"), *BAKERY])
    teach(folder / "faq.csv", output=folder / "bot.glotta")
    return folder / "bot.glotta"


@pytest.fixture(scope="module")
def bot(path):
    return glotta.Chatbot.load(path)


def test_answers_are_exactly_as_taught(bot):
    assert bot.reply([[question] for question in ANSWERS]) == list(ANSWERS.values())
    assert bot.match("WHEN ARE YOU OPEN") == (HOURS, "When are you open?", 1)
    assert pickle.loads(pickle.dumps(bot)).reply(["Hi", "Hello", "When are you open?"]) == HOURS
    assert (bot.reply(""), bot.reply([]), bot.match("")) == ("", "", None)


@pytest.mark.parametrize(
    ("asked", "taught"),
    [
        ("what time do you open", "When are you open?"),
        ("does the cake contain gluten", "Is the cake gluten free?"),
        ("can I bring a puppy", "Can I bring my dog?"),
        ("do you accept credit cards", "Can I pay by card?"),
        ("I want to cancel an order", "How do I cancel my order?"),
        ("Is the chocolate cake gluten free?", "Is the cake gluten free?"),
    ],
)
def test_other_wordings_are_understood(bot, asked, taught):
    answer, question, probability = bot.match(asked)
    assert (answer, question) == (ANSWERS[taught], taught)
    assert bot.match(asked, threshold=probability + 1e-9) is None


@pytest.mark.parametrize(
    "asked",
    [
        "Is the cake nut free?",
        "Is the cake sugar free?",
        "are there any peanuts in your cakes",
        "Can I bring my bicycle?",
        "Do you have a toilet?",
        "What is the capital of Peru?",
        "qzx vvk",
        "Где находится вокзал?",
        "?",
    ],
)
def test_it_says_when_it_does_not_know(bot, asked):
    assert (bot.match(asked), bot.reply(asked)) == (None, SORRY)


def test_another_language():
    bot = teach(
        [
            ("Wann haben Sie geöffnet?", "Von acht bis sechs."),
            ("Liefern Sie auch nach Hause?", "Nur im Ort."),
            ("Kann ich mit Karte bezahlen?", "Ja, ab fünf Euro."),
        ],
        fallback="Das weiß ich nicht.",
    )
    assert bot.reply("Ist Kartenzahlung möglich, kann ich so bezahlen?") == "Ja, ab fünf Euro."
    assert bot.reply("Wie hoch ist der Eiffelturm?") == "Das weiß ich nicht."


def test_one_answer_is_enough():
    bot = teach(BAKERY[:1], fallback="")
    assert bot.reply([["what time are you open"], ["tell me a joke"]]) == [HOURS, ""]


def test_the_command(command, path):
    asked = "what time do you open"
    assert command("chat", "-m", path, asked).lines == HOURS.split("\n")
    piped = command("chat", "-m", path, stdin=f"{asked}\n\nqzx\n").lines
    assert piped == [HOURS.replace("\n", "\\n"), "", SORRY]
    found, lost = map(json.loads, command("chat", "-m", path, "--json", asked, "qzx").lines)
    assert (found["reply"], found["question"]) == (HOURS, "When are you open?")
    assert 0.3 < found["probability"] < 1
    assert lost == {"reply": SORRY, "question": None, "probability": None}
    assert command("chat", "-m", path, "--threshold", 1, asked).lines == [SORRY]


def test_evaluation_counts_what_is_declined(bot):
    scores = glotta.evaluate(bot, [*BAKERY[:3], ("What is the capital of Peru?", "Lima.")])
    assert (scores.exact_match, scores.declined) == (75, 25)


def test_it_needs_neither_torch_nor_a_runtime(path):
    script = (
        "import sys, glotta; glotta.load(sys.argv[1]).reply('Hi');"
        "assert 'onnxruntime' not in sys.modules; glotta.train_chatbot([('Hi', 'Ho')]);"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_new_rows_join_the_old(command, path, tmp_path):
    new = [("Do you sell coffee?", "From the hatch."), ("do you deliver", "Not any more.")]
    bot = teach(new, start_from=teach(BAKERY, fallback="Ask Jo."))
    expected = ANSWERS | dict(new) | {"Do you deliver?": "Not any more.", "qzx": "Ask Jo."}
    assert bot.reply([[question] for question in expected]) == list(expected.values())
    with pytest.raises(glotta.OptionError, match="only pairs"):
        teach([("a", "b", "c")], start_from=path)


def test_new_rows_join_those_of_a_format_1_bot():
    old = glotta.load(FIXTURES / "chatbot-v1.glotta")
    bot = teach(BAKERY[:2], start_from=old)
    assert bot.reply([["Who are you?"], ["Hello!"]]) == ["A small bot.", old.reply("Hello!")]
    assert bot.reply([["When are you open?"], ["qzx"]]) == [HOURS, SORRY]
    with pytest.raises(glotta.ModelError, match="no taught answers"):
        old.match("Hello!")


@pytest.mark.parametrize(
    "change",
    [{"answers": ["one"]}, {"fallback": None}, {"questions_by_answer": [[]] * 12}, {"fitness": {}}],
)
def test_an_unsound_file_is_refused(bot, tmp_path, change):
    replace(bot.file, settings=bot.file.settings | change).write(tmp_path / "m")
    with pytest.raises(glotta.ModelError, match="not a sound chatbot"):
        glotta.load(tmp_path / "m")


def test_format_2_files_still_answer():
    """Their table of vectors is cut down to a few words."""
    bot = glotta.load(FIXTURES / "answers-v2.glotta")
    expected = "Only on the terrace.", "Can I bring my dog?", pytest.approx(0.992, abs=2e-3)
    assert (bot.match("a puppy, can I bring it?"), bot.reply("qzx")) == (expected, SORRY)
    model = glotta.load(FIXTURES / "classifier-v2.glotta")
    assert model.classify("puppy barked") == ("pets", pytest.approx(0.941, abs=2e-3))
    tags = glotta.load(FIXTURES / "tags-v2.glotta").tags("my dog is barking, it rains")
    assert dict(tags) == pytest.approx({"pets": 0.973, "weather": 0.644}, abs=2e-3)
