"""What differs between training a translator, a chatbot and a language model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from numpy.typing import NDArray

from glotta.documents.profile import DocumentProfile
from glotta.documents.protect import kept_kinds, mask_pair
from glotta.models.chatbot.model import CONTEXT_TURNS, Chatbot, encode_contexts
from glotta.models.classifier.identify import identify
from glotta.models.codec import Case, Codec
from glotta.models.language_model.model import LanguageModel
from glotta.models.neural import NeuralModel
from glotta.models.translator.model import Translator
from glotta.models.translator.profile import read_profile
from glotta.text.tokenizer_choice import choose_tokenizer, choose_tokenizers, has_closed_vocabulary
from glotta.text.tokenizers import TOKENIZERS, normalise, visible
from glotta.training import defaults
from glotta.training.data.copying import choose_patterns, copying_pairs
from glotta.training.data.statistics import CorpusStatistics, Record
from glotta.training.options import Options

T = TypeVar("T")
Tokens = list[list[int]]
Base = NeuralModel | None  # the model that is trained further
Extras = tuple[dict[str, Any], dict[str, NDArray[Any]]]  # settings and arrays

_ANY_NUMBER = 1_000_000
_LEAST_TO_HOLD_OUT = 250  # distinct sources
_FEW_QUESTIONS = 3000
_LEAST_TO_IDENTIFY = 20  # pairs, to overrule the languages of a model that is trained further
_LOOKED_AT = 10_000  # pairs


class Task:
    """A translator's training, which the other two tasks vary."""

    model: ClassVar[type[NeuralModel]] = Translator
    # The loss starts to rise from overconfidence while translations still improve.
    judged_by = "valid_error"
    longest: int | None = 512  # tokens on a side
    recipe = staticmethod(defaults.translator_recipe)

    def held_out(self, statistics: CorpusStatistics) -> frozenset[int]:
        return statistics.held_out_keys(_LEAST_TO_HOLD_OUT)

    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        """The normalised texts that each side's tokenizer learns from."""
        sources = [visible(normalise(source)) for source, _ in records]
        return sources, [normalise(target) for _, target in records]

    def codec(self, statistics: CorpusStatistics, options: Options) -> Codec:
        sources, targets = self.sides(statistics.sample)
        paper = options.preset == "sutskever"
        reverse = paper if options.reverse_source is None else options.reverse_source
        case = _case_of(sources)
        given = options.tokenizer or ("word" if paper else None)
        kinds = [given, given] if given else [*choose_tokenizers(sources, targets)]
        characters = sum(map(len, targets)) * statistics.count / len(statistics.sample)
        subwords = defaults.subword_count(characters)
        words = defaults.PAPER_VOCABULARIES if paper else (defaults.WORDS, defaults.WORDS)
        sizes = [
            options.vocabulary or {"subword": subwords, "word": cap, "char": _ANY_NUMBER}[kind]
            for kind, cap in zip(kinds, words, strict=True)
        ]
        verbatim = self.verbatim(sources, targets) if kinds == ["subword", "subword"] else ()
        if kinds == ["subword", "subword"] and not paper:
            pairs = _masked(sources, targets, verbatim)
            both = TOKENIZERS["subword"].learn([text for pair in pairs for text in pair], sizes[1])
            return Codec(both, both, case, reverse, verbatim)
        source = TOKENIZERS[kinds[0]].learn(sources, sizes[0])
        target = TOKENIZERS[kinds[1]].learn(targets, sizes[1])
        return Codec(source, target, case, reverse, verbatim)

    def verbatim(self, sources: list[str], targets: list[str]) -> tuple[str, ...]:
        """The kinds of parts that go around the network."""
        if self.model is not Translator:
            return ()
        return kept_kinds(_spread([*zip(sources, targets, strict=True)], _LOOKED_AT))

    def extended(self, codec: Codec, statistics: CorpusStatistics) -> Codec:
        """An earlier model's codec, with what the new data needs added."""
        sources, targets = self.sides(statistics.sample)
        kinds = self.verbatim(sources, targets) if codec.of_sentences else ()
        verbatim = tuple(kind for kind in kinds if kind in (codec.verbatim or kinds))
        sources = [codec.fold(source) for source in sources]
        if codec.shared:
            source = target = codec.target.extended(sources + targets)
        else:
            source, target = codec.source.extended(sources), codec.target.extended(targets)
        return replace(codec, source=source, target=target, verbatim=verbatim)

    def examples(self, codec: Codec, records: Sequence[Record]) -> tuple[Tokens, Tokens]:
        return _encoded(codec, _masked(*self.sides(records), codec.verbatim))

    def extra_examples(self, codec: Codec, records: Sequence[Record]) -> tuple[Tokens, Tokens]:
        """Examples that are made up from the records, for training only."""
        if not codec.verbatim:
            return [], []
        patterns = _masked(*self.sides(choose_patterns(records)), codec.verbatim)
        return _encoded(codec, copying_pairs(patterns))

    def extras(
        self, codec: Codec, statistics: CorpusStatistics, options: Options, base: Base
    ) -> Extras:
        """What the model's file holds beside its network."""
        sources, targets = self.sides(statistics.sample)
        earlier = base.file.settings.get("languages") if base else None
        languages = options.language_pair or None
        if not codec.of_sentences:
            return {"languages": languages or earlier}, {}
        if not languages and not (earlier and len(sources) < _LEAST_TO_IDENTIFY):
            languages = _languages(sources, targets)
        languages = languages or earlier
        profile = DocumentProfile.learn(sources, targets, languages[0] if languages else "en")
        if base:
            profile = profile.added_to(read_profile(base.file, codec))
        return {"languages": languages} | profile.settings(), profile.arrays()


class ChatbotTask(Task):
    model = Chatbot
    judged_by = "valid_loss"
    recipe = staticmethod(defaults.chatbot_recipe)

    def held_out(self, statistics: CorpusStatistics) -> frozenset[int]:
        return frozenset() if _few_questions(statistics) else super().held_out(statistics)

    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        prompts = [normalise(turn) for record in records for turn in record[:-1]]
        return prompts, [normalise(turn) for record in records for turn in record[1:]]

    def codec(self, statistics: CorpusStatistics, options: Options) -> Codec:
        prompts, replies = self.sides(statistics.sample)
        texts = [prompt.lower() for prompt in prompts] + replies
        kind = options.tokenizer or "subword"
        size = defaults.subword_count(
            sum(map(len, replies)) * statistics.count / len(statistics.sample)
        )
        size = options.vocabulary or (size if kind == "subword" else defaults.WORDS)
        tokenizer = TOKENIZERS[kind].learn(texts, size)
        return Codec(tokenizer, tokenizer, "lower", bool(options.reverse_source))

    def examples(self, codec: Codec, records: Sequence[Record]) -> tuple[Tokens, Tokens]:
        places = [(record, turn) for record in records for turn in range(1, len(record))]
        contexts = [record[max(0, turn - CONTEXT_TURNS) : turn] for record, turn in places]
        replies = [normalise(record[turn]) for record, turn in places]
        return encode_contexts(codec, contexts), codec.encode_targets(replies)

    def extras(
        self, codec: Codec, statistics: CorpusStatistics, options: Options, base: Base
    ) -> Extras:
        return {"converses": _converses(statistics), "questions": _few_questions(statistics)}, {}


class LanguageModelTask(Task):
    model = LanguageModel
    judged_by = "valid_loss"
    longest = None
    recipe = staticmethod(defaults.language_model_recipe)

    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        return [], [normalise(line) for (line,) in records]

    def codec(self, statistics: CorpusStatistics, options: Options) -> Codec:
        lines = [line for line in self.sides(statistics.sample)[1] if line]
        closed = has_closed_vocabulary(lines)
        kind = options.tokenizer or ("word" if closed else choose_tokenizer(lines))
        characters = sum(map(len, lines)) * statistics.count / len(statistics.sample)
        size = defaults.subword_count(characters) if kind == "subword" else defaults.WORDS
        tokenizer = TOKENIZERS[kind].learn(lines, options.vocabulary or size)
        return Codec(tokenizer, tokenizer)

    def examples(self, codec: Codec, records: Sequence[Record]) -> tuple[Tokens, Tokens]:
        return [], codec.encode_targets(self.sides(records)[1])

    def extras(
        self, codec: Codec, statistics: CorpusStatistics, options: Options, base: Base
    ) -> Extras:
        return {}, {}


def _spread(items: list[T], most: int) -> list[T]:
    return items[:: len(items) // most + 1]


def _languages(*sides: list[str]) -> list[str] | None:
    """The language of each side, if each has a clear one."""
    samples = [_spread(side, 300) for side in sides]
    found = [Counter(identify(sample).labels).most_common(1)[0] for sample in samples]
    clear = all(label != "und" and count > len(samples[0]) / 2 for label, count in found)
    return [label for label, _ in found] if clear else None


def _masked(sources: list[str], targets: list[str], kinds: Sequence[str]) -> list[tuple[str, str]]:
    return [mask_pair(*pair, kinds)[:2] for pair in zip(sources, targets, strict=True)]


def _encoded(codec: Codec, pairs: list[tuple[str, str]]) -> tuple[Tokens, Tokens]:
    sources, targets = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return codec.encode_sources(sources), codec.encode_targets(targets)


def _converses(statistics: CorpusStatistics) -> bool:
    return any(len(record) > 2 for record in statistics.sample)


def _few_questions(statistics: CorpusStatistics) -> list[str]:
    """The questions of a bot so small that it must learn every answer. None for any other."""
    if _converses(statistics) or len(statistics.lowest_keys) > _FEW_QUESTIONS:
        return []
    return list(dict.fromkeys(normalise(record[0]) for record in statistics.sample))


def _case_of(sources: list[str]) -> Case:
    text = "".join(sources)
    if text.islower() or text.isupper():
        return "lower" if text.islower() else "upper"
    return "mixed" if not any(map(str.isupper, sources)) else "any"
