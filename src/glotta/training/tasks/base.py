"""What the one training loop needs to know about a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from numpy.typing import NDArray

from glotta.models.codec import Codec
from glotta.models.loading import load_as
from glotta.models.neural import NeuralModel
from glotta.training import defaults
from glotta.training.data.corpus import Corpus
from glotta.training.data.statistics import CorpusStatistics, Record
from glotta.training.options import TrainingOptions
from glotta.training.recipe import Recipe

Tokens = list[list[int]]
Examples = tuple[Tokens, Tokens]  # sources and targets; a language model has no sources
Extras = tuple[dict[str, Any], dict[str, NDArray[Any]]]  # settings and arrays

_LEAST_TO_HOLD_OUT = 250  # distinct sources


@dataclass
class Task[OptionsT: TrainingOptions, ModelT: NeuralModel](ABC):
    options: OptionsT
    statistics: CorpusStatistics
    base: ModelT | None  # the model that is trained further

    model: ClassVar[type[Any]]
    judged_by: ClassVar[str] = "valid_loss"  # the measure that picks the best weights
    longest: ClassVar[int | None] = 512  # tokens on a side

    @classmethod
    def load_base(cls, options: OptionsT) -> ModelT | None:
        return None if options.start_from is None else load_as(options.start_from, cls.model)

    @property
    def start(self) -> ModelT | None:
        """The model whose weights the run starts from."""
        return None if self.options.fresh_weights else self.base

    @abstractmethod
    def sides(self, records: Sequence[Record]) -> tuple[list[str], list[str]]:
        """The normalised texts that each side's tokenizer learns from."""

    @abstractmethod
    def new_codec(self) -> Codec: ...

    @abstractmethod
    def examples(self, codec: Codec, records: Sequence[Record]) -> Examples: ...

    @abstractmethod
    def recipe(self, inputs: defaults.RecipeInputs) -> Recipe: ...

    def codec(self) -> Codec:
        """A new codec, or else the base model's with what the new data needs added."""
        if self.base is None:
            return self.new_codec()
        codec, (sources, targets) = self.base.codec, self.sides(self.statistics.sample)
        sources = [codec.fold(source) for source in sources]
        if codec.shared:
            source = target = codec.target.extended(sources + targets)
        else:
            source, target = codec.source.extended(sources), codec.target.extended(targets)
        return replace(codec, source=source, target=target)

    def held_out(self) -> frozenset[int]:
        """The keys of the records to validate on."""
        return self.statistics.held_out_keys(_LEAST_TO_HOLD_OUT)

    def augmented(self, codec: Codec, records: Sequence[Record]) -> Examples:
        """Variants of some of the records, for training only."""
        return [], []

    def synthetic(self, codec: Codec, sample: list[Record]) -> Iterator[Examples]:
        """Examples that are made from a sample of the training records as a whole."""
        yield from ()

    def replayed(self) -> list[Record]:
        """Records that stand in for the data that the base model learnt from."""
        return []

    def extras(self, codec: Codec, data: Iterable[Iterable[Record]], train: Corpus) -> Extras:
        """What the model's file holds beside its network."""
        return {}, {}

    def finished(
        self, model: ModelT, train: Corpus, valid: Corpus | None, recipe: Recipe
    ) -> ModelT:
        """The model with whatever is fitted to the trained network. `valid` is held-out data."""
        return model

    def subword_count(self, texts: list[str]) -> int:
        """The size of a vocabulary, given the targets of the sample."""
        scale = self.statistics.count / len(self.statistics.sample)
        return defaults.subword_count(sum(map(len, texts)) * scale)
