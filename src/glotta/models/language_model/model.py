"""A model that predicts the next word, scores text and writes more of it."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple, overload

import numpy as np

from glotta.errors import ItemError, OptionError, require_between
from glotta.models.file import ModelFile
from glotta.models.language_model.cache import NeuralCache
from glotta.models.language_model.candidates import Suggestion
from glotta.models.language_model.folding import LineFolding
from glotta.models.language_model.generation import (
    MAX_TOKENS,
    TEMPERATURE,
    TOP_P,
    Sampling,
    continuations,
)
from glotta.models.language_model.scoring import TokenScorer
from glotta.models.language_model.softmax import AdaptiveSoftmax, FullSoftmax
from glotta.models.language_model.stepper import LanguageModelStepper
from glotta.models.language_model.suggester import Suggester
from glotta.models.language_model.typed_text import OwnWords, PassageReader
from glotta.models.language_model.word_list import WordList, listable
from glotta.models.neural import NeuralModel
from glotta.models.texts import normalise_all, strings
from glotta.search.protocol import Floats
from glotta.text.tokenizers import END, visible
from glotta.text.words import count_words

TOP = 3
MAX_CHARACTERS = 1_000_000  # in a text
_BATCH_SIZE = 128  # lines
_TYPING_BATCH_SIZE = 32
_FINAL_MARKS = ".", "?", "!"


class WordScore(NamedTuple):
    """A word's natural-log probability. The word of the line's end is the empty string."""

    word: str
    log_prob: float
    unknown: bool


def perplexity_of(log_prob: float, predictions: int) -> float:
    """The perplexity of `predictions` words and line ends, held below float overflow."""
    return math.exp(min(-log_prob / predictions, 700))


def count_predictions(line: str) -> int:
    """The words of a normalised line, and one for its end."""
    return count_words(visible(line)) + 1


class LanguageModel(NeuralModel):
    """A string gives one answer, and a list gives a list."""

    kind = "language model"

    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        super().__init__(file, threads)
        self.tokenizer = self.codec.target
        size = len(self.tokenizer)
        self.listed_words = WordList.read(file, size)
        self.cache = NeuralCache.read(file, size)
        self.fold = LineFolding(self.codec, self.allowed, lambda: self.word_list)
        self.stepper = LanguageModelStepper(self.network, self.tokenizer, self.fold.quotes)
        adaptive = "softmax.tiers" in file.arrays
        self.softmax = AdaptiveSoftmax(file, size) if adaptive else FullSoftmax(self.network, size)
        self._reader = PassageReader(self.stepper, self.fold)
        self._own_words = lru_cache(maxsize=8)(self._read_own_words)

    @cached_property
    def word_list(self) -> WordList:
        return self.listed_words or WordList.of_vocabulary(self.tokenizer, self.allowed)

    @cached_property
    def _suggester(self) -> Suggester:
        words, listed = self.word_list, self.listed_words is not None
        return Suggester(
            self.stepper, self._reader, self.fold, self.allowed, words, listed, self.cache
        )

    def _describe(self) -> dict[str, Any]:
        words = {"words": len(self.listed_words.counts)} if self.listed_words else {}
        return super()._describe() | words | {"cache": self.cache is not None}

    @overload
    def suggest(  # type: ignore[overload-overlap]
        self, text: str, top: int = ..., *, words: Iterable[str] = ...
    ) -> list[Suggestion]: ...
    @overload
    def suggest(
        self, text: Iterable[str], top: int = ..., *, words: Iterable[str] = ...
    ) -> list[list[Suggestion]]: ...
    def suggest(
        self, text: str | Iterable[str], top: int = TOP, *, words: Iterable[str] = ()
    ) -> list[Suggestion] | list[list[Suggestion]]:
        """The likeliest next words or, if the text ends inside a word, what that word may be.

        `words` are the user's own, such as names, and are offered beside the model's.
        """
        require_between("top", top, 1, 1000)
        if isinstance(words, str):
            raise OptionError("Give words as a list, not as one string.")
        texts, suggester = _checked(strings(text)), self._suggester
        own = self._own_words(tuple(words))
        found = self._in_batches(
            [min(len(each), 256) for each in texts],
            max(1, _TYPING_BATCH_SIZE * TOP // max(top, TOP)),
            lambda batch: suggester.suggest([texts[index] for index in batch], top, own),
        )
        return found[0] if isinstance(text, str) else found

    def _read_own_words(self, words: tuple[str, ...]) -> OwnWords:
        chunks = self.fold.quotes(visible(" ".join(normalise_all(words)))).split()
        return OwnWords().added(listable(chunks, self.tokenizer))

    @overload
    def score(self, text: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, text: Iterable[str]) -> list[float]: ...
    def score(self, text: str | Iterable[str]) -> float | list[float]:
        """The natural-log probability of a line and its end. Longer lines score lower."""
        lines = [self.fold(visible(line)) for line in _checked(normalise_all(text))]
        found = self._token_log_probs(self.codec.encode_targets(lines))
        totals = [
            float(log_probs.sum(dtype=np.float64)) + self.tokenizer.spelling_log_prob(line)
            for line, log_probs in zip(lines, found, strict=True)
        ]
        return totals[0] if isinstance(text, str) else totals

    @overload
    def perplexity(self, text: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def perplexity(self, text: Iterable[str]) -> list[float]: ...
    def perplexity(self, text: str | Iterable[str]) -> float | list[float]:
        """A line's perplexity for each word and its end. `glotta.evaluate` pools many lines."""
        lines = normalise_all(text)
        found = list(
            map(perplexity_of, self.score(lines), map(count_predictions, lines), strict=True)
        )
        return found[0] if isinstance(text, str) else found

    @overload
    def word_scores(self, text: str) -> list[WordScore]: ...  # type: ignore[overload-overlap]
    @overload
    def word_scores(self, text: Iterable[str]) -> list[list[WordScore]]: ...
    def word_scores(self, text: str | Iterable[str]) -> list[WordScore] | list[list[WordScore]]:
        """`score`, word by word and then for the line's end."""
        tokenizer = self.tokenizer
        written = [visible(line) for line in _checked(normalise_all(text))]
        lines = [line.split(" ") if line else [] for line in map(self.fold, written)]
        tokens = [
            [*tokenizer.encode([" " * bool(i) + word for i, word in enumerate(words)]), [END]]
            for words in lines
        ]
        all_log_probs = self._token_log_probs([list(chain(*parts)) for parts in tokens])
        found = []
        for line, words, parts, log_probs in zip(
            written, lines, tokens, all_log_probs, strict=True
        ):
            sums = np.append(0, log_probs.cumsum(dtype=np.float64))
            totals = np.diff(sums[np.cumsum([0, *map(len, parts)])]).tolist()
            spelt = [tokenizer.spelling_log_prob(word) for word in words] + [0.0]
            scores = zip([*line.split(" ")[: len(words)], ""], totals, spelt, strict=True)
            found.append([WordScore(w, total + extra, extra < 0) for w, total, extra in scores])
        return found[0] if isinstance(text, str) else found

    def score_transcripts(self, texts: Iterable[str]) -> list[float]:
        """As `score`, for what a speech recogniser writes.

        A text in one case is read in the usual case of its words. Any text may end as it stands or
        with a full stop, a question mark or an exclamation mark.
        """
        lines = [self.fold(visible(line)) for line in _checked(normalise_all(texts))]
        if self.fold.case == "mixed":
            lines = [self.fold.in_usual_case(line) if line.islower() else line for line in lines]
        tokenizer, sequences = self.tokenizer, self.tokenizer.encode(lines)
        marks = [tokens[-1] for tokens in tokenizer.encode([f"a{m}" for m in _FINAL_MARKS])]
        endings = [END, *{mark for mark in marks if self.allowed[mark]}]

        def score(batch: list[int]) -> list[float]:
            scorer = self.scorer(len(batch))
            found = scorer.read([sequences[index] for index in batch], last=True)
            ends = np.logaddexp.reduce(self.stepper.log_probs(scorer.contexts)[:, endings], axis=1)
            return [
                float(own.sum(dtype=np.float64) + end) for own, end in zip(found, ends, strict=True)
            ]

        totals = self._in_batches(_lengths(sequences), _BATCH_SIZE, score)
        return [
            total + tokenizer.spelling_log_prob(line)
            for line, total in zip(lines, totals, strict=True)
        ]

    def scorer(self, texts: int) -> TokenScorer:
        return TokenScorer(self.stepper, self.softmax, self.cache, texts)

    def _token_log_probs(self, lines: list[list[int]]) -> list[Floats]:
        def score(batch: list[int]) -> list[Floats]:
            return self.scorer(len(batch)).read([lines[index] for index in batch])

        return self._in_batches(_lengths(lines), _BATCH_SIZE, score)

    @overload
    def generate(  # type: ignore[overload-overlap]
        self, prompt: str = ..., *, seed: int | None = ..., **sampling: float
    ) -> str: ...
    @overload
    def generate(
        self, prompt: Iterable[str], *, seed: int | None = ..., **sampling: float
    ) -> list[str]: ...
    def generate(
        self, prompt: str | Iterable[str] = "", *, seed: int | None = None, **sampling: float
    ) -> str | list[str]:
        """The prompt and a continuation to the end of its line. It takes `stream`'s options."""
        prompts, options = _checked(strings(prompt)), Sampling(seed, **sampling)

        def write(batch: list[int]) -> list[str]:
            texts = [[prompts[index]] for index in batch]
            for row, piece in self._continuations([text[0] for text in texts], options):
                texts[row].append(piece)
            return list(map("".join, texts))

        found = self._in_batches([min(len(p), 256) for p in prompts], _TYPING_BATCH_SIZE, write)
        return found[0] if isinstance(prompt, str) else found

    def stream(
        self,
        prompt: str = "",
        *,
        seed: int | None = None,
        temperature: float = TEMPERATURE,
        top_p: float = TOP_P,
        max_tokens: float = MAX_TOKENS,
    ) -> Iterator[str]:
        """What `generate` gives, piece by piece as it is drawn."""
        options = Sampling(seed, temperature, top_p, max_tokens)
        pieces = self._continuations(_checked(strings([prompt])), options)
        yield prompt
        yield from (piece for _, piece in pieces)

    def _continuations(self, prompts: list[str], options: Sampling) -> Iterator[tuple[int, str]]:
        contexts = np.concatenate([passage.context for passage in self._reader.read(prompts)])
        return continuations(self.stepper, self.allowed, prompts, contexts, options)


def _lengths(sequences: list[list[int]]) -> list[int]:
    """What sizes a batch. A long line is read in stretches, but the cache looks far back."""
    return [min(len(sequence), 512) for sequence in sequences]


def _checked(texts: list[str]) -> list[str]:
    for index, text in enumerate(texts):
        if len(text) > MAX_CHARACTERS:
            raise ItemError(index, f"has over {MAX_CHARACTERS:,} characters. Split it into lines.")
    return texts
