"""What differs between training a translator, a chatbot and a language model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from numpy.typing import NDArray

from glotta.models.chatbot import CONTEXT_TURNS, Chatbot, encode_contexts
from glotta.models.codec import Case, Codec
from glotta.models.habits import Habits
from glotta.models.identify import identify
from glotta.models.language_model import LanguageModel
from glotta.models.neural import NeuralModel
from glotta.models.translator import Translator
from glotta.text.tokenizer_choice import choose_tokenizer, choose_tokenizers, has_closed_vocabulary
from glotta.text.tokenizers import TOKENIZERS, tidy, visible
from glotta.text.verbatim import kept_kinds, mask_pair
from glotta.training import defaults
from glotta.training.copying import choose_patterns, copying_pairs
from glotta.training.options import Options
from glotta.training.survey import Record, Survey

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

    def held_out(self, survey: Survey) -> frozenset[int]:
        return survey.held_out_keys(_LEAST_TO_HOLD_OUT)

    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        """The tidy texts that each side's tokenizer learns from."""
        sources = [visible(tidy(source)) for source, _ in records]
        return sources, [tidy(target) for _, target in records]

    def codec(self, survey: Survey, options: Options) -> Codec:
        sources, targets = self.sides(survey.sample)
        paper = options.preset == "sutskever"
        reverse = paper if options.reverse_source is None else options.reverse_source
        case = _case_of(sources)
        given = options.tokenizer or ("word" if paper else None)
        kinds = [given, given] if given else [*choose_tokenizers(sources, targets)]
        characters = sum(map(len, targets)) * survey.count / len(survey.sample)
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

    def extended(self, codec: Codec, survey: Survey) -> Codec:
        """An earlier model's codec, with what the new data needs added."""
        sources, targets = self.sides(survey.sample)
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

    def extras(self, codec: Codec, survey: Survey, options: Options, base: Base) -> Extras:
        """What the model's file holds beside its network."""
        sources, targets = self.sides(survey.sample)
        earlier = base.file.settings.get("languages") if base else None
        languages = options.language_pair or None
        if not codec.of_sentences:
            return {"languages": languages or earlier}, {}
        if not languages and not (earlier and len(sources) < _LEAST_TO_IDENTIFY):
            languages = _languages(sources, targets)
        languages = languages or earlier
        habits = Habits.learn(sources, targets, languages[0] if languages else "en")
        if base:
            habits = habits.added_to(Habits.read(base.file, codec))
        return {"languages": languages} | habits.settings(), habits.arrays()


class ChatbotTask(Task):
    model = Chatbot
    judged_by = "valid_loss"
    recipe = staticmethod(defaults.chatbot_recipe)

    def held_out(self, survey: Survey) -> frozenset[int]:
        return frozenset() if _few_questions(survey) else super().held_out(survey)

    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        prompts = [tidy(turn) for record in records for turn in record[:-1]]
        return prompts, [tidy(turn) for record in records for turn in record[1:]]

    def codec(self, survey: Survey, options: Options) -> Codec:
        prompts, replies = self.sides(survey.sample)
        texts = [prompt.lower() for prompt in prompts] + replies
        kind = options.tokenizer or "subword"
        size = defaults.subword_count(sum(map(len, replies)) * survey.count / len(survey.sample))
        size = options.vocabulary or (size if kind == "subword" else defaults.WORDS)
        tokenizer = TOKENIZERS[kind].learn(texts, size)
        return Codec(tokenizer, tokenizer, "lower", bool(options.reverse_source))

    def examples(self, codec: Codec, records: Sequence[Record]) -> tuple[Tokens, Tokens]:
        places = [(record, turn) for record in records for turn in range(1, len(record))]
        contexts = [record[max(0, turn - CONTEXT_TURNS) : turn] for record, turn in places]
        replies = [tidy(record[turn]) for record, turn in places]
        return encode_contexts(codec, contexts), codec.encode_targets(replies)

    def extras(self, codec: Codec, survey: Survey, options: Options, base: Base) -> Extras:
        return {"converses": _converses(survey), "questions": _few_questions(survey)}, {}


class LanguageModelTask(Task):
    model = LanguageModel
    judged_by = "valid_loss"
    longest = None
    recipe = staticmethod(defaults.language_model_recipe)

    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        return [], [tidy(line) for (line,) in records]

    def codec(self, survey: Survey, options: Options) -> Codec:
        lines = [line for line in self.sides(survey.sample)[1] if line]
        closed = has_closed_vocabulary(lines)
        kind = options.tokenizer or ("word" if closed else choose_tokenizer(lines))
        characters = sum(map(len, lines)) * survey.count / len(survey.sample)
        size = defaults.subword_count(characters) if kind == "subword" else defaults.WORDS
        tokenizer = TOKENIZERS[kind].learn(lines, options.vocabulary or size)
        return Codec(tokenizer, tokenizer)

    def examples(self, codec: Codec, records: Sequence[Record]) -> tuple[Tokens, Tokens]:
        return [], codec.encode_targets(self.sides(records)[1])

    def extras(self, codec: Codec, survey: Survey, options: Options, base: Base) -> Extras:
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


def _converses(survey: Survey) -> bool:
    return any(len(record) > 2 for record in survey.sample)


def _few_questions(survey: Survey) -> list[str]:
    """The questions of a bot so small that it must learn every answer. None for any other."""
    if _converses(survey) or len(survey.lowest_keys) > _FEW_QUESTIONS:
        return []
    return list(dict.fromkeys(tidy(record[0]) for record in survey.sample))


def _case_of(sources: list[str]) -> Case:
    text = "".join(sources)
    if text.islower() or text.isupper():
        return "lower" if text.islower() else "upper"
    return "mixed" if not any(map(str.isupper, sources)) else "any"
