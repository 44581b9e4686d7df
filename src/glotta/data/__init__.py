"""The one reader of users' files. `docs/files.md` describes what it accepts."""

from glotta.data.lines import MAX_LINE_CHARACTERS, read_line_batches, read_lines
from glotta.data.readers import (
    label_key,
    read_conversations,
    read_labelled,
    read_pairs,
    read_texts,
)
from glotta.data.records import Records
from glotta.data.report import Report
from glotta.data.sources import Data

__all__ = [
    "MAX_LINE_CHARACTERS",
    "Data",
    "Records",
    "Report",
    "label_key",
    "read_conversations",
    "read_labelled",
    "read_line_batches",
    "read_lines",
    "read_pairs",
    "read_texts",
]
