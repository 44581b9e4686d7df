"""Training a translator: pairs of sentences, or of words and symbols."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

from glotta.data.records import batched
from glotta.documents.memory import key_of_source
from glotta.documents.profile import DocumentProfile
from glotta.documents.protect import kept_kinds, mask_pair
from glotta.models.classifier.main_language import main_language
from glotta.models.codec import Case, Codec
from glotta.models.translator.lines import lines_array
from glotta.models.translator.model import Translator
from glotta.models.translator.profile import read_profile
from glotta.text.capitals import truecased_pair
from glotta.text.language_tags import base_language
from glotta.text.tokenizer_choice import choose_tokenizers
from glotta.text.tokenizers import TOKENIZERS, normalise, straight_quotes, visible
from glotta.training import defaults
from glotta.training.data.copying import choose_patterns, copying_pairs
from glotta.training.data.corpus import Corpus
from glotta.training.data.hints import hinted_pairs
from glotta.training.data.lexicon import is_lexicon, lexicon_entries
from glotta.training.data.replay import MOST_SOURCES, made_up_sources, off_topic, word_salads
from glotta.training.data.shortlist import SIZES, learn_shortlist
from glotta.training.data.statistics import Record
from glotta.training.options import TranslatorOptions
from glotta.training.recipe import Recipe
from glotta.training.tasks.base import Examples, Extras, Task

_ANY_NUMBER = 1_000_000
_LEAST_TO_IDENTIFY = 20  # pairs, to overrule the languages of a model that is trained further
_LEAST_TO_ALIGN = 100_000  # pairs, for the words of a whole language
_LEAST_HINTS = 20_000  # pairs with hints that a run must read
_LEAST_REPLAYED = 1000  # pairs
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
        kinds, sentences = self._tokenizer_kinds, self._of_sentences
        words = defaults.PAPER_VOCABULARIES if paper else (defaults.WORDS, defaults.WORDS)
        sizes = [
            options.vocabulary
            or {"word": cap, "char": _ANY_NUMBER}.get(kind, self.subword_count(targets))
            for kind, cap in zip(kinds, words, strict=True)
        ]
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

    @property
    def _of_sentences(self) -> bool:
        if self.base:
            return self.base.codec.of_sentences
        return all(TOKENIZERS[kind].subwords for kind in self._tokenizer_kinds)

    @cached_property
    def _tokenizer_kinds(self) -> tuple[str, str]:
        given = self.options.tokenizer or ("word" if self.options.preset else None)
        return (given, given) if given else choose_tokenizers(*self._sample)

    def _protected_kinds(self) -> tuple[str, ...]:
        """The kinds of spans that go around the network."""
        return kept_kinds(_spread([*zip(*self._sample, strict=True)], _LOOKED_AT))

    def examples(self, codec: Codec, records: Sequence[Record]) -> Examples:
        pairs = _masked(*self.sides(records), codec.verbatim)
        if (profile := self._base_profile) and profile.keeps_case and (size := profile.subwords):
            # The network must learn the words in the case in which it will be shown them.
            pairs = [truecased_pair(*pair, profile.forms, size) for pair in pairs]
        return _encoded(codec, pairs)

    @cached_property
    def _base_profile(self) -> DocumentProfile | None:
        return read_profile(self.base.file, self.base.codec) if self.base else None

    def augmented(self, codec: Codec, records: Sequence[Record]) -> Examples:
        if not codec.verbatim:
            return [], []
        patterns = _masked(*self.sides(choose_patterns(records)), codec.verbatim)
        return _encoded(codec, copying_pairs(patterns))

    def synthetic(self, codec: Codec, sample: list[Record]) -> Iterator[Examples]:
        if self._teaches_hints(codec):
            pairs = hinted_pairs(_masked(*self.sides(sample), codec.verbatim))
            yield from (_encoded(codec, chunk) for chunk in batched(pairs, _LOOKED_AT))

    @property
    def _large(self) -> bool:
        return self.statistics.count >= _LEAST_TO_ALIGN

    def _teaches_hints(self, codec: Codec) -> bool:
        return codec.shared and self._large

    def recipe(self, inputs: defaults.RecipeInputs) -> Recipe:
        return defaults.translator_recipe(inputs)

    @cached_property
    def _languages(self) -> tuple[str, ...] | None:
        """Those that the user or the files name, or the text shows, or else the base model's."""
        earlier = self.base.languages if self.base else None
        given = tuple(self.options.language_pair) or self.statistics.languages
        if given or not self._of_sentences:
            return given or earlier
        if earlier and self.statistics.count < _LEAST_TO_IDENTIFY:
            return earlier
        sides = zip(self._sample, earlier or ("", ""), strict=True)
        found = tuple(main_language(texts) or known for texts, known in sides)
        return found if all(found) else None

    @property
    def _adapted(self) -> Translator | None:
        """The base model, if it keeps its job. One that learns other languages forgets its own."""
        if not (start := self.start):
            return None
        pairs = zip(start.languages or (), self._languages or (), strict=False)
        return start if all(base_language(a) == base_language(b) for a, b in pairs) else None

    def replayed(self) -> list[Record]:
        base = self._adapted
        if base is None or base.file.record.get("data") == self.statistics.fingerprint:
            return []
        old = [*base.replay_sources, *_spread([*base.lexicon], MOST_SOURCES)]
        if not old and (profile := self._base_profile):
            old = word_salads([*profile.forms.values()])
        count = max(_LEAST_REPLAYED, 2 * self.statistics.count)
        sources = _spread(off_topic(old, self._sample[0]), count)
        return [pair for pair in zip(sources, base.translate(sources, 1), strict=True) if pair[1]]

    def extras(self, codec: Codec, data: Iterable[Iterable[Record]], train: Corpus) -> Extras:
        base, adapted, (sources, targets) = self.base, self._adapted, self._sample
        settings: dict[str, Any] = {"languages": self._languages and [*self._languages]}
        entries = dict(adapted.lexicon) if adapted else {}
        if not self.options.preset and (is_lexicon(self.statistics.sample) or not self.held_out()):
            entries |= lexicon_entries(chain(*data), codec)
        elif entries:  # the new data has the last word
            for source, _ in chain(*data):
                entries.pop(codec.fold(key_of_source(source)), None)
        arrays = lines_array("lexicon", [text for entry in entries.items() for text in entry])
        if not codec.of_sentences:
            return settings, arrays

        replay = [*made_up_sources(sources), *(adapted.replay_sources if adapted else ())]
        arrays |= lines_array("replay", _spread(replay, 2 * MOST_SOURCES))
        profile = DocumentProfile.learn(sources, targets, (self._languages or ["en"])[0])
        if base:
            profile = profile.added_to(read_profile(base.file, codec))
        if self.options.fresh_weights:
            profile = replace(profile, takes_hints=False)
        earlier = adapted.shortlist if adapted else None
        if (
            codec.shared
            and len(codec.target) in SIZES
            and (earlier or self.start is None or self._large)
        ):
            arrays |= learn_shortlist(train, earlier).arrays()
        return settings | profile.settings(), arrays | profile.arrays()

    def finished(
        self, model: Translator, train: Corpus, valid: Corpus | None, recipe: Recipe
    ) -> Translator:
        """A network that has read too few hints would translate them as text."""
        file, read = model.file, model.file.record["epochs"] * len(self.statistics.sample)
        if not self._teaches_hints(model.codec) or read < _LEAST_HINTS:
            return model
        profile = replace(read_profile(file, model.codec), takes_hints=True)
        return Translator(replace(file, settings=file.settings | profile.settings()), model.threads)


def _spread[T](items: list[T], most: int) -> list[T]:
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
