"""A model that replies: an encoder-decoder from the last turns, reranked by mutual information."""

from collections.abc import Iterable, Sequence
from itertools import chain

from glotta.errors import require_between
from glotta.models.chatbot.model import CONTEXT_TURNS, Chatbot, Turns
from glotta.models.chatbot.nearest import Nearest
from glotta.models.codec import Codec
from glotta.models.file import ModelFile
from glotta.models.seq2seq import BATCH_SIZE, MAX_BEAM, Seq2Seq
from glotta.models.texts import normalise_all, strings
from glotta.search.anti_lm import AntiLM
from glotta.search.protocol import Decoding
from glotta.text.tokenizers import END, visible

CONTEXT_TOKENS = 96
_TURN_CHARACTERS = 20 * CONTEXT_TOKENS
# How much of a reply's probability without context counts against it. All of it would favour
# garbled replies, which are the least likely on their own.
_GENERIC_PENALTY = 0.65
# Only replies whose loss for each character is within this factor of the best compete, so that a
# bot that is sure of its answer keeps it.
_PLAUSIBLE = 2.0


def encode_contexts(codec: Codec, conversations: Iterable[Turns]) -> list[list[int]]:
    """What the encoder reads of each conversation: the end of its last turns, with end marks."""
    contexts = []
    for turns in conversations:
        last = normalise_all(strings(turns)[-CONTEXT_TURNS:])
        last = [codec.fold(visible(turn)) for turn in last if turn]
        tokens = [
            token
            for turn in codec.source.encode([t[-_TURN_CHARACTERS:] for t in last])
            for token in (END, *turn)
        ]
        contexts.append(codec.finish(tokens[1:][-CONTEXT_TOKENS:]))
    return contexts


class ConversationBot(Chatbot, Seq2Seq):
    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        super().__init__(file, threads)
        self.converses = bool(file.settings["converses"])
        questions = normalise_all(file.settings["questions"])
        self._questions = Nearest(questions) if questions else None

    def _replies(self, conversations: list[list[str]], beam: int) -> list[str]:
        require_between("beam", beam, 1, MAX_BEAM)
        contexts = encode_contexts(self.codec, map(self._heard, conversations))
        found = self._search(self._start_anti_lm, contexts, beam, beam, BATCH_SIZE)
        candidates = [[hypothesis.text for hypothesis in each] for each in found]
        texts = list(chain(*candidates))
        repeated = [context for context, own in zip(contexts, candidates, strict=True) for _ in own]
        in_context, alone = iter(self._log_probs(repeated, texts)), self._log_probs_alone(texts)
        return [
            self._choose(said, dict(zip(own, in_context, strict=False)), alone)
            for said, own in zip(conversations, candidates, strict=True)
        ]

    def _start_anti_lm(self, contexts: Sequence[Sequence[int]]) -> Decoding:
        return AntiLM(self._start(contexts), self._start([[END]] * len(contexts)))

    def _choose(
        self, said: list[str], in_context: dict[str, float], alone: dict[str, float]
    ) -> str:
        if not (said and said[-1] and in_context):
            return ""
        losses = {text: -log_prob / (len(text) + 1) for text, log_prob in in_context.items()}
        limit = _PLAUSIBLE * max(0.0, min(losses.values()))
        return max(
            (text for text, loss in losses.items() if loss <= limit),
            key=lambda text: (
                not (self.converses and text in said),
                in_context[text] - _GENERIC_PENALTY * alone[text],
            ),
        )

    def rank(self, turns: Turns, candidates: Iterable[str]) -> list[float]:
        replies = normalise_all(candidates)
        contexts = encode_contexts(self.codec, [self._heard(normalise_all(turns))])
        in_context = self._log_probs(contexts * len(replies), replies)
        alone = self._log_probs_alone(replies)
        return [score - alone[reply] for reply, score in zip(replies, in_context, strict=True)]

    def _heard(self, turns: list[str]) -> list[str]:
        """The turns as the network gets them.

        Earlier turns are noise to a bot that learnt from single questions. One of format 1 that
        holds its questions hears the nearest of them.
        """
        if self.converses:
            return turns
        nearest = self._questions
        return [nearest.find(t[-_TURN_CHARACTERS:]) if nearest and t else t for t in turns[-1:]]

    def _log_probs_alone(self, replies: list[str]) -> dict[str, float]:
        distinct = list(dict.fromkeys(replies))
        log_probs = self._log_probs([[END]] * len(distinct), distinct)
        return dict(zip(distinct, log_probs, strict=True))
