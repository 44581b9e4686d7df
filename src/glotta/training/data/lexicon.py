"""The entries that a model keeps as they were taught, where its data is a list of short ones."""

from collections.abc import Iterable, Sequence

from glotta.documents.memory import Memory
from glotta.models.codec import Codec
from glotta.text.tokenizers import normalise
from glotta.training.data.statistics import Record

_ENTRY_WORDS = 4
_LONGEST = 200  # characters of a source that is kept


def is_lexicon(sample: Sequence[Record]) -> bool:
    """Whether most pairs have a short side. The other may be long, as spaced phonemes are."""
    short = sum(min(text.count(" ") for text in pair) < _ENTRY_WORDS for pair in sample)
    return 2 * short > len(sample)


def lexicon_entries(records: Iterable[Record], codec: Codec) -> dict[str, str]:
    pairs = [
        (codec.fold(source), normalise(target))
        for source, target in records
        if len(source) <= _LONGEST
    ]
    return Memory(pairs).entries
