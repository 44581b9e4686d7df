"""What the writers share."""

import pickle
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from glotta.data.tables import RowBatch, Values

Sink = Callable[[bytes], object]


class Writer(ABC):
    """`encode` may run in another process. `write` takes its results in order."""

    def __init__(self, sink: Sink, names: Sequence[str]) -> None:
        self.sink, self.names = sink, names

    @abstractmethod
    def encode(self, batch: RowBatch, added: Values) -> Any: ...

    def write(self, encoded: Any) -> None:
        self.sink(encoded)

    def finish(self) -> None:  # noqa: B027
        """Complete the file."""

    def close(self) -> None:  # noqa: B027
        """Let go of temporary files, after a failure too."""


class ColumnWriter(Writer):
    """Writes the records' values, whatever format they came in."""

    def encode(self, batch: RowBatch, added: Values) -> Any:
        return self.convert(batch.columns(self.names) | added)

    @abstractmethod
    def convert(self, columns: Values) -> Any: ...


Make = Callable[[list[str]], ColumnWriter]  # given every column's name


class Spooled(ColumnWriter):
    """Holds records on disk until their last key is known, for a format that starts with them."""

    def __init__(
        self, make: Make, names: Sequence[str], added: Sequence[str], folder: Path | None
    ) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        super().__init__(self._file.write, names)
        self._make, self._added = make, added
        self._keys, self._count = dict.fromkeys(map(str, names)), 0

    def convert(self, columns: Values) -> tuple[list[str], bytes]:
        return list(columns), pickle.dumps(columns)

    def write(self, encoded: tuple[list[str], bytes]) -> None:
        self._keys |= dict.fromkeys(encoded[0])
        self._count += 1
        self.sink(encoded[1])

    def finish(self) -> None:
        names = [*(key for key in self._keys if key not in self._added), *self._added]
        writer = self._make(names)
        self._file.seek(0)
        try:
            for _ in range(self._count):
                columns = pickle.load(self._file)
                nulls = [None] * len(next(iter(columns.values()), ()))
                writer.write(writer.convert({name: columns.get(name, nulls) for name in names}))
            writer.finish()
        finally:
            writer.close()

    def close(self) -> None:
        self._file.close()


def json_lines(values: list[Any]) -> bytes:
    """Dates are in ISO's form, bytes in base64, and NaN is null."""
    from msgspec.json import Encoder

    return Encoder(enc_hook=_simpler, decimal_format="number").encode_lines(values)


def _simpler(value: Any) -> object:
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def json_texts(values: list[Any]) -> list[str]:
    return json_lines(values).decode().split("\n")[:-1]


def as_text(values: list[Any]) -> list[str]:
    """Nulls are empty, times are as spreadsheets read them, and the rest is as in JSON."""
    if set(map(type, values)) <= {str}:
        return values
    values = [str(value) if isinstance(value, datetime) else value for value in values]
    texts = json_texts([None if isinstance(value, str) else value for value in values])
    return [
        value if isinstance(value, str) else "" if text == "null" else text.strip('"')
        for value, text in zip(values, texts, strict=True)
    ]


def copy_out(file: IO[bytes], sink: Sink) -> None:
    file.seek(0)
    while block := file.read(1 << 20):
        sink(block)
