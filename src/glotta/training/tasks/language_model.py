"""Training a language model: lines of text, read as one stream."""

from collections.abc import Sequence

from glotta.models.codec import Codec
from glotta.models.language_model.model import LanguageModel
from glotta.text.tokenizer_choice import choose_tokenizer, has_closed_vocabulary
from glotta.text.tokenizers import TOKENIZERS, normalise
from glotta.training import defaults
from glotta.training.data.statistics import Record
from glotta.training.options import TrainingOptions
from glotta.training.recipe import Recipe
from glotta.training.tasks.base import Examples, Task


class LanguageModelTask(Task[TrainingOptions, LanguageModel]):
    model = LanguageModel
    longest = None

    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        return [], [normalise(line) for (line,) in records]

    def new_codec(self) -> Codec:
        lines = [line for line in self.sides(self.statistics.sample)[1] if line]
        closed = has_closed_vocabulary(lines)
        kind = self.options.tokenizer or ("word" if closed else choose_tokenizer(lines))
        size = self.subword_count(lines) if kind == "subword" else defaults.WORDS
        tokenizer = TOKENIZERS[kind].learn(lines, self.options.vocabulary or size)
        return Codec(tokenizer, tokenizer)

    def examples(self, codec: Codec, records: Sequence[Record]) -> Examples:
        return [], codec.encode_targets(self.sides(records)[1])

    def recipe(self, inputs: defaults.RecipeInputs) -> Recipe:
        return defaults.language_model_recipe(inputs)
