"""The settings that give a network its shape."""

from dataclasses import dataclass

from glotta.errors import OptionError, require_between

CELLS = ("lstm", "gru", "rnn")


@dataclass(frozen=True)
class Architecture:
    """With no encoder layers it is a language model.

    `source_vocabulary` is zero where the source shares the target's embeddings. A `plain` network
    is cells alone, as in Sutskever et al.: no norms, residual paths or tied output layer. One that
    `copies` has a path from the source's embeddings straight to the output.
    """

    target_vocabulary: int
    source_vocabulary: int = 0
    width: int = 256
    depth: int = 1
    encoder_depth: int = 0
    feed_forward: int = 0
    cell: str = "lstm"
    bidirectional: bool = True
    attention: bool = False
    plain: bool = False
    copies: bool = False
    members: int = 1  # more make an ensemble of networks of this shape
    mirrored: int = 0  # the last so many members read both sides from right to left

    @property
    def right_to_left(self) -> range:
        """The members that read from right to left."""
        return range(self.members - self.mirrored, self.members)

    def __post_init__(self) -> None:
        require_between("width", self.width, 8, 4096)
        require_between("depth", self.depth, 1, 16)
        require_between("encoder depth", self.encoder_depth, 0, 32)
        require_between("members", self.members, 1, 8)
        require_between("mirrored members", self.mirrored, 0, self.members - 1)
        if self.width % 4:
            raise OptionError(f"width must be a multiple of 4, not {self.width}.")
        if self.cell not in CELLS:
            raise OptionError(f"cell must be one of {', '.join(CELLS)}, not {self.cell!r}.")
