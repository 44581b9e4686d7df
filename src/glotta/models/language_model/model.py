"""A model that predicts the next word, scores text and writes more of it."""

import codecs
import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple, overload

import numpy as np

from glotta.errors import ItemError, require_between
from glotta.models.file import ModelFile
from glotta.models.language_model.stepper import LanguageModelStepper
from glotta.models.language_model.typed_text import ContextCache, at_line_start, split_typed
from glotta.models.neural import NeuralModel
from glotta.models.texts import normalise_all, strings
from glotta.search.forced import token_log_probs
from glotta.search.protocol import Floats
from glotta.search.sampling import draw
from glotta.search.words import WordSearch
from glotta.text.tokenizers import END, normalise
from glotta.unicode import normalize

TOP = 3
TEMPERATURE = 1.0
TOP_P = 0.9
MAX_TOKENS = 200
MAX_CHARACTERS = 1_000_000  # in a text
_LONGEST_WORD = 64
_BATCH_SIZE = 64
_LEAST_BATCH = 4  # fewer lines are read one by one, which predicts many tokens at once


class Suggestion(NamedTuple):
    word: str
    probability: float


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
    return line.count(" ") + 2 if line else 1


class LanguageModel(NeuralModel):
    """A string gives one answer, and a list gives a list."""

    kind = "language model"

    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        super().__init__(file, threads)
        self.tokenizer = self.codec.target
        self.stepper = LanguageModelStepper(self.network, self.tokenizer)
        self._contexts = ContextCache(self.stepper)

    @cached_property
    def _words(self) -> WordSearch:
        return WordSearch(self.tokenizer.pieces, self.allowed, self.tokenizer.kind == "word")

    @overload
    def suggest(self, text: str, top: int = ...) -> list[Suggestion]: ...  # type: ignore[overload-overlap]
    @overload
    def suggest(self, text: Iterable[str], top: int = ...) -> list[list[Suggestion]]: ...
    def suggest(
        self, text: str | Iterable[str], top: int = TOP
    ) -> list[Suggestion] | list[list[Suggestion]]:
        """The likeliest next words or, if the text ends inside a word, that word's completions."""
        require_between("top", top, 1, 1000)
        found = [self._suggest(item, top) for item in _checked(strings(text))]
        return found[0] if isinstance(text, str) else found

    def _suggest(self, text: str, top: int) -> list[Suggestion]:
        finished, typed = split_typed(text)
        if len(typed) > _LONGEST_WORD:
            return []
        spelling = normalise(typed)
        if self.tokenizer.kind == "char":
            spelling = " " * (not at_line_start(finished)) + normalize("NFD", spelling)
        else:
            spelling = " " + spelling
        context = self._contexts.after(finished)
        found = self._words.best(self.stepper, context, spelling.encode(), top)
        return [Suggestion(*pair) for pair in found]

    @overload
    def score(self, text: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, text: Iterable[str]) -> list[float]: ...
    def score(self, text: str | Iterable[str]) -> float | list[float]:
        """The natural-log probability of a line and its end. Longer lines score lower."""
        lines = _checked(normalise_all(text))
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
        found = list(map(perplexity_of, self.score(lines), map(count_predictions, lines)))
        return found[0] if isinstance(text, str) else found

    @overload
    def word_scores(self, text: str) -> list[WordScore]: ...  # type: ignore[overload-overlap]
    @overload
    def word_scores(self, text: Iterable[str]) -> list[list[WordScore]]: ...
    def word_scores(self, text: str | Iterable[str]) -> list[WordScore] | list[list[WordScore]]:
        """`score`, word by word and then for the line's end."""
        tokenizer = self.tokenizer
        lines = [line.split(" ") if line else [] for line in _checked(normalise_all(text))]
        tokens = [
            [*tokenizer.encode([" " * bool(i) + word for i, word in enumerate(words)]), [END]]
            for words in lines
        ]
        all_log_probs = self._token_log_probs([list(chain(*parts)) for parts in tokens])
        found = []
        for words, parts, log_probs in zip(lines, tokens, all_log_probs, strict=True):
            sums = np.append(0, log_probs.cumsum(dtype=np.float64))
            totals = np.diff(sums[np.cumsum([0, *map(len, parts)])]).tolist()
            spelt = [tokenizer.spelling_log_prob(word) for word in words] + [0.0]
            scores = zip([*words, ""], totals, spelt, strict=True)
            found.append([WordScore(w, total + extra, extra < 0) for w, total, extra in scores])
        return found[0] if isinstance(text, str) else found

    def _token_log_probs(self, lines: list[list[int]]) -> list[Floats]:
        def score(batch: list[int]) -> list[Floats]:
            chosen = [lines[index] for index in batch]
            if len(chosen) < _LEAST_BATCH:
                return [self.stepper.read_and_score(self.stepper.start, line)[1] for line in chosen]
            return token_log_probs(self.network.start(chosen), chosen)

        return self._in_batches([min(len(line), 128) for line in lines], _BATCH_SIZE, score)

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
        found = ["".join(self.stream(item, seed=seed, **sampling)) for item in strings(prompt)]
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
        require_between("temperature", temperature, 0, 100)
        require_between("top-p", top_p, 0, 1)
        require_between("max tokens", max_tokens, 1, 100_000)
        require_between("seed", seed or 0, 0, 2**63)
        pieces, generator = self.tokenizer.pieces, np.random.default_rng(seed)
        context = self._contexts.after(_checked([prompt])[0] + " ")
        allowed = self.allowed.copy()
        allowed[END] = False
        if prompt[-1:].isspace() and not at_line_start(prompt):
            new_word = allowed & [piece.startswith(b" ") for piece in pieces]
            allowed = new_word if new_word.any() else allowed
        yield prompt
        decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
        spaced, held = not prompt or prompt[-1].isspace(), ""
        for _ in range(int(max_tokens)):
            token = draw(self.stepper.log_probs(context)[0], allowed, temperature, top_p, generator)
            if token == END:
                break
            context, allowed = self.stepper.read(context, [token]), self.allowed
            text = decoder.decode(pieces[token])
            text, spaced = (text.lstrip() if spaced else text), False
            # The last character waits, because the next may be an accent that belongs to it.
            text = normalize("NFC", held + text)
            held = text[-1:]
            yield text[:-1]
        yield held


def _checked(texts: list[str]) -> list[str]:
    for index, text in enumerate(texts):
        if len(text) > MAX_CHARACTERS:
            raise ItemError(index, f"has over {MAX_CHARACTERS:,} characters. Split it into lines.")
    return texts
