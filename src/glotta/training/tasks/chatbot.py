"""Training a chatbot: each turn of a conversation, given the turns before it."""

from collections.abc import Iterable, Sequence

from glotta.models.chatbot.model import CONTEXT_TURNS, Chatbot, encode_contexts
from glotta.models.codec import Codec
from glotta.text.tokenizers import TOKENIZERS, normalise
from glotta.training import defaults
from glotta.training.data.corpus import Corpus
from glotta.training.data.statistics import Record
from glotta.training.options import Seq2SeqOptions
from glotta.training.recipe import Recipe
from glotta.training.tasks.base import Examples, Extras, Task

_FEW_QUESTIONS = 3000


class ChatbotTask(Task[Seq2SeqOptions, Chatbot]):
    model = Chatbot

    def held_out(self) -> frozenset[int]:
        return frozenset() if self._few_questions() else super().held_out()

    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        prompts = [normalise(turn) for record in records for turn in record[:-1]]
        return prompts, [normalise(turn) for record in records for turn in record[1:]]

    def new_codec(self) -> Codec:
        options, (prompts, replies) = self.options, self.sides(self.statistics.sample)
        texts = [prompt.lower() for prompt in prompts] + replies
        kind = options.tokenizer or "subword"
        size = self.subword_count(replies) if kind == "subword" else defaults.WORDS
        tokenizer = TOKENIZERS[kind].learn(texts, options.vocabulary or size)
        return Codec(tokenizer, tokenizer, "lower", bool(options.reverse_source))

    def examples(self, codec: Codec, records: Sequence[Record]) -> Examples:
        places = [(record, turn) for record in records for turn in range(1, len(record))]
        contexts = [record[max(0, turn - CONTEXT_TURNS) : turn] for record, turn in places]
        replies = [normalise(record[turn]) for record, turn in places]
        return encode_contexts(codec, contexts), codec.encode_targets(replies)

    def recipe(self, inputs: defaults.RecipeInputs) -> Recipe:
        return defaults.chatbot_recipe(inputs)

    def extras(self, codec: Codec, data: Iterable[Iterable[Record]], train: Corpus) -> Extras:
        return {"converses": self._converses(), "questions": self._few_questions()}, {}

    def _converses(self) -> bool:
        return any(len(record) > 2 for record in self.statistics.sample)

    def _few_questions(self) -> list[str]:
        """The questions of a bot so small that it must learn every answer. None for any other."""
        if self._converses() or len(self.statistics.lowest_keys) > _FEW_QUESTIONS:
            return []
        return list(dict.fromkeys(normalise(record[0]) for record in self.statistics.sample))
