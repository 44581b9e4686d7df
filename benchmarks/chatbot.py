"""Self-dialogue: the true reply among ten, beside TF-IDF. CLINC150: reworded questions.

    python benchmarks/chatbot.py --data DIR --time 10m --cores 2

DIR/dialogue/ holds selfdialogue.{train,test}.jsonl.xz, and DIR/classify/ holds
clinc150.{train,test}.tsv.xz and clinc150-oos.test.tsv.xz.
A model that is already in --work is used as it is.
"""

from collections import Counter
from pathlib import Path

from common import command, parse, parser, show
from sklearn.feature_extraction.text import TfidfVectorizer

import glotta
from glotta.data import read_conversations, read_labelled
from glotta.evaluation.conversation import ranking_tasks


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--time", default="10m")
    options.add_argument("--answers-only", action="store_true", help="leave out the conversations")
    arguments = parse(options)
    reworded(arguments.data / "classify")
    if arguments.answers_only:
        return
    train, test = (
        arguments.data / f"dialogue/selfdialogue.{s}.jsonl.xz" for s in ("train", "test")
    )
    path = arguments.work / f"chatbot-{arguments.time}.glotta"
    if not path.exists():
        cost = command("train", "chatbot", train, "--time", arguments.time, "-o", path)
        show("Training: seconds, MB", *cost)
    scores = glotta.evaluate(path, test)
    for name, value in scores.summary().items():
        show(name, value)
    show("Commonest replies", Counter(scores.outputs).most_common(3))
    show("true_reply_first by TF-IDF", tf_idf(train, test))


def tf_idf(train: Path, test: Path) -> float:
    words = TfidfVectorizer().fit(turn for turns in read_conversations(train) for turn in turns)
    right = []
    for (turns, reply), wrong in ranking_tasks(read_conversations(test)):
        vectors = words.transform([" ".join(turns[-2:]), reply, *wrong])
        true, *others = (vectors[1:] @ vectors[0].T).toarray().ravel()
        right.append(true > max(others))
    return 100 * sum(right) / len(right)


def reworded(folder: Path) -> None:
    """Teach 200 questions, one or two for each of 150 intents, then ask other people's."""
    questions: dict[str, list[str]] = {}
    for intent, text in read_labelled(folder / "clinc150.train.tsv.xz"):
        questions.setdefault(intent, []).append(text)
    taught = [(texts[turn], intent) for turn in (0, 50) for intent, texts in questions.items()]
    asked, others = ([*read_labelled(folder / f"clinc150{s}.test.tsv.xz")] for s in ("", "-oos"))
    named = {intent: f"Here is our page on {intent.replace('_', ' ')}." for intent in questions}
    numbered = {intent: f"See page {number}." for number, intent in enumerate(questions)}
    show("Answers", "right", "wrong", "declined", "out of scope and declined")
    for name, answer in ("that name their subject", named), ("that are page numbers", numbered):
        bot = glotta.train_chatbot([(q, answer[intent]) for q, intent in taught[:200]], quiet=True)
        found = zip(bot.match([text for _, text in asked]), asked, strict=True)
        counts = Counter(match and match.answer == answer[intent] for match, (intent, _) in found)
        declined = bot.match([text for _, text in others]).count(None) / len(others)
        show(name, *(100 * counts[key] / len(asked) for key in (True, False, None)), 100 * declined)


if __name__ == "__main__":
    main()
