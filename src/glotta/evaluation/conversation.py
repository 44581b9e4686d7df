"""Whether a chatbot knows the true reply when it sees it, and how varied its own replies are."""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sacrebleu.metrics.chrf import CHRF

from glotta.evaluation.bleu import bleu_for
from glotta.models.chatbot.model import Chatbot
from glotta.text.tokenizers import normalise

MOST_TURNS = 2000
CANDIDATES = 10

Example = tuple[tuple[str, ...], str]


@dataclass(frozen=True)
class ConversationScores:
    """Scores run from 0 to 100. The lists have an item for each turn that was tried."""

    true_reply_first: float  # among ten, nine of them replies from elsewhere in the data
    commonest_reply_share: float
    distinct_replies: float
    exact_match: float
    bleu: float
    chrf: float
    examples: list[Example]
    outputs: list[str]
    declined: float | None = None  # by a bot of taught answers

    def summary(self) -> dict[str, Any]:
        scores = {name: value for name, value in vars(self).items() if isinstance(value, float)}
        return scores | {"turns": len(self.outputs)}


def ranking_tasks(conversations: Iterable[tuple[str, ...]]) -> list[tuple[Example, list[str]]]:
    """A fixed sample of at most `MOST_TURNS` turns, each with nine wrong replies or fewer."""
    examples = [
        (turns[:i], normalise(turns[i])) for turns in conversations for i in range(1, len(turns))
    ]
    generator = random.Random(0)
    replies = list(dict.fromkeys(reply for _, reply in examples))
    tasks = []
    for example in generator.sample(examples, min(len(examples), MOST_TURNS)):
        drawn = generator.sample(replies, min(len(replies), CANDIDATES))
        tasks.append((example, [reply for reply in drawn if reply != example[1]][: CANDIDATES - 1]))
    return tasks


def evaluate_chatbot(
    model: Chatbot, conversations: Iterable[tuple[str, ...]]
) -> ConversationScores:
    tasks = ranking_tasks(conversations)
    first = 0
    for (turns, reply), wrong in tasks:
        true, *others = model.rank(turns, [reply, *wrong])
        first += all(true > other for other in others)
    examples = [example for example, _ in tasks]
    outputs = model.reply([turns for turns, _ in examples])
    references = [reply for _, reply in examples]
    counts, fallback = Counter(outputs), getattr(model, "fallback", None)
    return ConversationScores(
        100 * first / len(tasks),
        100 * max(counts.values()) / len(tasks),
        100 * len(counts) / len(tasks),
        100 * sum(map(str.__eq__, map(normalise, outputs), references, strict=True)) / len(tasks),
        bleu_for(references).corpus_score(outputs, [references]).score,
        CHRF().corpus_score(outputs, [references]).score,
        examples,
        outputs,
        100 * counts[fallback] / len(tasks) if fallback is not None else None,
    )
