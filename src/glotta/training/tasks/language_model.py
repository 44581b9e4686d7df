"""Training a language model: lines of text, read as one stream."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from glotta.data.records import batched
from glotta.models.codec import Codec
from glotta.models.language_model.model import LanguageModel
from glotta.models.language_model.word_list import WordList, listable
from glotta.text.tokenizer_choice import choose_tokenizer, has_closed_vocabulary
from glotta.text.tokenizers import TOKENIZERS, Tokenizer, normalise, straight_quotes, visible
from glotta.training import defaults
from glotta.training.cache_fitting import fit_cache
from glotta.training.data.corpus import Corpus
from glotta.training.data.statistics import Record
from glotta.training.options import TrainingOptions
from glotta.training.recipe import Recipe
from glotta.training.tasks.base import Examples, Extras, Task

_MOST_COUNTED = 2_000_000  # distinct words, beyond which the rarer half is forgotten
_LEAST_TO_FIT = 300  # tokens
_TOKENS_A_PLACE, _MOST_PLACES = 12, 4000  # of the validation text, at which the cache is fitted


def word_counts(lines: Iterable[str], tokenizer: Tokenizer) -> Counter[str]:
    chunks, counts = Counter[str](), Counter[str]()
    for some in batched(lines, 2000):
        chunks.update(" ".join(some).split())
        if len(chunks) > _MOST_COUNTED:
            chunks = Counter(dict(chunks.most_common(_MOST_COUNTED // 2)))
    for chunk, count in chunks.items():
        for word in listable(_plain(chunk).split(), tokenizer):
            counts[word] += count
    return counts


def _plain(line: str) -> str:
    return straight_quotes(visible(normalise(line)))


class LanguageModelTask(Task[TrainingOptions, LanguageModel]):
    model = LanguageModel
    longest = None

    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        return [], [_plain(line) for (line,) in records]

    def new_codec(self) -> Codec:
        lines = [line for line in self.sides(self.statistics.sample)[1] if line]
        closed = has_closed_vocabulary(lines)
        kind = self.options.tokenizer or ("word" if closed else choose_tokenizer(lines))
        size = self.subword_count(lines) if kind == "subword" else defaults.WORDS
        tokenizer = TOKENIZERS[kind].learn(lines, self.options.vocabulary or size)
        return Codec(tokenizer, tokenizer)

    def codec(self) -> Codec:
        return replace(super().codec(), plain_quotes=True)

    def examples(self, codec: Codec, records: Sequence[Record]) -> Examples:
        return [], codec.encode_targets(self.sides(records)[1])

    def recipe(self, inputs: defaults.RecipeInputs) -> Recipe:
        return defaults.language_model_recipe(inputs)

    def extras(self, codec: Codec, data: Iterable[Iterable[Record]], train: Corpus) -> Extras:
        counts = word_counts((line for (line,) in chain(*data)), codec.target)
        if self.base:
            counts.update(self.base.word_list.form_counts())
        return {}, WordList.of(counts, codec.target).arrays()

    def finished(
        self, model: LanguageModel, train: Corpus, valid: Corpus | None, recipe: Recipe
    ) -> LanguageModel:
        """With too little validation text, a model that is trained further keeps its cache."""
        tokens = np.asarray(valid.targets.tokens[: recipe.valid_tokens] if valid else [])
        if len(tokens) >= _LEAST_TO_FIT:
            places = min(max(len(tokens) // _TOKENS_A_PLACE, _LEAST_TO_FIT), _MOST_PLACES)
            cache = fit_cache(model, tokens[: _MOST_PLACES * 20], train.target_counts, places)
        elif cache := self.base.cache if self.base else None:
            new = 0, len(model.tokenizer) - len(cache.rarity)
            cache = replace(cache, rarity=np.pad(cache.rarity, new, "maximum"))
        if not cache:
            return model
        file = replace(model.file, arrays=model.file.arrays | cache.arrays())
        return LanguageModel(file, self.options.threads)
