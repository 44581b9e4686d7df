"""A bot that was taught questions with their answers: a classifier that may decline."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from glotta.errors import ModelError
from glotta.models.chatbot.model import Chatbot, Match, Turns
from glotta.models.chatbot.wording import Lesson, WordingReader
from glotta.models.classifier.model import Classifier, check_threshold
from glotta.models.classifier.vectors import WordVectors
from glotta.models.file import ModelFile
from glotta.models.texts import normalise_all
from glotta.text.tokenizers import normalise

_LONGEST = 2000  # characters of a question that are read
_LEAST_PROBABILITY = 1e-6


class Fitness(NamedTuple):
    """The log odds that an answer fits are the classifier's, plus these."""

    coverage: float  # times the share of what was asked that the answer's questions cover
    recall: float  # times the share of the nearest question that was asked
    changed_subject: float
    threshold: float  # the least probability at which it answers


class AnswerBot(Chatbot):
    """Where nothing taught fits it says `fallback`, unless it was taught on top of a network."""

    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        super().__init__(file, threads)
        self.fallback: str = file.settings["fallback"]
        self._answers: list[str] = file.settings["answers"]
        self._questions: list[list[str]] = file.settings["questions_by_answer"]
        self._fitness = Fitness(*(float(file.settings["fitness"][key]) for key in Fitness._fields))
        self._classifier = Classifier(replace(file, kind=Classifier.kind), threads)
        self.taught = [
            (question, answer)
            for answer, questions in zip(self._answers, self._questions, strict=True)
            for question in questions
        ]
        if not (
            all(isinstance(text, str) for pair in self.taught for text in (*pair, self.fallback))
            and all(self._questions)
            and all(abs(value) < 100 for value in self._fitness)
            and self._classifier.labels == tuple(map(str, range(len(self._answers))))
        ):
            raise ModelError("its questions and answers do not fit together")
        self._exact = {question_key(asked): Match(said, asked, 1.0) for asked, said in self.taught}
        self._numbers = {normalise(answer): number for number, answer in enumerate(self._answers)}
        self._reader = WordingReader(WordVectors.read(file))
        self._lesson = lru_cache(maxsize=1024)(self._read_lesson)
        self.converser: Chatbot | None = None
        if settings := file.settings.get("network"):
            arrays = {
                name.removeprefix("network."): array
                for name, array in file.arrays.items()
                if name.startswith("network.")
            }
            self.converser = Chatbot(replace(file, settings=settings, arrays=arrays), threads)

    def _replies(self, conversations: list[list[str]], beam: int) -> list[str]:
        last = [turns[-1] if turns else "" for turns in conversations]
        matches = self._matches(last, None)
        rest = [turns for turns, match in zip(conversations, matches, strict=True) if not match]
        if self.converser:
            others = iter(self.converser._replies(rest, beam))
        else:
            others = (self.fallback if turns and turns[-1] else "" for turns in rest)
        return [match.answer if match else next(others) for match in matches]

    def rank(self, turns: Turns, candidates: Iterable[str]) -> list[float]:
        """A candidate that is not a taught answer comes last."""
        shares = self._classifier.probabilities("".join(normalise_all(turns)[-1:])[:_LONGEST])
        logs = np.log(np.append(shares.clip(_LEAST_PROBABILITY), _LEAST_PROBABILITY / 2))
        logs -= np.log(max(shares.mean(), _LEAST_PROBABILITY))
        return [float(logs[self._numbers.get(text, -1)]) for text in normalise_all(candidates)]

    def _matches(self, questions: list[str], threshold: float | None) -> list[Match | None]:
        check_threshold(least := self._fitness.threshold if threshold is None else threshold)
        best = self._classifier.classify([question[:_LONGEST] for question in questions])
        matches = [
            self._exact.get(question_key(question))
            or (self._weigh(question[:_LONGEST], int(label), share) if label else None)
            for question, (label, share) in zip(questions, best, strict=True)
        ]
        return [match if match and match.probability >= least else None for match in matches]

    def _weigh(self, text: str, answer: int, share: float) -> Match:
        fitness, lesson = self._fitness, self._lesson(answer)
        question = lesson.nearest.find(text)
        asked, near = self._reader.read([text]), self._reader.read([question])
        share = min(max(share, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
        odds = (
            math.log(share / (1 - share))
            + fitness.coverage * asked.coverage(lesson.wording)
            + fitness.recall * near.coverage(asked)
            + fitness.changed_subject * lesson.changes_subject(asked, near)
        )
        return Match(self._answers[answer], question, 1 / (1 + math.exp(-odds)))

    def _read_lesson(self, answer: int) -> Lesson:
        return Lesson(self._reader, self._questions[answer], self._answers[answer][:_LONGEST])

    def _describe(self) -> dict[str, Any]:
        counts = {"questions": len(self.taught), "answers": len(self._answers)}
        return counts | ({"converses": True} if self.converser else {"fallback": self.fallback})


def question_key(question: str) -> str:
    """What two questions share if they differ only by case, spacing or their final marks."""
    key = normalise(question).casefold().replace("’", "'")
    return key.rstrip(" .?!。？！") or key
