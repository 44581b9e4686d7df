"""Training a chatbot: each turn of a conversation, given the turns before it."""

from collections.abc import Iterable, Sequence

from glotta.models.chatbot.conversation import ConversationBot, encode_contexts
from glotta.models.chatbot.model import CONTEXT_TURNS
from glotta.models.codec import Codec
from glotta.text.tokenizers import TOKENIZERS, normalise
from glotta.training import defaults
from glotta.training.data.corpus import Corpus
from glotta.training.data.statistics import Record
from glotta.training.options import ChatbotOptions
from glotta.training.recipe import Recipe
from glotta.training.tasks.base import Examples, Extras, Task


class ChatbotTask(Task[ChatbotOptions, ConversationBot]):
    model = ConversationBot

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
        converses = any(len(record) > 2 for record in self.statistics.sample)
        converses |= bool(self.start and self.start.file.settings["converses"])
        return {"converses": converses, "questions": []}, {}
