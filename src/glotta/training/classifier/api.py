"""`train_classifier`: from labelled texts to a Classifier. It needs no torch."""

from collections.abc import Iterator, Sequence

from glotta.data import Data, read_labelled
from glotta.files import StrPath
from glotta.models.classifier.model import Classifier
from glotta.models.file import check_output
from glotta.models.loading import load_as
from glotta.threads import thread_count
from glotta.training.budget import Budget
from glotta.training.classifier.fitting import GOING_ON, LabelledText, fit_classifier
from glotta.training.output import save_model
from glotta.training.progress import Progress, duration


def train_classifier(
    data: Data,
    *,
    features: str | None = None,
    label_separator: str | None = None,
    valid: Data | None = None,
    time: str | float | None = None,
    epochs: int | None = None,
    steps: int | None = None,
    start_from: StrPath | Classifier | None = None,
    output: StrPath | None = None,
    seed: int | None = None,
    threads: int | None = None,
    columns: str | Sequence[str | int] | None = None,
    encoding: str = "utf-8",
    quiet: bool = False,
) -> Classifier:
    """Train on (label, text) pairs, or on files of them.

    A text may have several labels: as a list, or with `label_separator` between them. `features` is
    "all" (words, word pairs, character n-grams and word vectors; the default), "words" (words
    alone) or "spelling" (a model of each label's words and letters, for naming languages).
    `start_from` trains a model further and adds any new labels. Short trials choose the settings;
    the budget's epochs or steps (a step is one example) are those of the training that follows.
    Ctrl-C ends the run early and still gives a model.
    """
    budget = Budget.of(time, epochs, steps)
    thread_count(threads)
    if output is not None:
        check_output(output)
    start = None if start_from is None else load_as(start_from, Classifier)
    unlabelled = bool(label_separator or (start and start.tagging))

    def read(source: Data, whole_report: bool) -> Iterator[LabelledText]:
        records = read_labelled(
            source, columns=columns, encoding=encoding, keep_unlabelled=unlabelled
        )
        yield from (LabelledText(record[:-1], record[-1]) for record in records)
        progress.say(*(records.report.lines() if whole_report else records.report.skip_lines()))

    with Progress(quiet) as progress:
        file = fit_classifier(
            read(data, whole_report=True),
            budget,
            progress,
            features=features,
            valid=None if valid is None else read(valid, whole_report=False),
            start=start,
            separator=label_separator,
            seed=seed,
        )
        model = Classifier(file, threads)
        saved = [] if output is None else [save_model(model, output, GOING_ON)]
        progress.say(*_outcome(model, budget), *saved)
    return model


def _outcome(model: Classifier, budget: Budget) -> list[str]:
    record = model.file.record
    verb = "Interrupted. Trained" if record.get("interrupted") else "Trained"
    several = ", several to a text," if model.tagging else ""
    lines = [f"{verb} {len(model.labels):,} labels{several} in {duration(budget.elapsed())}."]
    if (steps := record["steps"]) < record["examples"]:
        lines.append(f"Warning: it saw only {steps:,} of the {record['examples']:,} examples.")
    for key, name in (("valid_accuracy", "Accuracy"), ("valid_micro_f1", "Micro F1")):
        if key in record:
            lines.append(f"{name} on held-out examples: {record[key]:.1f}%.")
    return lines
