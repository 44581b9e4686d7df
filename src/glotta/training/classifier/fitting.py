"""From labelled texts to the file of a classifier, for all that train one."""

from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import numpy as np

from glotta.errors import DataError, OptionError, require_between
from glotta.kernels import Array
from glotta.models.classifier.model import FEATURES, Classifier
from glotta.models.file import ModelFile
from glotta.text.labels import LIST
from glotta.training.budget import Budget, stop_requests
from glotta.training.classifier.bag import BagTrainer
from glotta.training.classifier.counting import train_spelling
from glotta.training.classifier.defaults import name_as_text
from glotta.training.classifier.examples import Examples, LabelledTexts
from glotta.training.classifier.run import ClassifierRun
from glotta.training.classifier.start import StartingPoint
from glotta.training.classifier.targets import TargetReader, Targets
from glotta.training.classifier.trials import MOST_VALID_SCORES
from glotta.training.progress import Progress

GOING_ON = "--from goes on with it."  # an interrupted model

_MOST_VALID = 20_000


class LabelledText(NamedTuple):
    labels: tuple[str, ...]
    text: str
    weight: float = 1


def fit_classifier(
    data: Iterable[LabelledText],
    budget: Budget,
    progress: Progress,
    *,
    features: str | None = None,
    valid: Iterable[LabelledText] | None = None,
    start: Classifier | None = None,
    separator: str | None = None,
    several: bool = False,
    seed: int | None = None,
    hint: Callable[[str], str] = name_as_text,
    fewest_labels: int = 2,
) -> ModelFile:
    """`several` insists on a model of tags. `hint` makes a rare label one more example."""
    features = _choose_features(features, start)
    if seed is not None:
        require_between("seed", seed, 0, 2**63 - 1)
    rng, reader = np.random.default_rng(seed or 0), TargetReader()
    with closing(Examples(rng)) as examples:
        examples.read((reader.add(labels, weight), text) for labels, text, weight in data)
        if not (taught := len(examples.counts)):
            raise DataError("There is no text to train on.")
        checks = _sample((reader.add(labels), text) for labels, text, _ in valid or ())
        if separator is None and start and start.tagging:
            separator = start.tagging.separator
        targets, entries = reader.resolve(start.labels if start else (), separator, taught)
        examples.renumber(entries)
        several |= bool((targets.sizes(examples.counts) != 1).any() or (start and start.tagging))
        _check_labels(targets, examples, 1 if several else fewest_labels, progress)
        if several and features == "spelling":
            raise OptionError("The features 'spelling' take one label for each text.")
        if targets.separator not in (separator, LIST):
            progress.say(
                f"Read {targets.separator!r} as standing between labels. "
                "--label-separator '' keeps them whole."
            )
        validation = None if valid is None else _known(checks, entries, targets, several, progress)
        with stop_requests() as stop:
            run = ClassifierRun(budget, progress, stop, rng, examples.counts.total())
            if features == "spelling":
                trained = train_spelling(examples, targets.labels, start, run)
            else:
                hints = list(map(hint, targets.labels)) if features == "all" else []
                point = StartingPoint.of(start) if start else None
                trainer = BagTrainer(
                    examples, targets, hints, features == "words", several, point, run
                )
                trained = trainer.train(validation)
    settings = {"features": features, "labels": targets.labels, **trained.settings}
    record = {"examples": run.examples, "steps": run.steps, **trained.record}
    if start:
        settings |= {"names": start.names} if start.names else {}
        record["started_from"] = start.file.record
    if stop.is_set():
        record["interrupted"] = True
    file = ModelFile(Classifier.kind, settings, trained.arrays, record)
    if validation and features == "spelling":
        answers = np.array(Classifier(file).classify(validation.texts).labels)
        right = answers == np.array(targets.labels)[validation.labels]
        record["valid_accuracy"] = round(100 * float(right.mean()), 2)
    return file


def _choose_features(features: str | None, start: Classifier | None) -> str:
    if features is not None and features not in FEATURES:
        raise OptionError(f"features must be one of {', '.join(FEATURES)}, not {features!r}.")
    if start and features not in (None, start.features):
        raise OptionError(
            f"The starting model has the features {start.features!r}, which cannot change. "
            "Leave the features option out."
        )
    return start.features if start else features or "all"


def _check_labels(targets: Targets, examples: Examples, fewest: int, progress: Progress) -> None:
    labels = targets.labels
    if len(labels) < fewest:
        found = f"Every example has the label {labels[0]!r}" if labels else "No example has a label"
        raise DataError(f"{found}. Give at least two labels.")
    if fewest > 1 and len(labels) > max(20, 0.9 * examples.counts.total()):
        progress.say(
            "Warning: nearly every example has a label of its own. The label comes first and the "
            "text second; --columns names other columns."
        )


def _sample(rows: Iterable[tuple[int, str]]) -> list[tuple[int, str]]:
    """All the rows, or an even sample of very many."""
    rest, rng = iter(rows), np.random.default_rng(0)
    sample = list(islice(rest, _MOST_VALID))
    for seen, row in enumerate(rest, _MOST_VALID + 1):
        if (place := int(rng.random() * seen)) < _MOST_VALID:
            sample[place] = row
    return sample


def _known(
    rows: list[tuple[int, str]], entries: Array, targets: Targets, several: bool, progress: Progress
) -> LabelledTexts:
    """The validation examples that the model could get right."""
    valid = LabelledTexts(entries[[number for number, _ in rows]], [text for _, text in rows])
    sizes = targets.sizes(valid.labels)
    if not sizes.any():
        raise DataError("No label of the validation data is in the training data. Check both.")
    known = np.flatnonzero((sizes == 1) | several)
    most = max(MOST_VALID_SCORES // len(targets.labels), 1)
    valid = valid.take(np.random.default_rng(0).permutation(known)[:most])
    progress.say(f"Validating on {len(valid.texts):,} examples.")
    if unknown := len(rows) - len(known):
        progress.say(f"Skipped {unknown:,}: the label is not in the training data.")
    return valid
