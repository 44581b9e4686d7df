"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Texts = Annotated[
    list[str] | None, Argument(help="Text to work on. Without it: -i FILE or standard input.")
]
Input = Annotated[Path | None, Option("--input", "-i", help="Read one text a line from this file.")]
Records = Annotated[
    Path | None,
    Option(
        "--input", "-i", help="Read lines, or a table: CSV, TSV, JSON Lines, Parquet or a sheet."
    ),
]
Answers = Annotated[
    Path | None,
    Option("--output", "-o", help="Write here. A table comes back whole, with new columns."),
]
Field = Annotated[
    str | None,
    Option(help="The column of the text, by name or number. Several join: subject,body."),
]
Format = Annotated[
    str | None,
    Option("--format", help="text, csv, tsv or jsonl.", show_default="by name and content"),
]
Prefix = Annotated[str, Option(help="Put this before the names of the new columns.")]
ModelName = Annotated[str, Option("--model", "-m", help="A model file or a built-in name.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Encoding = Annotated[str, Option(help="The encoding of the input, such as cp1252 or utf-16.")]
Threads = Annotated[int | None, Option(help="Threads to use.", show_default="all cores")]
Top = Annotated[int, Option(help="How many answers to give for each text.")]
Seed = Annotated[int | None, Option(help="Makes the run repeatable.")]

ModelNames = Annotated[
    list[str],
    Option("--model", "-m", help="A model file or a built-in name. Repeat it for an ensemble."),
]
Beam = Annotated[int | None, Option(help="Hypotheses that the search keeps.")]
Lm = Annotated[str | None, Option(help="A language model of the target, to guide the search.")]
LmWeight = Annotated[float | None, Option(help="The weight of --lm.", show_default="0.1")]

DataFiles = Annotated[
    list[Path] | None, Argument(metavar="DATA...", help="Data files, compressed or not.")
]
Columns = Annotated[
    str | None, Option(help="The columns to use, by header name or number, such as en,fr or 1+3,2.")
]
Source = Annotated[Path | None, Option(help="Source texts, one a line.")]
Target = Annotated[Path | None, Option(help="Target texts, aligned with --source by line.")]
Output = Annotated[Path, Option("--output", "-o", help="Where to write the model.")]
Valid = Annotated[
    Path | None, Option(help="Validation data.", show_default="a held-out part of the data")
]
Time = Annotated[str | None, Option(help="Time for the whole command, such as 90s, 5m or 2h.")]
Epochs = Annotated[int | None, Option(help="Stop after this many passes over the data.")]
Steps = Annotated[int | None, Option(help="Stop after this many updates.")]
StartFrom = Annotated[str | None, Option("--from", help="Train this model further.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]


def given(**values: Any) -> dict[str, Any]:
    """The options that the user has set. The library holds the defaults of the others."""
    return {name: value for name, value in values.items() if value is not None}
