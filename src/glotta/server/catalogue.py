"""The models that a server offers, by name and by language."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from glotta.documents.glossary import Glossary
from glotta.documents.memory import Memory, Pairs
from glotta.errors import OptionError
from glotta.files import StrPath
from glotta.kernels import always_compile
from glotta.models.base import Model
from glotta.models.chatbot.model import Chatbot
from glotta.models.classifier.identifier import Identifier
from glotta.models.classifier.model import Classifier
from glotta.models.language_model.model import LanguageModel
from glotta.models.loading import built_in_names, load_as
from glotta.models.translator.model import Translator
from glotta.server.limits import Refusal
from glotta.text.language_tags import closest_tag, read_tag

Models = Sequence[StrPath] | Mapping[str, StrPath | Model]


class Catalogue:
    """The user's models come first, so they are the default for their kind and their languages."""

    def __init__(
        self,
        models: Models,
        glossary: Glossary | Pairs | None = None,
        memory: Memory | Pairs | None = None,
    ) -> None:
        if isinstance(models, str | Path):
            models = [models]
        named = models if isinstance(models, Mapping) else {Path(m).stem: m for m in models}
        if len(named) < len(models):
            raise OptionError("Two models have the same name. Rename one of the files.")
        built_in = {name: load_as(name, Model, 1) for name in built_in_names()}
        self.models = {name: load_as(model, Model, 1) for name, model in named.items()}
        self.models |= {name: model for name, model in built_in.items() if name not in named}
        self.identifier = load_as(built_in["languages"], Identifier)
        self.translators: dict[tuple[str, str], Translator] = {}
        for model in self.models.values():
            if isinstance(model, Translator) and model.languages:
                source, target = (str(read_tag(tag)) for tag in model.languages)
                self.translators.setdefault((source, target), model)
        self._first = self.find(None, Translator)
        self._terms = self._first.terms(glossary, memory)

    def terms(self, model: Translator, glossary: Sequence[tuple[str, str]]) -> dict[str, Any]:
        """The keywords for a model's call. A request's glossary replaces the server's."""
        alike = model is self._first or (
            model.languages and model.languages == self._first.languages
        )
        served, memory = self._terms if alike else (None, None)
        return model.terms([*glossary] or served, memory)._asdict()

    def warm_up(self) -> None:
        """Load every compiled kernel now, so that no request waits for one."""
        always_compile()
        self.identifier.spans("Hello")
        for model in self.models.values():
            if isinstance(model, Translator):
                model.translate("Hello" if model.can_read("Hello") else "")
            elif isinstance(model, Classifier):
                model.classify("Hello", top=1)
            elif isinstance(model, LanguageModel):
                model.suggest(["Hello ", "Hello thre"])
            elif isinstance(model, Chatbot):
                model.reply("Hello")

    def find[M: Model](self, name: str | None, kind: type[M]) -> M:
        """The model of this name, or else the first, among those of a kind."""
        fitting = {key: model for key, model in self.models.items() if isinstance(model, kind)}
        if not fitting:
            raise Refusal(f"No {kind.kind} is loaded. Start the server with -m MODEL.")
        if name is not None and name not in fitting:
            raise Refusal(f"No {kind.kind} has that name. Choose from: {', '.join(fitting)}.")
        return fitting[name or next(iter(fitting))]

    def translator(self, source: str, target: str) -> Translator | None:
        """The one for these languages, or for the closest variants of them."""
        pairs = [pair for pair in self.translators if closest_tag(source, pair[:1])]
        into = closest_tag(target, [pair[1] for pair in pairs])
        out_of = closest_tag(source, [pair[0] for pair in pairs if pair[1] == into])
        return self.translators[out_of, into] if out_of and into else None

    def language_name(self, tag: str) -> str:
        language, *variant = read_tag(tag)
        name = self.identifier.names.get(language, language)
        return f"{name} ({'-'.join(filter(None, variant))})" if any(variant) else name

    def describe(self) -> list[dict[str, Any]]:
        return [{"name": name} | _description(model) for name, model in self.models.items()]


def _description(model: Model) -> dict[str, Any]:
    found: dict[str, Any] = {"kind": model.kind, "languages": None}
    if isinstance(model, Translator):
        found["languages"] = model.languages
        found["reads"] = "sentences" if model.codec.of_sentences else "words"
    elif isinstance(model, Classifier):
        found["labels"] = model.labels
        found["several_labels"] = bool(model.tagging)
        found["spans"] = isinstance(model, Identifier)
    return found


def best_labels(
    texts: list[str], model: Classifier, top: int | None, threshold: float | None = None
) -> Sequence[Any]:
    """`classify` or `tags`, with their arguments in the order that a batch gives them."""
    if top is None and model.tagging:
        return model.tags(texts, threshold=threshold)
    return model.classify(texts, top=top or 1, threshold=threshold or 0)
