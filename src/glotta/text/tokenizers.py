"""Text to token numbers and back: by subword, by word or by character."""

import io
import math
import re
from abc import ABC, abstractmethod
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from glotta.errors import DataError
from glotta.text import marking
from glotta.unicode import normalize

END = 0  # ends a text, and is the start mark of the next
UNKNOWN = 1
MARKS = 2

_BYTES = 256
_CACHED_WORDS, _LONGEST_CACHED = 300_000, 30
BREAKS = "\t-\r\x1c-\x1f\x85\u2028\u2029"  # a class of characters, for patterns
_BREAKS = re.compile(f"[{BREAKS}]")
_WORD = re.compile("[^ ]{1,500}")
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff]"
)
_STRAIGHT = str.maketrans("’‘“”„", '\'\'"""')
_SURROGATES = re.compile("[\ud800-\udfff]")


def normalise(text: str) -> str:
    """The form in which networks see text: NFC, on one line, with single spaces."""
    if not text.isascii():
        text = normalize("NFC", _valid(text))
    if "  " in text or (not text.isprintable() and _BREAKS.search(text)):
        text = " ".join(filter(None, _BREAKS.sub(" ", text).split(" ")))
    return text.strip()


def straight_quotes(text: str) -> str:
    """A text with its curly apostrophes and quotation marks straight."""
    return text if text.isascii() else text.translate(_STRAIGHT)


def visible(text: str) -> str:
    """A normalised text as a reader sees it: one kind of space, no controls or colour codes."""
    if text.isprintable():
        return text
    return normalise(" ".join(without_controls(text).split()))


def without_controls(text: str) -> str:
    """A text with its layout, but no colour codes or characters that take no room."""
    return text if text.isprintable() else _INVISIBLE.sub("", _valid(text))


def _valid(text: str) -> str:
    if _SURROGATES.search(text):
        raise DataError(f"The text {text[:40]!r} holds bytes that are not valid UTF-8.")
    return text


class Tokenizer(ABC):
    """A vocabulary. Texts given to it are already normalised."""

    kind: ClassVar[str]
    subwords: ClassVar[bool] = False

    def __init__(self, content: bytes) -> None:
        self.content = content

    @classmethod
    @abstractmethod
    def learn(cls, texts: Sequence[str], size: int) -> Self:
        """A tokenizer for these texts, with about `size` tokens at most."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def encode(self, texts: list[str]) -> list[list[int]]:
        """The tokens of each text, without marks. A leading space continues an earlier text."""

    @property
    @abstractmethod
    def pieces(self) -> list[bytes]:
        """What each token adds to a text, in UTF-8, with a space where it starts a word."""

    def decode(self, tokens: Iterable[int]) -> str:
        """The text of some tokens. Stray bytes that form no character are left out."""
        pieces = self.pieces
        return normalise(self.spell(b"".join([pieces[token] for token in tokens])))

    def spell(self, pieces: bytes) -> str:
        """The text of some pieces, joined."""
        return pieces.decode(errors="ignore")

    def unknown(self, text: str) -> list[str]:
        """The parts of `text` that become the unknown token."""
        return []

    def spelling_log_prob(self, text: str) -> float:
        """The cost of spelling out, byte by byte, whatever the unknown token hides in `text`.

        The unknown token stands for every string that the vocabulary lacks, so no single one may
        claim its whole probability.
        """
        return -math.log(_BYTES + 1) * sum(len(part.encode()) + 1 for part in self.unknown(text))

    def extended(self, texts: Sequence[str]) -> Self:
        """This tokenizer with whatever tokens it needs for `texts` added at its end."""
        return self


class _WordCache(dict[str, bytes]):
    """The subwords of recent words, packed. Looking them up is far faster than merging."""

    def __init__(self, encode: Callable[[str], list[int]]) -> None:
        self._encode = encode

    def __missing__(self, word: str) -> bytes:
        tokens = array("i", self._encode(word)).tobytes()
        if len(self) >= _CACHED_WORDS:
            self.clear()
        if len(word) <= _LONGEST_CACHED:
            self[word] = tokens
        return tokens


class SubwordTokenizer(Tokenizer):
    """SentencePiece's byte-pair encoding. Rare characters fall back to bytes: none is unknown."""

    kind = "subword"
    subwords = True

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._processor = SentencePieceProcessor(model_proto=content)
        self._cache = _WordCache(self._encode_word)

    @classmethod
    def learn(cls, texts: Sequence[str], size: int) -> Self:
        # Counted words train several times faster than the sentences that they came from.
        return cls._learn(Counter(_WORD.findall(" ".join(texts))), size)

    @classmethod
    def _learn(cls, words: Counter[str], size: int, **settings: Any) -> Self:
        alphabet = len(set("".join(words)))
        content = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in words.items()),
            model_writer=content,
            input_format="tsv",
            model_type="bpe",
            vocab_size=max(size, MARKS + _BYTES + alphabet + alphabet // 4 + 1),
            hard_vocab_limit=False,
            character_coverage=0.99995,
            byte_fallback=True,
            split_digits=True,
            normalization_rule_name="identity",
            eos_id=END,
            unk_id=UNKNOWN,
            bos_id=-1,
            num_threads=1,
            minloglevel=2,
            **settings,
        )
        return cls(content.getvalue())

    def __len__(self) -> int:
        return len(self._processor)

    def _encode_word(self, word: str) -> list[int]:
        tokens: list[int] = self._processor.encode(word)
        return tokens

    def encode(self, texts: list[str]) -> list[list[int]]:
        subwords = self._cache.__getitem__
        return [array("i", b"".join(map(subwords, text.split(" ")))).tolist() for text in texts]

    @cached_property
    def pieces(self) -> list[bytes]:
        names = self._processor.id_to_piece(list(range(len(self))))
        return (
            [b""] * MARKS
            + [bytes([byte]) for byte in range(_BYTES)]
            + [name.replace("▁", " ").encode() for name in names[MARKS + _BYTES :]]
        )


class MarkedTokenizer(SubwordTokenizer):
    """Subwords of a text with inline casing, where `cancel`, `Cancel` and `(CANCEL)` share one."""

    kind = "marked"

    @classmethod
    def learn(cls, texts: Sequence[str], size: int) -> Self:
        stretches = Counter[str]()
        for word, count in Counter(_WORD.findall(" ".join(texts))).items():
            for stretch in marking.STRETCH.findall(" " + marking.marked(word)):
                stretches[stretch.replace(" ", "▁")] += count
        return cls._learn(
            stretches,
            size,
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            split_by_unicode_script=False,
        )

    def _encode_word(self, word: str) -> list[int]:
        return super()._encode_word(" " + marking.marked(word)) if word else []

    def spell(self, pieces: bytes) -> str:
        return marking.unmarked(super().spell(pieces))


class _ListTokenizer(Tokenizer):
    """A plain list of units, the commonest first."""

    _separator: ClassVar[str]

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._units = content.decode().split("\n")
        self._numbers = {unit: number for number, unit in enumerate(self._units, MARKS)}

    @staticmethod
    @abstractmethod
    def _split(text: str) -> Sequence[str]: ...

    @classmethod
    def _ranked(cls, texts: Sequence[str]) -> list[str]:
        counts = Counter(unit for text in texts for unit in cls._split(text))
        return [unit for unit, _ in counts.most_common()]

    @classmethod
    def learn(cls, texts: Sequence[str], size: int) -> Self:
        return cls("\n".join(cls._ranked(texts)[:size]).encode())

    def __len__(self) -> int:
        return MARKS + len(self._units)

    def encode(self, texts: list[str]) -> list[list[int]]:
        number = self._numbers.get
        return [[number(unit, UNKNOWN) for unit in self._split(text)] for text in texts]

    @cached_property
    def pieces(self) -> list[bytes]:
        return [b"", *((self._separator + unit).encode() for unit in ["⟨unknown⟩", *self._units])]

    def unknown(self, text: str) -> list[str]:
        return [unit for unit in self._split(text) if unit not in self._numbers]

    def extended(self, texts: Sequence[str]) -> Self:
        new = [unit for unit in self._ranked(texts) if unit not in self._numbers]
        return type(self)("\n".join(self._units + new[: max(len(self), 1000)]).encode())


class WordTokenizer(_ListTokenizer):
    """Whatever lies between spaces: words, or symbols such as phonemes."""

    kind = "word"
    _separator = " "

    @staticmethod
    def _split(text: str) -> Sequence[str]:
        return [word for word in text.split(" ") if word]


class CharTokenizer(_ListTokenizer):
    """Characters, with accents and Hangul taken apart so that their parts generalise."""

    kind = "char"
    _separator = ""

    @staticmethod
    def _split(text: str) -> Sequence[str]:
        return normalize("NFD", text)


TOKENIZERS: dict[str, type[Tokenizer]] = {
    tokenizer.kind: tokenizer
    for tokenizer in (SubwordTokenizer, MarkedTokenizer, WordTokenizer, CharTokenizer)
}
