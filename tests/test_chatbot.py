import itertools
import json
import os
import pty
import subprocess
import sys

import pytest
from conftest import QUICK
from toys import ANIMALS, COLOURS, write_table

import glotta

FAQ = [
    (f"What does the {colour} {animal} cost?", f"Our {colour} {animal} is {price} euros.")
    for price, (colour, animal) in enumerate(itertools.product(COLOURS, ANIMALS), 11)
] + [
    ("When is the shop open?", "From nine to five."),
    ("How can I reset my password?", "Use the link on the login page."),
    ("Do you deliver abroad?", "Only within Europe."),
]


@pytest.fixture(scope="module")
def bot_path(models):
    """A bot that must look two turns back."""
    lines = [
        {
            "turns": [
                f"I have a {animal}.",
                "Tell me more.",
                f"It is {colour}.",
                f"A {colour} {animal}!",
            ]
        }
        for animal in ANIMALS
        for colour in COLOURS
    ]
    for line in lines:
        line["turns"][1] = f"Tell me about your {line['turns'][0].split()[-1]}"
    (models / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    glotta.train_chatbot(models / "chat.jsonl", output=models / "bot.glotta", **QUICK)
    return models / "bot.glotta"


def test_replies_follow_the_conversation(bot_path):
    bot = glotta.load(bot_path)
    assert bot.reply("I have a wolf.") == "Tell me about your wolf."
    turns = ["I have a cat.", "Tell me about your cat.", "It is grey."]
    assert bot.reply(turns) == "A grey cat!"
    assert bot.reply([turns, ["I have a dog."], [""]]) == [
        "A grey cat!",
        "Tell me about your dog.",
        "",
    ]
    assert "⟨" not in bot.reply("which flavour do you like best? 🍦")


def test_rank_is_mutual_information(bot_path):
    bot, turns = glotta.load(bot_path), ["Tell me about your cat.", "It is grey."]
    right, wrong = bot.rank(turns, ["A grey cat!", "A red dog!"])
    assert right > 0 > wrong
    assert bot.rank([], ["A grey cat!"]) == [0]


def test_a_reworded_question_gets_the_taught_answer(tmp_path, command):
    data, path = write_table(tmp_path / "faq.tsv", [("Question", "Answer"), *FAQ]), tmp_path / "m"
    assert command("train", "chatbot", data, "-o", path, "--seed", 1, "--threads", 1).status == 0
    bot = glotta.load(path)
    assert bot.reply([[question] for question, _ in FAQ]) == [answer for _, answer in FAQ]
    reworded = [
        "i forgot my PASSWORD, how do i reset it",
        "is your shop open now",
        "deliver abroad?",
    ]
    expected = ["Use the link on the login page.", "From nine to five.", "Only within Europe."]
    assert command("chat", "-m", path, *reworded).lines == expected
    scores = json.loads(command("evaluate", "-m", path, data, "--json").lines[0])
    assert (scores["exact_match"], scores["true_reply_first"]) == (100, 100)


def test_chat_keeps_history_in_a_pipe(bot_path, command):
    lines = command("chat", "-m", bot_path, stdin="I have a horse.\nIt is red.\n\n").lines
    assert lines == ["Tell me about your horse.", "A red horse!", ""]


def test_chat_answers_conversations_side_by_side(bot_path, command):
    talks = "I have a horse.\nIt is red.\n\nI have a dog.\n\nI have a dog.\nIt is black.\n"
    alone = [command("chat", "-m", bot_path, stdin=talk).lines for talk in talks.split("\n\n")]
    together = command("chat", "-m", bot_path, stdin=talks).lines
    assert together == [*alone[0], "", *alone[1], "", *alone[2]]


def test_chat_in_a_terminal(bot_path):
    ours, theirs = pty.openpty()
    arguments = [sys.executable, "-m", "glotta", "chat", "-m", bot_path]
    with subprocess.Popen(arguments, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        screen = b""
        for turn, line in enumerate([b"I have a dog.\n", b"It is black.\n", b"/quit\n"], 1):
            while screen.count("you ›".encode()) < turn:
                screen += os.read(ours, 4096)
            os.write(ours, line)
        assert process.wait(60) == 0
    os.close(ours)
    assert b"A black dog!" in screen


def test_answers_taught_to_a_bot_that_converses_leave_its_talk_as_it_was(bot_path, tmp_path):
    path = tmp_path / "both.glotta"
    first = glotta.train_chatbot(FAQ[-3:-1], start_from=bot_path, quiet=True)
    glotta.train_chatbot(FAQ[-1:], start_from=first, output=path, quiet=True)
    asked = [["Is the shop open?"], ["Do you deliver abroad?"], ["I have a wolf."]]
    expected = ["From nine to five.", "Only within Europe.", "Tell me about your wolf."]
    assert glotta.load(path).reply(asked) == expected
