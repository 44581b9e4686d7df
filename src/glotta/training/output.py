"""Where a run's model goes. An unfinished one never takes a finished one's place."""

from contextlib import suppress
from pathlib import Path

from glotta.errors import ModelError
from glotta.files import StrPath
from glotta.models.base import Model
from glotta.models.file import ModelFile


def save_model(model: Model, output: StrPath, going_on: str) -> str:
    """Save a model, and say where. `going_on` tells how to finish an interrupted run."""
    beside = Path(output).with_suffix(".unfinished.glotta")
    if not model.file.record.get("interrupted"):
        model.save(output)
        if _same_run(beside, model):
            beside.unlink()
        return f"Saved {output}."
    if Path(output).exists() and not _same_run(Path(output), model):
        model.save(beside)
        return f"{output} is as it was. Saved the unfinished model as {beside}. {going_on}"
    model.save(output)
    return f"Saved the unfinished model as {output}. {going_on}"


def _same_run(path: Path, model: Model) -> bool:
    """Whether the file holds what an earlier sitting of this run left unfinished."""
    with suppress(ModelError):
        earlier, record = ModelFile.read(path).record, model.file.record
        same = all(key in record and earlier.get(key) == record[key] for key in ("data", "seed"))
        return same and bool(earlier.get("interrupted")) and earlier["steps"] <= record["steps"]
    return False
