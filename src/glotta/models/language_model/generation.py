"""Writes on from prompts, token by token, to the end of their lines."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glotta.errors import require_between
from glotta.models.language_model.stepper import LanguageModelStepper
from glotta.models.language_model.typed_text import at_line_start, like_typed
from glotta.search.protocol import Floats
from glotta.search.sampling import draw
from glotta.text.tokenizers import END
from glotta.unicode import normalize

TEMPERATURE = 1.0
TOP_P = 0.9
MAX_TOKENS = 200


@dataclass(frozen=True)
class Sampling:
    seed: int | None = None
    temperature: float = TEMPERATURE
    top_p: float = TOP_P
    max_tokens: float = MAX_TOKENS

    def __post_init__(self) -> None:
        require_between("temperature", self.temperature, 0, 100)
        require_between("top-p", self.top_p, 0, 1)
        require_between("max tokens", self.max_tokens, 1, 100_000)
        require_between("seed", self.seed or 0, 0, 2**63)


class _Continuation:
    """Turns the tokens after a prompt into text."""

    def __init__(self, prompt: str, seed: int | None) -> None:
        self.generator = np.random.default_rng(seed)
        self.held = ""  # the last character waits, because the next may be its accent
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
        self._spaced = not prompt or prompt[-1].isspace()
        self._apostrophes = like_typed(prompt)

    def add(self, piece: bytes) -> str:
        text = self._decoder.decode(piece).translate(self._apostrophes)
        text, self._spaced = (text.lstrip() if self._spaced else text), False
        text = normalize("NFC", self.held + text)
        self.held = text[-1:]
        return text[:-1]


def continuations(
    stepper: LanguageModelStepper,
    allowed: NDArray[np.bool_],
    prompts: list[str],
    contexts: Floats,
    options: Sampling,
) -> Iterator[tuple[int, str]]:
    """A prompt's number and the next piece of its text. Each draws as it would alone."""
    pieces, any_text = stepper.tokenizer.pieces, allowed.copy()
    any_text[END] = False
    new_word = any_text & [piece.startswith(b" ") for piece in pieces]
    masks = [
        new_word if p[-1:].isspace() and not at_line_start(p) and new_word.any() else any_text
        for p in prompts
    ]
    texts = [_Continuation(prompt, options.seed) for prompt in prompts]
    rows = np.arange(len(prompts))
    for _ in range(int(options.max_tokens)):
        tokens = np.array(
            [
                draw(
                    log_probs, masks[row], options.temperature, options.top_p, texts[row].generator
                )
                for row, log_probs in zip(rows, stepper.log_probs(contexts), strict=True)
            ]
        )
        going, masks = tokens != END, [allowed] * len(prompts)
        rows, tokens = rows[going], tokens[going]
        if not len(rows):
            break
        for row, token in zip(rows.tolist(), tokens.tolist(), strict=True):
            yield row, texts[row].add(pieces[token])
        contexts = stepper.feed(contexts[going], tokens)
    yield from enumerate(text.held for text in texts)
