"""`train_classifier`: from labelled texts to a Classifier. It needs no torch."""

from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from glotta.data import Data, Records, read_labelled
from glotta.errors import DataError, OptionError, require_between
from glotta.files import StrPath
from glotta.models.base import Model
from glotta.models.classifier.model import FEATURES, Classifier
from glotta.models.file import ModelFile, check_output
from glotta.models.loading import load_as
from glotta.threads import thread_count
from glotta.training.budget import Budget, stop_requests
from glotta.training.classifier.bag import BagTrainer
from glotta.training.classifier.counting import train_spelling
from glotta.training.classifier.examples import Examples, LabelledTexts, LabelSet
from glotta.training.classifier.run import ClassifierRun
from glotta.training.progress import Progress, duration

_MOST_VALID = 20_000


def train_classifier(
    data: Data,
    *,
    features: str | None = None,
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

    `features` is "all" (words, word pairs and character n-grams; the default), "words" (word counts
    alone) or "spelling" (a model of each label's words and letters, for naming languages).
    `start_from` trains a model further and adds any new labels. Short trials lower the learning
    rate until validation stops improving; the budget's epochs or steps (a step is one example) are
    those of the training that follows. Ctrl-C ends the run early and still gives a model.
    """
    budget = Budget.of(time, epochs, steps)
    thread_count(threads)
    if seed is not None:
        require_between("seed", seed, 0, 2**63 - 1)
    if output is not None:
        check_output(output)
    start = None if start_from is None else load_as(start_from, Classifier)
    features = _choose_features(features, start)
    records = read_labelled(data, columns=columns, encoding=encoding)
    checks = None if valid is None else read_labelled(valid, columns=columns, encoding=encoding)
    rng = np.random.default_rng(seed or 0)
    labels = LabelSet(start.labels if start else ())
    with Progress(quiet) as progress, closing(Examples(rng)) as examples:
        examples.read(((label, text) for *some, text in records for label in some), labels)
        progress.say(*records.report.lines())
        _check_labels(labels.labels, examples, progress)
        validation = None if checks is None else _read_valid(checks, labels, progress)
        with stop_requests() as stop:
            run = ClassifierRun(budget, progress, stop, rng, examples.counts.total())
            if features == "spelling":
                trained = train_spelling(examples, labels.labels, start, run)
            else:
                trainer = BagTrainer(examples, len(labels.labels), features == "words", start, run)
                trained = trainer.train(validation)
            settings = {"features": features, "labels": labels.labels, **trained.settings}
            if start and start.names:
                settings["names"] = start.names
            record = {"examples": run.examples, "steps": run.steps, **trained.record}
            if start:
                record["started_from"] = start.file.record
            file = ModelFile(Classifier.kind, settings, trained.arrays, record)
            model = Classifier(file, threads)
            if validation and features == "spelling":
                right = np.array(model.labels)[validation.labels]
                answers = np.array(model.classify(validation.texts).labels)
                record["valid_accuracy"] = round(100 * float((answers == right).mean()), 2)
            if stop.is_set():
                record["interrupted"] = True
            saved = _save(model, output)
        progress.say(*_outcome(model, run), *saved)
    return model


def _choose_features(features: str | None, start: Classifier | None) -> str:
    if features is not None and features not in FEATURES:
        raise OptionError(f"features must be one of {', '.join(FEATURES)}, not {features!r}.")
    if start and features not in (None, start.features):
        raise OptionError(
            f"The starting model has the features {start.features!r}, which cannot change. "
            "Leave the features option out."
        )
    return start.features if start else features or "all"


def _check_labels(labels: list[str], examples: Examples, progress: Progress) -> None:
    if len(labels) < 2:
        raise DataError(f"Every example has the label {labels[0]!r}. Give at least two labels.")
    if len(labels) > 20 and len(examples.counts) > 0.9 * examples.counts.total():
        progress.say(
            "Warning: nearly every example has a label of its own. The label comes first and the "
            "text second; --columns names other columns."
        )


def _read_valid(
    records: Records[tuple[str, ...]], labels: LabelSet, progress: Progress
) -> LabelledTexts:
    numbered = ((labels.find(label), text) for *some, text in records for label in some)
    rows = list(islice(numbered, _MOST_VALID))
    rng = np.random.default_rng(0)
    for seen, row in enumerate(numbered, _MOST_VALID + 1):  # an even sample of a larger file
        if (place := int(rng.random() * seen)) < _MOST_VALID:
            rows[place] = row
    known = [(label, text) for label, text in rows if label is not None]
    if not known:
        raise DataError("No label of the validation data is in the training data. Check both.")
    progress.say(f"Validating on {len(known):,} examples.", *records.report.skip_lines())
    if unknown := len(rows) - len(known):
        progress.say(f"Skipped {unknown:,}: the label is not in the training data.")
    return LabelledTexts(
        np.array([label for label, _ in known], np.int32), [text for _, text in known]
    )


def _outcome(model: Classifier, run: ClassifierRun) -> list[str]:
    verb = "Interrupted. Trained" if run.stop.is_set() else "Trained"
    lines = [f"{verb} {len(model.labels):,} labels in {duration(run.budget.elapsed())}."]
    if run.steps < run.examples:
        lines.append(f"Warning: it saw only {run.steps:,} of the {run.examples:,} examples.")
    if "valid_accuracy" in model.file.record:
        lines.append(f"Accuracy on held-out examples: {model.file.record['valid_accuracy']:.1f}%.")
    return lines


def _save(model: Model, output: StrPath | None) -> list[str]:
    """Save the model, and say where. An unfinished one goes beside a file, never over it."""
    if output is None:
        return []
    if not (model.file.record.get("interrupted") and Path(output).exists()):
        model.save(output)
        return [f"Saved {output}."]
    model.save(beside := Path(output).with_suffix(".unfinished.glotta"))
    return [
        f"{output} is as it was. Saved the unfinished model as {beside}; --from goes on with it."
    ]
