"""Text as someone types it: what is finished, what is not, and what has been read already."""

import re
import threading

from glotta.models.language_model.stepper import LanguageModelStepper
from glotta.search.protocol import Floats
from glotta.search.words import JOINERS, is_word, is_word_character
from glotta.text.tokenizers import END, normalise
from glotta.threads import no_fork

_REMEMBERED = 64
_WORDS_AND_BREAKS = re.compile(r"\n|[^\n]+")


def split_typed(text: str) -> tuple[str, str]:
    """The finished text and the half-typed word. Punctuation finishes a word as a space does."""
    last = text.rsplit(maxsplit=1)[-1] if text and not text[-1].isspace() else ""
    if is_word(last) and not (is_word_character(last[-1]) or last[-1] in JOINERS):
        return text + " ", ""
    return text[: len(text) - len(last)], last


def at_line_start(text: str) -> bool:
    return not text[text.rfind("\n") + 1 :].strip()


class ContextCache:
    """The contexts of recent texts, so that typing on reads only the new words.

    A context is the same whether or not it came from here.
    """

    def __init__(self, stepper: LanguageModelStepper) -> None:
        self._stepper = stepper
        self._recent: dict[str, Floats] = {}
        self._lock = threading.Lock()

    def after(self, text: str) -> Floats:
        """The context after a text that is empty or ends in white space."""
        with no_fork, self._lock:
            known = max(filter(text.startswith, self._recent), key=len, default="")
            context = self._recent.get(known, self._stepper.start)
        continuing = not at_line_start(known)
        for part in _WORDS_AND_BREAKS.findall(text, len(known)):
            if part == "\n":
                context, continuing = self._stepper.read(context, [END]), False
            elif words := normalise(part):
                tokens = self._stepper.tokenizer.encode([" " * continuing + words])[0]
                context = self._stepper.read(context, tokens)
        with no_fork, self._lock:
            self._recent.pop(text, None)
            self._recent[text] = context
            if len(self._recent) > _REMEMBERED:
                del self._recent[next(iter(self._recent))]
        return context
