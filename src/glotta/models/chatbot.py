"""A model that replies: an encoder-decoder from the last turns, reranked by mutual information."""

from collections.abc import Iterable, Sequence
from typing import cast, overload

from glotta.errors import require_between
from glotta.models.codec import Codec
from glotta.models.neural import strings, tidy_all
from glotta.models.seq2seq import BATCH_SIZE, MAX_BEAM, Seq2Seq
from glotta.text.tokenizers import END

CONTEXT_TURNS = 2
CONTEXT_TOKENS = 96
_TURN_CHARACTERS = 20 * CONTEXT_TOKENS
BEAM = 20
# How much of a reply's probability without context counts against it. All of it would favour
# garbled replies, which are the least likely on their own.
_GENERIC_PENALTY = 0.7
# Only replies whose loss for each token is within this factor of the best compete, so that a bot
# that is sure of its answer keeps it.
_PLAUSIBLE = 2.0

Turns = str | Sequence[str]


def encode_contexts(codec: Codec, conversations: Iterable[Turns]) -> list[list[int]]:
    """What the encoder reads of each conversation: the end of its last turns, with end marks."""
    contexts = []
    for turns in conversations:
        last = [codec.fold(turn) for turn in tidy_all(strings(turns)[-CONTEXT_TURNS:]) if turn]
        tokens = [
            token
            for turn in codec.source.encode([t[-_TURN_CHARACTERS:] for t in last])
            for token in (END, *turn)
        ]
        contexts.append(codec.finish(tokens[1:][-CONTEXT_TOKENS:]))
    return contexts


class Chatbot(Seq2Seq):
    """A conversation is a list of turns, the latest last. A string is a conversation of one."""

    kind = "chatbot"

    @overload
    def reply(self, turns: Turns, *, beam: int = ...) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def reply(self, turns: Sequence[Sequence[str]], *, beam: int = ...) -> list[str]: ...
    def reply(self, turns: Turns | Sequence[Sequence[str]], *, beam: int = BEAM) -> str | list[str]:
        """The next turn of a conversation, or of each in a list. Silence gets an empty reply."""
        require_between("beam", beam, 1, MAX_BEAM)
        several = not isinstance(turns, str) and any(isinstance(t, list | tuple) for t in turns)
        conversations = [tidy_all(item) for item in (turns if several else [cast(Turns, turns)])]
        contexts = encode_contexts(self.codec, map(self._remembered, conversations))
        candidates = [self._hypotheses(f) for f in self._search(contexts, beam, beam, BATCH_SIZE)]
        alone = self._log_probs_alone([h.text for found in candidates for h in found])
        replies = []
        for said, found in zip(conversations, candidates, strict=True):
            repeats = set(said) if self._converses else set()
            ranked = [
                (h.text not in repeats, h.log_prob - _GENERIC_PENALTY * alone[h.text], h.text)
                for h in found
                if h is found[0] or h.score >= _PLAUSIBLE * found[0].score
            ]
            replies.append(max(ranked)[2] if ranked and said and said[-1] else "")
        return replies if several else replies[0]

    def rank(self, turns: Turns, candidates: Iterable[str]) -> list[float]:
        """For each candidate, the log of how much likelier the conversation makes it."""
        replies = tidy_all(candidates)
        contexts = encode_contexts(self.codec, [self._remembered(strings(turns))])
        in_context = self._log_probs(contexts * len(replies), replies)
        alone = self._log_probs_alone(replies)
        return [score - alone[reply] for reply, score in zip(replies, in_context, strict=True)]

    @property
    def _converses(self) -> bool:
        """False for a bot that learnt from single questions, to which earlier turns are noise."""
        return bool(self.file.settings["converses"])

    def _remembered(self, turns: list[str]) -> list[str]:
        return turns if self._converses else turns[-1:]

    def _log_probs_alone(self, replies: list[str]) -> dict[str, float]:
        distinct = list(dict.fromkeys(replies))
        log_probs = self._log_probs([[END]] * len(distinct), distinct)
        return dict(zip(distinct, log_probs, strict=True))
