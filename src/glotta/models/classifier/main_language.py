"""The language of a corpus."""

from collections import Counter
from collections.abc import Sequence

from glotta.models.classifier.identify import identifier


def main_language(texts: Sequence[str], threads: int | None = None) -> str | None:
    """The language of over 60% of the texts, by the starts of up to a thousand."""
    sample = [text[:1000] for text in texts[:: len(texts) // 1000 + 1]]
    labels = Counter(identifier(threads).classify(sample).labels)
    return next(
        (label for label, n in labels.items() if label != "und" and n > 0.6 * len(sample)), None
    )
