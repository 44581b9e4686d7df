"""A translation memory: sources whose translations are known, and need no network."""

from collections import Counter
from collections.abc import Iterable, Mapping

from glotta.data import Data, read_pairs
from glotta.text.tokenizers import normalise, straight_quotes, visible

type Pairs = Data | Mapping[str, str]


def pairs_of(
    data: Pairs, languages: tuple[str, str] | None, encoding: str
) -> Iterable[tuple[str, str]]:
    pairs = [*data.items()] if isinstance(data, Mapping) else data
    if isinstance(pairs, list | tuple) and not pairs:
        return []
    return read_pairs(pairs, encoding=encoding, languages=languages, copies=True)


class Memory:
    """Pairs in any format that the reader knows, or a mapping.

    A source with several translations gets the commonest, or else the first. `languages` are the
    translator's. A memory is read-only.
    """

    def __init__(
        self,
        data: Pairs,
        *,
        languages: tuple[str, str] | None = None,
        encoding: str = "utf-8",
    ) -> None:
        counts = Counter((key_of_source(s), t) for s, t in pairs_of(data, languages, encoding))
        self.entries: dict[str, str] = {}
        for (key, target), _ in counts.most_common():
            self.entries.setdefault(key, target)


def key_of_source(text: str) -> str:
    """Equal for sources that read the same."""
    return straight_quotes(visible(normalise(text)))
