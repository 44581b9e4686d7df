"""LibreTranslate's `/detect`, `/translate` and `/languages`, with its field names and messages."""

import html
import json
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response

from glotta.models.seq2seq import BEAM
from glotta.models.translator.model import Translator
from glotta.search.protocol import Hypothesis
from glotta.server import limits
from glotta.server.batching import Batcher
from glotta.server.catalogue import Catalogue, best_labels
from glotta.server.guard import Access, json_response
from glotta.server.limits import Refusal, listed

Fields = dict[str, Any]

_SHORT_CODES = {"zh-hans": "zh", "zh-hant": "zh", "zt": "zh", "pt-br": "pt", "pb": "pt"}
_LONG_CODES = {"zh": "zh-Hans"}
_AT_ONCE = 5000  # characters that are identified sooner than they are handed to a thread
_SURE, _SURE_LENGTH = 0.9, 15  # a language that is not overruled for want of a translator
_TAG_OR_ENTITY = re.compile(
    r"<[^<>]*+>|(&(?!(?:lt|gt|amp|nbsp|#0*(?:38|6[02])|#x0*(?:26|3[ce]));)#?\w+;)", re.I
)


def _body(required: list[str], **types: str) -> Fields:
    """The OpenAPI description of a request that is read by hand, since it has four encodings."""
    texts = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}
    fields = {"q": texts} | {name: {"type": kind} for name, kind in types.items()}
    schema = {"type": "object", "required": required, "properties": fields}
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}}


class LibreTranslate:
    def __init__(self, catalogue: Catalogue, batcher: Batcher, access: Access) -> None:
        self._catalogue, self._batcher, self._access = catalogue, batcher, access
        self._codes = sorted({code for pair in catalogue.translators for code in pair})

    def add_to(self, router: APIRouter) -> None:
        names = dict.fromkeys(["source", "target", "format", "model", "api_key"], "string")
        translation = _body(
            ["q", "source", "target"], **names, alternatives="integer", beam="integer"
        )
        router.post("/detect", openapi_extra=_body(["q"], api_key="string"))(self.detect)
        router.post("/translate", openapi_extra=translation)(self.translate)
        router.get("/languages")(self.languages)
        router.post("/languages", include_in_schema=False)(self.languages)

    async def languages(self) -> Response:
        """Each language, with those that it can be translated into."""
        pairs = self._catalogue.translators
        return json_response(
            [
                {
                    "code": _shown(code),
                    "name": self._catalogue.language_name(code),
                    "targets": [_shown(target) for source, target in pairs if source == code],
                }
                for code in self._codes
            ]
        )

    async def detect(self, request: Request) -> Response:
        """Up to three languages for a text, or for a list of texts taken as one."""
        _, texts = await self._read(request)
        (found,) = await self._identify([" ".join(texts)], 3)
        likely = [found[0], *(each for each in found[1:] if each.probability >= 0.005)]
        return json_response([_detection(*each) for each in likely])

    async def translate(self, request: Request) -> Response:
        """Translate a text or a list. With the source `auto`, each item is identified alone."""
        fields, texts = await self._read(request)
        form = str(fields.get("format") or "text").lower()
        if form not in ("text", "html"):
            raise Refusal(f"{form[:20]} format is not supported")
        count = max(0, _number(fields, "alternatives", 0, limits.ALTERNATIVES))
        beam = _number(fields, "beam", BEAM, limits.BEAM)
        texts = [*map(_unescaped, texts)] if form == "html" else texts
        answer: Fields = {}
        models: list[Translator | None]
        if fields.get("model"):
            models = [self._catalogue.find(str(fields["model"]), Translator)] * len(texts)
        else:
            source, target = self._code(fields, "source"), self._code(fields, "target")
            sources = [source] * len(texts)
            if source == "auto":
                detected = await self._detect_sources(texts, target)
                answer["detectedLanguage"] = [_detection(*each) for each in detected]
                sources = [target if code == "und" else code for code, _ in detected]
            models = [self._translator(code, target) for code in sources]
        outputs = [[text] for text in texts]
        for model in filter(None, dict.fromkeys(models)):
            own = [index for index, other in enumerate(models) if other is model]
            wanted = 1 if form == "html" else count + 1
            items = [texts[index] for index in own]
            found = await self._batcher.run(_alternatives, items, model, wanted, beam)
            for index, hypotheses in zip(own, found, strict=True):
                outputs[index] = [each.text for each in hypotheses] or [""]
        answer["translatedText"] = [each[0] for each in outputs]
        if count:
            answer["alternatives"] = [each[1:] for each in outputs]
        single = isinstance(fields["q"], str)
        return json_response({key: all[0] for key, all in answer.items()} if single else answer)

    async def _read(self, request: Request) -> tuple[Fields, list[str]]:
        fields = await _fields(request)
        self._access.check_key(request, fields.get("api_key"))
        texts = _required(fields, "q")
        if not all(isinstance(t, str) for t in (texts if isinstance(texts, list) else [texts])):
            raise Refusal("Invalid request: q must be a string or a list of strings")
        return fields, listed(texts)

    def _code(self, fields: Fields, name: str) -> str:
        given = str(_required(fields, name)).lower()
        code = given if given in self._codes else _SHORT_CODES.get(given, given)
        if code not in self._codes and (name, code) != ("source", "auto"):
            raise Refusal(f"{given[:20]} is not supported")
        return code

    def _translator(self, source: str, target: str) -> Translator | None:
        model = self._catalogue.translators.get((source, target))
        if model is None and source != target:
            into, out_of = (f"{self._catalogue.language_name(c)} ({c})" for c in (target, source))
            raise Refusal(f"{into} is not available as a target language from {out_of}")
        return model

    async def _identify(self, texts: list[str], top: int) -> Sequence[Any]:
        model, characters = self._catalogue.identifier, sum(map(len, texts))
        if characters <= _AT_ONCE:
            return best_labels(texts, model, top)
        return await self._batcher.run(best_labels, texts, model, top, cost=characters // 500)

    async def _detect_sources(self, texts: list[str], target: str) -> list[tuple[str, float]]:
        """Each text's language. A doubtful one gives way to the likeliest that has a translator."""
        identifier = self._catalogue.identifier
        usable = [source for source, other in self._catalogue.translators if other == target]
        usable = [code for code in usable if code in identifier.labels]
        found = []
        for text, ((code, chance),) in zip(texts, await self._identify(texts, 1), strict=True):
            sure = chance >= _SURE and (len(text) >= _SURE_LENGTH or code == target)
            if usable and code not in (*usable, "und") and not sure:
                code = identifier.classify(text, labels=usable).label
                chance = float(identifier.probabilities(text)[identifier.labels.index(code)])
            found.append((code, chance))
        return found


async def _fields(request: Request) -> Fields:
    kind = request.headers.get("content-type", "")
    try:
        if "json" in kind:
            fields = json.loads(await request.body())
            if not isinstance(fields, dict):
                raise ValueError
            return fields
        fields = dict(parse_qsl(request.url.query, errors="strict"))
        if kind.startswith("multipart/"):
            return fields | dict(await request.form(max_files=0, max_part_size=limits.BODY_BYTES))
        body = (await request.body()).decode()
        return fields | dict(parse_qsl(body, errors="strict", max_num_fields=100))
    except UnicodeError:
        raise Refusal("Invalid request: the text is not UTF-8") from None
    except (ValueError, RecursionError):
        raise Refusal("Invalid JSON format" if "json" in kind else "Invalid form") from None


def _required(fields: Fields, name: str) -> Any:
    if not fields.get(name):
        raise Refusal(f"Invalid request: missing {name} parameter")
    return fields[name]


def _number(fields: Fields, name: str, default: int, most: int) -> int:
    try:
        value = int(fields.get(name) or default)
    except (TypeError, ValueError, OverflowError):
        raise Refusal(f"Invalid request: {name} parameter is not a number") from None
    if value > most:
        raise Refusal(f"Invalid request: {name} parameter must be <= {most}")
    return value


def _alternatives(
    texts: list[str], model: Translator, count: int, beam: int
) -> list[list[Hypothesis]]:
    return model.alternatives(texts, count, beam=beam)


def _unescaped(page: str) -> str:
    """HTML whose letters and quotes are written out, since the network reads them in words."""
    return _TAG_OR_ENTITY.sub(lambda found: html.unescape(found[1]) if found[1] else found[0], page)


def _shown(code: str) -> str:
    return _LONG_CODES.get(code, code)


def _detection(code: str, probability: float) -> Fields:
    language = "en" if code == "und" else _shown(code)
    return {"confidence": float(round(100 * probability)), "language": language}
