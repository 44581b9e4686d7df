"""Text as someone types it: what is finished, what is not, and what has been read already."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, takewhile
from typing import NamedTuple

import numpy as np

from glotta.models.language_model.cache import History
from glotta.models.language_model.folding import LineFolding
from glotta.models.language_model.stepper import LanguageModelStepper
from glotta.models.language_model.word_list import listable
from glotta.search.protocol import Floats
from glotta.text.slips import SortedKeys, sort_key
from glotta.text.tokenizers import END, normalise, visible
from glotta.text.words import JOINERS, goes_on
from glotta.threads import no_fork

RECENT = 400  # tokens that the cache sees
_REMEMBERED = 64  # texts
_REMEMBERED_LINES, _LONG_LINE = 4096, 2000
_AROUND_NAMES = re.compile("'s$|-|^[a-z]+'")
_APOSTROPHE = re.compile(r"\w(['’])")


class Typed(NamedTuple):
    """A text as its finished part, and then what follows the last space: `(hel` is `(`, `hel`."""

    finished: str
    lead: str
    word: str


def split_typed(text: str) -> Typed:
    """Punctuation finishes a word as a space does, unless it opens one."""
    last = text.rsplit(maxsplit=1)[-1] if text and not text[-1].isspace() else ""
    word = "".join(takewhile(goes_on, reversed(last)))[::-1].rpartition("--")[2].lstrip(JOINERS)
    if not word and not all(
        c in "\"'¿¡#@" or unicodedata.category(c) in ("Ps", "Pi") for c in last
    ):
        return Typed(text + " ", "", "")
    return Typed(text.removesuffix(last), last.removesuffix(word), word)


def at_line_start(text: str) -> bool:
    return not text[text.rfind("\n") + 1 :].strip()


def like_typed(text: str) -> dict[int, str]:
    """A table that makes apostrophes like the last one in a text."""
    marks = _APOSTROPHE.findall(text[-1000:]) if "'" in text or "’" in text else []
    return dict.fromkeys(map(ord, "'’"), marks[-1]) if marks else {}


class OwnWords:
    """Words beside the model's: those of a text, or of a user."""

    def __init__(self, entries: Iterable[tuple[str, str]] = ()) -> None:
        self._entries = sorted(entries)
        self.keys = SortedKeys([key for key, _ in self._entries])

    def __getitem__(self, row: int) -> str:
        return self._entries[row][1]

    def __len__(self) -> int:
        return len(self._entries)

    def added(self, words: Iterable[str]) -> OwnWords:
        """With the names inside them: `Kwame's`, `Jean-Luc` and `d'Amélie` hold some."""
        words = set(words)
        words |= {name for word in words for name in _AROUND_NAMES.split(word) if name.istitle()}
        entries = {(sort_key(word), word) for word in words}
        new = [(k, w) for k, w in entries if w not in map(self.__getitem__, self.keys.equal(k))]
        return OwnWords(self._entries + new) if new else self


@dataclass(frozen=True)
class Passage:
    """A text that has been read."""

    context: Floats
    history: History
    starts: list[str]  # for each token of the history, the word that it starts, if any
    words: OwnWords


def _folded(fold: LineFolding, line: str) -> str:
    """Each word is followed by a space."""
    return f"{fold(line)} " if (line := visible(normalise(line))) else ""


class PassageReader:
    """Keeps the last texts that it read, so that typing on reads only the new words.

    A passage is the same whether or not a part of it was kept.
    """

    def __init__(self, stepper: LanguageModelStepper, fold: LineFolding) -> None:
        self._stepper, self._folded = stepper, partial(_folded, fold)
        self._known_lines = lru_cache(_REMEMBERED_LINES)(self._folded)
        history = History.empty(1, stepper.start.shape[2])
        self._blank = Passage(stepper.start, history, [], OwnWords())
        self._recent: dict[str, Passage] = {}
        self._lock = threading.Lock()

    def read(self, texts: list[str]) -> list[Passage]:
        """Each text is taken to end with a whole word."""
        folded = list(map(self._folded_text, texts))
        with no_fork, self._lock:
            known = [max(filter(t.startswith, self._recent), key=len, default="") for t in folded]
            passages = [self._recent.get(text, self._blank) for text in known]
        if known != folded:
            passages = self._read_on(passages, known, folded)
        with no_fork, self._lock:
            for text, passage in zip(folded, passages, strict=True):
                self._recent.pop(text, None)
                self._recent[text] = passage
            for text in list(self._recent)[:-_REMEMBERED]:
                del self._recent[text]
        return passages

    def _folded_text(self, text: str) -> str:
        """The finished lines come again at every key."""
        *lines, last = text.split("\n")
        found = [(self._known_lines if len(n) < _LONG_LINE else self._folded)(n) for n in lines]
        return "\n".join([*found, self._folded(last)])

    def _read_on(
        self, passages: list[Passage], known: list[str], texts: list[str]
    ) -> list[Passage]:
        contexts = np.concatenate([passage.context for passage in passages])
        histories = [passage.history for passage in passages]
        tokenised = [*map(self._tokenised, known, texts, strict=True)]
        for rows, tokens, real, hidden in self._stepper.read(contexts, [t[0] for t in tokenised]):
            for index, (row, count) in enumerate(zip(rows, real.sum(1).tolist(), strict=True)):
                own = slice(index, index + 1), slice(count)
                histories[row] = histories[row].extended(hidden[own], tokens[own], RECENT - count)
        return [
            replace(
                passage,
                context=context[None].copy(),
                history=history,
                starts=(passage.starts + starts)[-RECENT:],
                words=passage.words.added(words),
            )
            for passage, context, history, (_, starts, words) in zip(
                passages, contexts, histories, tokenised, strict=True
            )
        ]

    def _tokenised(self, known: str, text: str) -> tuple[list[int], list[str], list[str]]:
        """The tokens after the known part, the word that each starts, and all the words."""
        tokenizer, continuing = self._stepper.tokenizer, not at_line_start(known)
        tokens, starts, words = list[int](), list[str](), list[list[str]]()
        for line in text[len(known) :].split("\n"):
            chunks = line.split()
            spaced = [" " * (continuing or i > 0) + chunk for i, chunk in enumerate(chunks)]
            for chunk, own in zip(chunks, tokenizer.encode(spaced), strict=True):
                words.append(listable([chunk], tokenizer))
                tokens += own
                starts += ["".join(words[-1][:1])] + [""] * (len(own) - 1)
            tokens.append(END)
            starts.append("")
            continuing = False
        return tokens[:-1], starts[:-1], list(chain(*words))
