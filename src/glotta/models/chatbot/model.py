"""What every chatbot can do, whether it was taught answers or trained on conversations."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, cast, overload

from glotta.errors import ModelError
from glotta.models.base import Model
from glotta.models.file import ModelFile
from glotta.models.texts import normalise_all

BEAM = 20
CONTEXT_TURNS = 2

Turns = str | Sequence[str]


class Match(NamedTuple):
    """A taught answer, the nearest of its questions, and the probability that it fits."""

    answer: str
    question: str
    probability: float


class Chatbot(Model):
    """A conversation is a list of turns, the latest last. A string is a conversation of one."""

    kind = "chatbot"

    def __new__(cls, file: ModelFile, threads: int | None = None) -> Self:
        """The file decides which kind of bot this is. Only a network needs ONNX Runtime."""
        if cls is not Chatbot:
            return super().__new__(cls)
        if "answers" in file.settings:
            from glotta.models.chatbot.answers import AnswerBot

            return cast(Self, super().__new__(AnswerBot))
        from glotta.models.chatbot.conversation import ConversationBot

        return cast(Self, super().__new__(ConversationBot))

    @overload
    def reply(self, turns: Turns, *, beam: int = ...) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def reply(self, turns: Sequence[Sequence[str]], *, beam: int = ...) -> list[str]: ...
    def reply(self, turns: Turns | Sequence[Sequence[str]], *, beam: int = BEAM) -> str | list[str]:
        """The next turn of a conversation, or of each in a list. Silence gets an empty reply."""
        several = not isinstance(turns, str) and any(isinstance(t, list | tuple) for t in turns)
        conversations = turns if several else [cast(Turns, turns)]
        replies = self._replies(list(map(normalise_all, conversations)), beam)
        return replies if several else replies[0]

    def _replies(self, conversations: list[list[str]], beam: int) -> list[str]:
        raise NotImplementedError

    def rank(self, turns: Turns, candidates: Iterable[str]) -> list[float]:
        """For each candidate, the log of how much likelier the conversation makes it."""
        raise NotImplementedError

    @overload
    def match(  # type: ignore[overload-overlap]
        self, question: str, *, threshold: float | None = None
    ) -> Match | None: ...
    @overload
    def match(
        self, question: Iterable[str], *, threshold: float | None = None
    ) -> list[Match | None]: ...
    def match(
        self, question: str | Iterable[str], *, threshold: float | None = None
    ) -> Match | list[Match | None] | None:
        """The taught answer to a question, or to each of many. None where nothing taught fits.

        `threshold` is the least probability at which an answer is given.
        """
        matches = self._matches(normalise_all(question), threshold)
        return matches[0] if isinstance(question, str) else matches

    def _matches(self, questions: list[str], threshold: float | None) -> list[Match | None]:
        raise ModelError(
            "This bot is a network, which has no taught answers to match. "
            "`glotta train chatbot --from` with questions and answers gives one that has."
        )
