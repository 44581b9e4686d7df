"""Plain lines, each translated alone."""

import re

from glotta.documents.formats.pieces import Original, Parsed, Piece, Segment


def parse(original: Original) -> Parsed:
    pieces = list[Piece]()
    for index, part in enumerate(re.split(r"(\r\n?|\n)", original.text)):
        is_text = index % 2 == 0 and part.strip()
        pieces.append(Segment(part, index // 2 + 1, [part], None) if is_text else part)
    return Parsed(pieces)
