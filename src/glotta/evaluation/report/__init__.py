"""The HTML report: one page with no scripts and no outside requests."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from glotta.data import Records
from glotta.errors import MissingExtraError, OptionError
from glotta.files import StrPath, check_writable, write_atomically
from glotta.models.base import Model


def check_report(path: StrPath) -> None:
    """Refuse, before the model is evaluated, a report that could not be written."""
    if not find_spec("matplotlib"):
        raise MissingExtraError("A report", "plot")
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise OptionError(f"The report's name must end in .html, which {path} does not.")
    check_writable(path)


def write_report(
    path: StrPath, name: str | None, model: Model, scores: Any, records: Records[Any]
) -> None:
    from glotta.evaluation.report import html, sections

    title = f"Evaluation of the {model.kind} {name}" if name else f"Evaluation of a {model.kind}"
    write_atomically(path, html.page(title, sections.all_for(model, scores, records)).encode())
