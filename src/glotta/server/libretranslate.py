"""LibreTranslate's endpoints, with its field names and messages."""

from dataclasses import replace
from pathlib import PureWindowsPath
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from starlette.datastructures import UploadFile

from glotta.data.declared import decode_declared
from glotta.documents.formats import FORMATS, format_name, require_plain
from glotta.documents.formats.pieces import CODE, Original, segments
from glotta.documents.pipeline import FileReport, Pipeline
from glotta.models.translator.files import pipeline_of
from glotta.models.translator.model import Translator
from glotta.search.protocol import Hypothesis
from glotta.server import limits
from glotta.server.batching import Batcher
from glotta.server.catalogue import Catalogue
from glotta.server.choosing import TranslatorChooser, detection, public_code
from glotta.server.downloads import Downloads
from glotta.server.endpoints import AttentionBody
from glotta.server.fields import Fields, flag, glossary, number, read_fields, required
from glotta.server.guard import Access, json_response
from glotta.server.limits import Refusal, listed

_SUFFIXES = [".txt", *(suffix for each in FORMATS.values() for suffix in each.suffixes)]


def _body(required: list[str], **types: str) -> Fields:
    """The OpenAPI description of a request that is read by hand, since it has four encodings."""
    texts = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}
    upload = "file" in required
    fields: Fields = {"file": {"type": "string", "format": "binary"}} if upload else {"q": texts}
    fields |= {name: {"type": kind} for name, kind in types.items()}
    schema = {"type": "object", "required": required, "properties": fields}
    encoding = "multipart/form-data" if upload else "application/json"
    return {"requestBody": {"content": {encoding: {"schema": schema}}}}


class _Search(NamedTuple):
    """What requests must have in common to share a batch."""

    beam: int | None
    glossary: tuple[tuple[str, str], ...]


class LibreTranslate:
    def __init__(self, catalogue: Catalogue, batcher: Batcher, access: Access) -> None:
        self._catalogue, self._batcher, self._access = catalogue, batcher, access
        self._chooser = TranslatorChooser(catalogue, batcher)
        self._downloads = Downloads()

    def add_to(self, router: APIRouter) -> None:
        names = dict.fromkeys(["source", "target", "format", "model", "api_key"], "string")
        names |= {"beam": "integer", "glossary": "object"}
        translation = _body(
            ["q", "source", "target"], **names, alternatives="integer", attention="boolean"
        )
        upload = _body(["file", "source", "target"], **names)
        router.post("/detect", openapi_extra=_body(["q"], api_key="string"))(self.detect)
        router.post("/translate", openapi_extra=translation)(self.translate)
        router.post("/translate_file", openapi_extra=upload)(self.translate_file)
        router.get("/download_file/{key}")(self._downloads.download)
        router.get("/frontend/settings")(self.settings)
        router.get("/languages")(self.languages)
        router.post("/languages", include_in_schema=False)(self.languages)

    async def languages(self) -> Response:
        """Each language, with those that it can be translated into."""
        pairs = self._catalogue.translators
        return json_response(
            [
                {
                    "code": public_code(code),
                    "name": self._catalogue.language_name(code),
                    "targets": [public_code(target) for source, target in pairs if source == code],
                }
                for code in self._chooser.codes
            ]
        )

    async def settings(self) -> Response:
        """What a client needs to know before it asks."""
        source, target = next(iter(self._catalogue.translators), ("en", "en"))
        name, has_key = self._catalogue.language_name, self._access.api_key is not None
        sides = {"source": source, "target": target}
        return json_response(
            {
                "charLimit": limits.CHARACTERS,
                "frontendTimeout": 500,
                "apiKeys": has_key,
                "keyRequired": has_key,
                "suggestions": False,
                "filesTranslation": True,
                "supportedFilesFormat": _SUFFIXES,
                "language": {
                    side: {"code": public_code(code), "name": name(code)}
                    for side, code in sides.items()
                },
            }
        )

    async def detect(self, request: Request) -> Response:
        """Up to three languages for a text, or for a list of texts taken as one."""
        _, texts = await self._read(request)
        (found,) = await self._chooser.identify([" ".join(texts)], 3)
        likely = [found[0], *(each for each in found[1:] if each.probability >= 0.005)]
        return json_response([detection(*each) for each in likely])

    async def translate(self, request: Request) -> Response:
        """Translate a text or a list. With the source `auto`, each item is identified alone."""
        fields, texts = await self._read(request)
        form = str(fields.get("format") or "text").lower()
        if form not in FORMATS:
            raise Refusal(f"{form[:20]} format is not supported")
        count = max(0, number(fields, "alternatives", 0, limits.ALTERNATIVES))
        search = _Search(number(fields, "beam", 0, limits.BEAM) or None, glossary(fields))
        models, answer = await self._chooser.choose(fields, texts)
        outputs, failures = [[Hypothesis(t, 0, 0)] for t in texts], [list[Fields]() for _ in texts]
        for model in filter(None, dict.fromkeys(models)):
            own = [index for index, other in enumerate(models) if other is model]
            items = [texts[index] for index in own]
            if form == "text":
                found = await self._batcher.run(self._alternatives, items, model, count + 1, search)
                for index, hypotheses in zip(own, found, strict=True):
                    outputs[index] = hypotheses or [Hypothesis("", 0, 0)]
            else:
                found = await self._batcher.run(self._in_format, items, model, form, search)
                for index, (text, report) in zip(own, found, strict=True):
                    outputs[index] = [Hypothesis(text, 0, 0)]
                    failures[index] = _untranslated(report)
        best = [each[0] for each in outputs]
        answer["translatedText"] = [each.text for each in best]
        if count:
            answer["alternatives"] = [[other.text for other in each[1:]] for each in outputs]
        if any(failures):
            answer["untranslated"] = failures
        if any(cut := [each.ended == "limit" for each in best]):
            answer["truncated"] = cut
        if flag(fields, "attention"):
            answer["attention"] = await self._batcher.alone(lambda: _maps(models, best), 200)
        single = isinstance(fields["q"], str)
        return json_response({key: all[0] for key, all in answer.items()} if single else answer)

    async def translate_file(self, request: Request) -> Response:
        """Translate the `file` of a multipart form, whose name gives its format."""
        fields = await read_fields(request, files=1)
        self._access.check_key(request, fields.get("api_key"))
        upload = required(fields, "file")
        if not isinstance(upload, UploadFile):
            raise Refusal("Invalid request: send the file in a multipart form")
        path, content = PureWindowsPath((upload.filename or "")[-200:]), await upload.read()
        await upload.close()
        if not fields.get("format") and path.suffix.lower() not in _SUFFIXES:
            raise Refusal("Invalid request: file format not supported")
        form = format_name(str(fields.get("format") or "") or None, path.name)
        if form == "text" and not fields.get("format"):
            require_plain(content.decode(errors="replace"), path.name)
        search = _Search(number(fields, "beam", 0, limits.BEAM) or None, glossary(fields))
        cost, prose = min(len(content), limits.CHARACTERS), ""
        if str(fields.get("source")).lower() == "auto":
            prose = await self._batcher.alone(lambda: _prose(content, path.name, form), cost)
        (model,), _ = await self._chooser.choose(fields, [prose])
        answer: Fields = {}
        if model:
            content, report = await self._batcher.alone(
                lambda: self._pipeline(model, search).file([content], path.name, form), cost
            )
            answer["report"] = report.lines()
            if report.untranslated:
                answer["untranslated"] = _untranslated(report)
        suffix = ".po" if path.suffix == ".pot" else path.suffix
        language = model.languages[1] if model and model.languages else "translated"
        key = self._downloads.add(f"{path.stem}_{language}{suffix}", content)
        address = str(request.url_for("download", key=key))
        return json_response({"translatedFileUrl": address} | answer)

    def _alternatives(
        self, texts: list[str], model: Translator, count: int, search: _Search
    ) -> list[list[Hypothesis]]:
        terms = self._catalogue.terms(model, search.glossary)
        return model.alternatives(texts, count, beam=search.beam, **terms)

    def _in_format(
        self, texts: list[str], model: Translator, form: str, search: _Search
    ) -> list[tuple[str, FileReport]]:
        return self._pipeline(model, search).texts(texts, "q", form)

    def _pipeline(self, model: Translator, search: _Search) -> Pipeline:
        terms = self._catalogue.terms(model, search.glossary)
        return replace(pipeline_of(model, beam=search.beam, **terms), most=limits.CHARACTERS)

    async def _read(self, request: Request) -> tuple[Fields, list[str]]:
        fields = await read_fields(request)
        self._access.check_key(request, fields.get("api_key"))
        texts = required(fields, "q")
        if not all(isinstance(t, str) for t in (texts if isinstance(texts, list) else [texts])):
            raise Refusal("Invalid request: q must be a string or a list of strings")
        return fields, listed(texts)


def _prose(content: bytes, name: str, form: str) -> str:
    """A file's text without its markup, keys and code, which would mislead the identifier."""
    texts, _ = decode_declared([content], name, FORMATS[form].declaration, "utf-8")
    parsed = FORMATS[form].parse(Original("".join(texts).removeprefix("\ufeff"), name, form, None))
    return CODE.sub(" ", "\n".join(segment.source for segment in segments(parsed.pieces)))


def _maps(models: list[Translator | None], outputs: list[Hypothesis]) -> list[list[Fields]]:
    """For each output, the maps of those of its sentences that are among the request's first."""
    maps, room = list[list[Fields]](), limits.MAPPED_SENTENCES
    for model, output in zip(models, outputs, strict=True):
        own = model.attention_maps(output, room) if model and model.architecture.attention else []
        maps.append([AttentionBody.of(each).model_dump() for each in own])
        room -= len(own)
    return maps


def _untranslated(report: FileReport) -> list[Fields]:
    return [each._asdict() for each in report.untranslated]
