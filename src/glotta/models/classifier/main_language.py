"""The language of a corpus."""

from collections import Counter
from collections.abc import Sequence

from glotta.models.classifier.identify import identifier
from glotta.models.classifier.model import Classifier


def main_language(
    texts: Sequence[str], threads: int | None = None, model: Classifier | None = None
) -> str | None:
    """The language of over 60% of the texts, judged by up to a thousand of them."""
    sample = texts[:: len(texts) // 1000 + 1]
    labels = Counter((model or identifier(threads)).classify(sample).labels)
    del labels["und"]
    return next((label for label, count in labels.items() if count > 0.6 * len(sample)), None)
