"""Training a translator: pairs of sentences, or of words and symbols."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from glotta.data.records import batched
from glotta.documents.profile import DocumentProfile
from glotta.documents.protect import kept_kinds, mask_pair
from glotta.models.classifier.main_language import main_language
from glotta.models.codec import Case, Codec
from glotta.models.translator.model import Translator
from glotta.models.translator.profile import read_profile
from glotta.text.tokenizer_choice import choose_tokenizers
from glotta.text.tokenizers import TOKENIZERS, SubwordTokenizer, normalise, straight_quotes, visible
from glotta.training import defaults
from glotta.training.data.copying import choose_patterns, copying_pairs
from glotta.training.data.corpus import Corpus
from glotta.training.data.hints import hinted_pairs
from glotta.training.data.shortlist import SIZES, learn_shortlist
from glotta.training.data.statistics import Record
from glotta.training.options import TranslatorOptions
from glotta.training.recipe import Recipe
from glotta.training.tasks.base import Examples, Extras, Task

T = TypeVar("T")

_ANY_NUMBER = 1_000_000
_LEAST_TO_IDENTIFY = 20  # pairs, to overrule the languages of a model that is trained further
_LEAST_FOR_HINTS = 100_000  # pairs
_LOOKED_AT = 10_000  # pairs


class TranslatorTask(Task[TranslatorOptions, Translator]):
    model = Translator
    # The loss starts to rise from overconfidence while translations still improve.
    judged_by = "valid_error"

    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        sources = [visible(normalise(source)) for source, _ in records]
        return sources, [normalise(target) for _, target in records]

    @cached_property
    def _sample(self) -> tuple[list[str], list[str]]:
        return self.sides(self.statistics.sample)

    def new_codec(self) -> Codec:
        options, (sources, targets) = self.options, self._sample
        sources = [*map(straight_quotes, sources)]
        paper = options.preset == "sutskever"
        reverse = paper if options.reverse_source is None else options.reverse_source
        given = options.tokenizer or ("word" if paper else None)
        kinds = [given, given] if given else [*choose_tokenizers(sources, targets)]
        words = defaults.PAPER_VOCABULARIES if paper else (defaults.WORDS, defaults.WORDS)
        sizes = [
            options.vocabulary
            or {"word": cap, "char": _ANY_NUMBER}.get(kind, self.subword_count(targets))
            for kind, cap in zip(kinds, words, strict=True)
        ]
        sentences = all(issubclass(TOKENIZERS[kind], SubwordTokenizer) for kind in kinds)
        protected = self._protected_kinds() if sentences else ()
        if sentences and not paper:
            texts = [text for pair in _masked(sources, targets, protected) for text in pair]
            source = target = TOKENIZERS[kinds[1]].learn(texts, sizes[1])
        else:
            source = TOKENIZERS[kinds[0]].learn(sources, sizes[0])
            target = TOKENIZERS[kinds[1]].learn(targets, sizes[1])
        return Codec(source, target, _case_of(sources), reverse, protected, plain_quotes=True)

    def codec(self) -> Codec:
        codec = super().codec()
        if self.base is None or not codec.of_sentences:
            return codec
        kinds = self._protected_kinds()
        return replace(codec, verbatim=tuple(k for k in kinds if k in (codec.verbatim or kinds)))

    def _protected_kinds(self) -> tuple[str, ...]:
        """The kinds of spans that go around the network."""
        return kept_kinds(_spread([*zip(*self._sample, strict=True)], _LOOKED_AT))

    def examples(self, codec: Codec, records: Sequence[Record]) -> Examples:
        return _encoded(codec, _masked(*self.sides(records), codec.verbatim))

    def augmented(self, codec: Codec, records: Sequence[Record]) -> Examples:
        if not codec.verbatim:
            return [], []
        patterns = _masked(*self.sides(choose_patterns(records)), codec.verbatim)
        return _encoded(codec, copying_pairs(patterns))

    def synthetic(self, codec: Codec, sample: list[Record]) -> Iterator[Examples]:
        if self._teaches_hints(codec):
            pairs = hinted_pairs(_masked(*self.sides(sample), codec.verbatim))
            yield from (_encoded(codec, chunk) for chunk in batched(pairs, _LOOKED_AT))

    def _teaches_hints(self, codec: Codec) -> bool:
        """It takes many pairs to align words well, and a shared vocabulary to copy a hint."""
        return codec.shared and self.statistics.count >= _LEAST_FOR_HINTS

    def recipe(self, inputs: defaults.RecipeInputs) -> Recipe:
        return defaults.translator_recipe(inputs)

    def extras(self, codec: Codec, train: Corpus) -> Extras:
        base, (sources, targets) = self.base, self._sample
        earlier = list(base.languages) if base and base.languages else None
        languages = self.options.language_pair or None
        if not codec.of_sentences:
            return {"languages": languages or earlier}, {}
        if not languages and not (earlier and len(sources) < _LEAST_TO_IDENTIFY):
            found = [*filter(None, map(main_language, (sources, targets)))]
            languages = found if len(found) == 2 else None
        languages = languages or earlier
        profile = DocumentProfile.learn(sources, targets, languages[0] if languages else "en")
        profile = replace(profile, takes_hints=self._teaches_hints(codec))
        if base:
            profile = profile.added_to(read_profile(base.file, codec))
        arrays = profile.arrays()
        if codec.shared and len(codec.target) in SIZES and (base is None or base.shortlist):
            arrays |= learn_shortlist(train, base.shortlist if base else None).arrays()
        return {"languages": languages} | profile.settings(), arrays


def _spread(items: list[T], most: int) -> list[T]:
    return items[:: len(items) // most + 1]


def _masked(sources: list[str], targets: list[str], kinds: Sequence[str]) -> list[tuple[str, str]]:
    return [mask_pair(*pair, kinds)[:2] for pair in zip(sources, targets, strict=True)]


def _encoded(codec: Codec, pairs: list[tuple[str, str]]) -> Examples:
    sources, targets = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return codec.encode_sources(sources), codec.encode_targets(targets)


def _case_of(sources: list[str]) -> Case:
    text = "".join(sources)
    if text.islower() or text.isupper():
        return "lower" if text.islower() else "upper"
    return "mixed" if not any(map(str.isupper, sources)) else "any"
