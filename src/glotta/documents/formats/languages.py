"""Whether a catalogue's languages are the translator's."""

from glotta.documents.formats.pieces import Original
from glotta.errors import DataError
from glotta.text.language_tags import closest_tag


def new_target(original: Original, source: str, target: str, kept: int) -> str | None:
    """The language that the catalogue must now name as its target, if not the one that it does.

    `kept` counts the translations that it has.
    """
    if original.languages is None:
        return None
    reads, writes = original.languages
    if source and not closest_tag(source, [reads]):
        raise DataError(
            f"{original.name} has sources in {source[:20]}, but the model translates from {reads}. "
            "Use another model, or correct the language that the file names."
        )
    if target and closest_tag(target, [writes]):
        return None
    if target and kept:
        raise DataError(
            f"{original.name} has translations into {target[:20]}, but the model translates into "
            f"{writes}. Use another model, or start from a file with no translations."
        )
    return writes


def notes_on(old: str, new: str | None) -> list[str]:
    return [f"The target language was {old[:20]}, and is now {new}."] if old and new else []
