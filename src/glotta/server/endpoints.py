"""glotta's own endpoints. They take JSON, and a string or a list as the Python calls do."""

from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from glotta.models.chatbot.answers import AnswerBot
from glotta.models.chatbot.model import Chatbot
from glotta.models.classifier.model import Classifier
from glotta.models.language_model.model import (
    MAX_TOKENS,
    TEMPERATURE,
    TOP,
    TOP_P,
    LanguageModel,
    count_predictions,
    perplexity_of,
)
from glotta.models.translator.model import Translator
from glotta.server import limits
from glotta.server.batching import Batcher
from glotta.server.catalogue import Catalogue, M, best_labels
from glotta.server.guard import Access
from glotta.server.limits import Refusal, listed
from glotta.text.tokenizers import normalise

Top = Annotated[int, Field(ge=1, le=limits.TOP)]


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid")
    model: str | None = Field(
        None, description="A name from /models. Default: the first that fits."
    )
    api_key: str | None = None


class Classify(Query):
    text: str | list[str]
    top: Top | None = None
    threshold: float | None = Field(None, ge=0, le=1)


class Suggest(Query):
    text: str | list[str]
    top: Top = TOP


class Score(Query):
    text: str | list[str]
    source: str | list[str] | None = Field(None, description="What each text translates, if any.")


class Generate(Query):
    text: str = ""
    seed: int | None = None
    temperature: float = TEMPERATURE
    top_p: float = TOP_P
    max_tokens: int = Field(MAX_TOKENS, ge=1, le=limits.OUTPUT_TOKENS)


class Chat(Query):
    turns: list[str] = Field(description="The conversation so far, the latest turn last.")


class Attend(Query):
    source: str
    target: str


class PredictionBody(BaseModel):
    label: str
    probability: float


class SuggestionBody(BaseModel):
    word: str
    probability: float


class Scored(BaseModel):
    log_prob: float
    perplexity: float


class Text(BaseModel):
    text: str


class Reply(Text):
    """With the taught question that it answers, if there is one."""

    question: str | None = None
    probability: float | None = None


class AttentionBody(BaseModel):
    source: list[str]
    target: list[str]
    weights: list[list[float]]


class Endpoints:
    def __init__(self, catalogue: Catalogue, batcher: Batcher, access: Access) -> None:
        self._catalogue, self._batcher, self._access = catalogue, batcher, access

    def add_to(self, router: APIRouter) -> None:
        router.get("/models")(self.models)
        for name in ("classify", "suggest", "score", "generate", "chat", "attention"):
            router.post(f"/{name}", response_model_exclude_none=True)(getattr(self, name))

    async def models(self, request: Request) -> list[dict[str, Any]]:
        """The name and kind of each model, and a translator's languages."""
        self._access.check_key(request, None)
        return self._catalogue.describe()

    async def classify(
        self, request: Request, query: Classify
    ) -> list[PredictionBody] | list[list[PredictionBody]]:
        """The best labels for a text. A model of tags gives, with no `top`, all that hold."""
        model, texts = self._model(request, query, Classifier), listed(query.text)
        cost = sum(map(len, texts)) // 100 + len(texts)
        found = await self._batcher.run(
            best_labels, texts, model, query.top, query.threshold, cost=cost
        )
        answers = [[PredictionBody(**each._asdict()) for each in own] for own in found]
        return answers[0] if isinstance(query.text, str) else answers

    async def suggest(
        self, request: Request, query: Suggest
    ) -> list[SuggestionBody] | list[list[SuggestionBody]]:
        """The next word after a final space, or else the rest of the last word."""
        model = self._model(request, query, LanguageModel)
        texts = listed(query.text, limits.PROMPT_CHARACTERS)
        found = await self._batcher.run(model.suggest, texts, query.top)
        answers = [[SuggestionBody(**each._asdict()) for each in own] for own in found]
        return answers[0] if isinstance(query.text, str) else answers

    async def score(self, request: Request, query: Score) -> Scored | list[Scored]:
        """A text's natural-log probability: by a language model, or with `source` a translator."""
        texts = listed(query.text)
        if query.source is None:
            found = await self._batcher.run(self._model(request, query, LanguageModel).score, texts)
        else:
            model, sources = self._model(request, query, Translator), listed(query.source)
            if len(sources) != len(texts):
                raise Refusal(f"There are {len(sources)} sources but {len(texts)} texts.")
            pairs, cost = [*zip(sources, texts, strict=True)], sum(map(len, sources + texts)) // 4
            found = await self._batcher.run(_score_pairs, pairs, model, cost=cost + len(pairs))
        answers = [
            Scored(
                log_prob=total, perplexity=perplexity_of(total, count_predictions(normalise(text)))
            )
            for text, total in zip(texts, found, strict=True)
        ]
        return answers[0] if isinstance(query.text, str) else answers

    async def generate(self, request: Request, query: Generate) -> Text:
        """The text and a continuation to the end of its line."""
        model = self._model(request, query, LanguageModel)
        (prompt,) = listed(query.text, limits.PROMPT_CHARACTERS)
        sampling = query.model_dump(include={"seed", "temperature", "top_p", "max_tokens"})
        cost = len(prompt) + 2 * query.max_tokens
        return Text(
            text=await self._batcher.alone(lambda: model.generate(prompt, **sampling), cost)
        )

    async def chat(self, request: Request, query: Chat) -> Reply:
        """The next turn of a conversation."""
        model = self._model(request, query, Chatbot)
        turns = listed(query.turns, limits.PROMPT_CHARACTERS)
        if turns and isinstance(model, AnswerBot):
            (match,) = await self._batcher.run(model.match, turns[-1:], cost=500)
            if match:
                return Reply(
                    text=match.answer, question=match.question, probability=match.probability
                )
        (reply,) = await self._batcher.run(model.reply, [turns], cost=500)
        return Reply(text=reply)

    async def attention(self, request: Request, query: Attend) -> AttentionBody:
        """Where in the source a translator looks for each token of a target."""
        model = self._model(request, query, Translator)
        pair = listed([query.source, query.target], limits.MAPPED_CHARACTERS)
        source, target, weights = await self._batcher.alone(lambda: model.attention(*pair), 200)
        return AttentionBody(
            source=source, target=target, weights=weights.astype(float).round(3).tolist()
        )

    def _model(self, request: Request, query: Query, kind: type[M]) -> M:
        self._access.check_key(request, query.api_key)
        return self._catalogue.find(query.model, kind)


def _score_pairs(pairs: list[tuple[str, str]], model: Translator) -> list[float]:
    return model.score([pair[0] for pair in pairs], [pair[1] for pair in pairs])
