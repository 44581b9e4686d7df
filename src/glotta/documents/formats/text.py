"""Plain lines, each translated alone unless it is part of a wrapped paragraph."""

from glotta.documents.formats.pieces import Original, Parsed, Piece, Segment
from glotta.documents.paragraphs import lines_and_ends


def parse(original: Original) -> Parsed:
    pieces, line = list[Piece](), 1
    for index, part in enumerate(lines_and_ends(original.text, original.of_sentences)):
        pieces.append(part if index % 2 or not part.strip() else Segment(part, line, [part], None))
        line += 1 if index % 2 else part.count("\n")
    return Parsed(pieces)
