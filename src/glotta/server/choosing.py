"""From the languages that a request names, or its text shows, to the translators for it."""

from collections.abc import Sequence
from typing import Any

from glotta.models.translator.model import Translator
from glotta.server.batching import Batcher
from glotta.server.catalogue import Catalogue, best_labels
from glotta.server.fields import Fields, required
from glotta.server.limits import Refusal
from glotta.text.language_tags import base_language, closest_tag

_OLD_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's own
_LONG_CODES = {"zh": "zh-Hans"}
_AT_ONCE = 5000  # characters that are identified sooner than they are handed to a thread
_SURE, _SURE_LENGTH = 0.9, 15  # a language that is not overruled for want of a translator


class TranslatorChooser:
    """`codes` are those of the languages that any translator reads or writes."""

    def __init__(self, catalogue: Catalogue, batcher: Batcher) -> None:
        self._catalogue, self._batcher = catalogue, batcher
        self.codes = sorted({code for pair in catalogue.translators for code in pair})

    async def choose(
        self, fields: Fields, texts: list[str]
    ) -> tuple[list[Translator | None], Fields]:
        """The translator for each text, unless it needs none, and what the answer says of that."""
        if fields.get("model"):
            return [self._catalogue.find(str(fields["model"]), Translator)] * len(texts), {}
        source, target = self._tag(fields, "source"), self._tag(fields, "target")
        if source != "auto":
            return [self._translator(source, target)] * len(texts), {}
        detected = await self._detect_sources(texts, target)
        models = [None if code == "und" else self._translator(code, target) for code, _ in detected]
        return models, {"detectedLanguage": [detection(*each) for each in detected]}

    def _tag(self, fields: Fields, name: str) -> str:
        given = str(required(fields, name))[:20].lower()
        tag = _OLD_CODES.get(given, given)
        if (name, tag) != ("source", "auto") and not closest_tag(tag, self.codes):
            raise Refusal(f"{given} is not supported")
        return tag

    def _translator(self, source: str, target: str) -> Translator | None:
        model = self._catalogue.translator(source, target)
        if model is None and not closest_tag(source, [target]):
            into, out_of = (f"{self._catalogue.language_name(c)} ({c})" for c in (target, source))
            raise Refusal(f"{into} is not available as a target language from {out_of}")
        return model

    async def identify(self, texts: list[str], top: int) -> Sequence[Any]:
        model, characters = self._catalogue.identifier, sum(map(len, texts))
        if characters <= _AT_ONCE:
            return best_labels(texts, model, top)
        return await self._batcher.run(best_labels, texts, model, top, cost=characters // 500)

    async def _detect_sources(self, texts: list[str], target: str) -> list[tuple[str, float]]:
        """Each text's language. A doubtful one gives way to the likeliest that has a translator."""
        identifier = self._catalogue.identifier
        pairs = self._catalogue.translators
        usable = [base_language(source) for source, other in pairs if closest_tag(target, [other])]
        usable = [code for code in usable if code in identifier.labels]
        found = []
        for text, ((code, chance),) in zip(texts, await self.identify(texts, 1), strict=True):
            sure = chance >= _SURE and (len(text) >= _SURE_LENGTH or code == base_language(target))
            if usable and code not in (*usable, "und") and not sure:
                chances = identifier.probabilities(text)
                chance, code = max((float(chances[identifier.labels.index(c)]), c) for c in usable)
            found.append((code, chance))
        return found


def public_code(code: str) -> str:
    return _LONG_CODES.get(code, code)


def detection(code: str, probability: float) -> Fields:
    language = "en" if code == "und" else public_code(code)
    return {"confidence": float(round(100 * probability)), "language": language}
