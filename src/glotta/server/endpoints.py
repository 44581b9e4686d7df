"""glotta's own endpoints. They take JSON, and a string or a list as the Python calls do."""

from typing import Annotated, Any, Self

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field

from glotta.models.base import Model
from glotta.models.chatbot.answers import AnswerBot
from glotta.models.chatbot.model import Chatbot
from glotta.models.classifier.identifier import Identifier
from glotta.models.classifier.model import Classifier
from glotta.models.language_model.generation import MAX_TOKENS, TEMPERATURE, TOP_P
from glotta.models.language_model.model import TOP, LanguageModel, count_predictions, perplexity_of
from glotta.models.translator.attention import Attention
from glotta.models.translator.model import Translator
from glotta.server import limits
from glotta.server.batching import Batcher
from glotta.server.catalogue import Catalogue, best_labels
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


class Split(Query):
    text: str | list[str]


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
    name: str | None = Field(None, description="The label in full, if the model knows it.")


class SpanBody(PredictionBody):
    start: int
    end: int
    script: str
    text: str


class SuggestionBody(BaseModel):
    word: str
    probability: float
    replaces: str = Field(description="The end of the text, whose place the word takes.")
    corrected: bool = Field(description="Whether it mends a slip.")


class Scored(BaseModel):
    log_prob: float
    perplexity: float


class Text(BaseModel):
    text: str


class Reply(Text):
    """With the taught question that it answers, if there is one."""

    question: str | None = None
    probability: float | None = None
    declined: bool | None = Field(
        default=None, description="True where a taught bot does not know."
    )


class AttentionBody(BaseModel):
    source: list[str]
    target: list[str]
    weights: list[list[float]]

    @classmethod
    def of(cls, found: Attention) -> Self:
        weights = found.weights.astype(float).round(3).tolist()
        return cls(source=found.source, target=found.target, weights=weights)


class Endpoints:
    def __init__(self, catalogue: Catalogue, batcher: Batcher, access: Access) -> None:
        self._catalogue, self._batcher, self._access = catalogue, batcher, access

    def add_to(self, router: APIRouter) -> None:
        router.get("/models")(self.models)
        for name in ("classify", "spans", "suggest", "score", "generate", "chat", "attention"):
            router.post(f"/{name}", response_model_exclude_none=True)(getattr(self, name))

    async def models(self, request: Request) -> list[dict[str, Any]]:
        """Each model's name and kind, with a translator's languages and a classifier's labels."""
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
        answers = [
            [PredictionBody(**each._asdict(), name=model.names.get(each.label)) for each in own]
            for own in found
        ]
        return answers[0] if isinstance(query.text, str) else answers

    async def spans(self, request: Request, query: Split) -> list[SpanBody] | list[list[SpanBody]]:
        """The stretches of one language each, in order and covering the text."""
        model, texts = self._model(request, query, Identifier), listed(query.text)
        cost = sum(map(len, texts)) // 100 + len(texts)
        found = await self._batcher.run(model.spans, texts, cost=cost)
        answers = [
            [
                SpanBody(
                    **span._asdict(),
                    name=model.names.get(span.label),
                    script=span.script,
                    text=text[span.start : span.end],
                )
                for span in own
            ]
            for text, own in zip(texts, found, strict=True)
        ]
        return answers[0] if isinstance(query.text, str) else answers

    async def suggest(
        self, request: Request, query: Suggest
    ) -> list[SuggestionBody] | list[list[SuggestionBody]]:
        """The next word after a final space, or else the last word, finished or corrected."""
        model = self._model(request, query, LanguageModel)
        texts = listed(query.text, limits.PROMPT_CHARACTERS)
        found = await self._batcher.run(model.suggest, texts, query.top)
        answers = [
            [
                SuggestionBody(**each._asdict(), replaces=each.replaces, corrected=each.corrected)
                for each in own
            ]
            for own in found
        ]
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
            if turns[-1].strip() and not model.converser:
                return Reply(text=model.fallback, declined=True)
        (reply,) = await self._batcher.run(model.reply, [turns], cost=500)
        return Reply(text=reply)

    async def attention(self, request: Request, query: Attend) -> AttentionBody:
        """Where in the source a translator looks, when it is made to write a given target."""
        model = self._model(request, query, Translator)
        pair = listed([query.source, query.target], limits.MAPPED_CHARACTERS)
        return AttentionBody.of(await self._batcher.alone(lambda: model.attention(*pair), 200))

    def _model[M: Model](self, request: Request, query: Query, kind: type[M]) -> M:
        self._access.check_key(request, query.api_key)
        return self._catalogue.find(query.model, kind)


def _score_pairs(pairs: list[tuple[str, str]], model: Translator) -> list[float]:
    return model.score([pair[0] for pair in pairs], [pair[1] for pair in pairs])
