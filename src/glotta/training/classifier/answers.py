"""Teaching a bot questions and answers. Each answer is a label of a classifier, so no torch."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import log

from glotta.data import Records
from glotta.errors import OptionError
from glotta.models.chatbot.answers import AnswerBot, Fitness, question_key
from glotta.models.chatbot.model import Chatbot
from glotta.models.classifier.tagging import Tagging
from glotta.models.file import ModelFile, check_output
from glotta.training.budget import Budget
from glotta.training.classifier.defaults import name_as_text
from glotta.training.classifier.fitting import GOING_ON, LabelledText, fit_classifier
from glotta.training.options import ChatbotOptions
from glotta.training.output import save_model
from glotta.training.progress import Progress, duration

MAX_ANSWERS = 3000
FALLBACK = "Sorry, I don't know the answer to that."

_HINT_CHARACTERS = 200  # the start of an answer is one more example of its questions
_STOCK_SHARE = 0.15
# A logistic regression on bots of 1 to 150 of CLINC150's intents, asked its dev requests.
_SLOPE, _OFFSET = 5.96, 4.85
_PER_LOG_EXAMPLES, _PER_LOG_EXAMPLES_OF_AN_ANSWER = -0.53, -0.52
_FITNESS = Fitness(coverage=2.38, recall=0.85, changed_subject=-8.0, threshold=0.28)
_FEWEST_EXAMPLES = 100  # a smaller bot is no bolder: most of what it is asked, it was not taught
_OF_A_NETWORK = (
    "valid epochs steps tokenizer vocabulary cell width depth dropout learning_rate "
    "bidirectional reverse_source attention"
)


def teach_answers(
    records: Records[tuple[str, ...]], base: Chatbot | None, options: ChatbotOptions
) -> AnswerBot | None:
    """The bot, or None if the records are conversations, or have too many answers to tell apart."""
    budget = Budget.of(options.time, None, None)
    if options.output is not None:
        check_output(options.output)
    new = _questions_and_answers(records)
    old = [] if new is None or base is None or options.fresh_weights else _taught(base)
    if new is None or len({answer for _, answer in old + new}) > MAX_ANSWERS:
        if old or isinstance(base, AnswerBot) or options.fallback is not None:
            raise OptionError(
                f"A bot of taught answers takes only pairs, with up to {MAX_ANSWERS:,} distinct "
                "answers. Leave out --from and --fallback to train a network on this data."
            )
        return None
    latest = {question_key(question): (question, answer) for question, answer in old + new}
    by_answer = defaultdict(list)
    for question, answer in latest.values():
        by_answer[answer].append(question)
    answers, hints = list(by_answer), _hints(by_answer)
    with Progress(options.quiet) as progress:
        progress.say(*records.report.lines())
        if lost := sum(latest[question_key(question)][1] != answer for question, answer in new):
            progress.say(f"Skipped {lost:,}: a later row gives the same question another answer.")
        if unused := options.given(*_OF_A_NETWORK.split()):
            progress.say(f"A bot of taught answers has no use for: {', '.join(unused)}.")
        file = fit_classifier(
            (
                LabelledText((str(number),), question)
                for number, questions in enumerate(by_answer.values())
                for question in questions
            ),
            budget,
            progress,
            seed=options.seed,
            hint=lambda label: hints[int(label)],
            fewest_labels=1,
        )
        fallback = base.fallback if isinstance(base, AnswerBot) else FALLBACK
        tagging = _calibration(file, len(latest) + sum(map(bool, hints)))
        arrays, settings = file.arrays | tagging.arrays(), file.settings | tagging.settings()
        settings |= {
            "answers": answers,
            "questions_by_answer": list(by_answer.values()),
            "fallback": fallback if options.fallback is None else options.fallback,
            "fitness": _FITNESS._asdict(),
        }
        network = base.converser if isinstance(base, AnswerBot) else None if old else base
        if network and not options.fresh_weights:
            settings["network"] = network.file.settings
            arrays |= {f"network.{name}": array for name, array in network.file.arrays.items()}
        bot = AnswerBot(ModelFile(Chatbot.kind, settings, arrays, file.record), options.threads)
        taken = duration(budget.elapsed())
        progress.say(f"Taught {len(answers):,} answers to {len(latest):,} questions in {taken}.")
        if options.output is not None:
            progress.say(save_model(bot, options.output, GOING_ON))
    return bot


def _questions_and_answers(records: Iterable[tuple[str, ...]]) -> list[tuple[str, str]] | None:
    pairs, answers = [], set()
    for question, answer, *more in records:
        pairs.append((question, answer))
        answers.add(answer)
        if more or len(answers) > MAX_ANSWERS:
            return None
    return pairs


def _taught(bot: Chatbot) -> list[tuple[str, str]]:
    """A network of format 1 that learnt a few questions holds those, and can say their answers."""
    if isinstance(bot, AnswerBot):
        return bot.taught
    questions = bot.file.settings["questions"]
    answers = bot.reply([[question] for question in questions]) if questions else []
    return [pair for pair in zip(questions, answers, strict=True) if all(pair)]


def _hints(answers: Iterable[str]) -> list[str]:
    """The start of each answer, without the stock words that many of them have."""
    starts = [name_as_text(answer[:_HINT_CHARACTERS].lower()).split() for answer in answers]
    counts = Counter(word for words in starts for word in set(words))
    most = max(_STOCK_SHARE * len(starts), 2)
    return [name_as_text(" ".join(w for w in words if counts[w] <= most)) for words in starts]


def _calibration(file: ModelFile, examples: int) -> Tagging:
    """Each answer's probability on its own, since it may be that none fits.

    The more examples there are, the nearer one of them comes to a question by chance.
    """
    count = len(file.settings["labels"])
    offset = (
        _OFFSET
        + _PER_LOG_EXAMPLES * log(max(examples, _FEWEST_EXAMPLES))
        + _PER_LOG_EXAMPLES_OF_AN_ANSWER * log(min(examples / count, 20))
    )
    return Tagging.linear(_SLOPE / file.settings["logit_scale"], offset, count)
