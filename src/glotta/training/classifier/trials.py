"""Judging a trial on validation data, which also calibrates it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glotta.kernels import Array
from glotta.models.classifier.tagging import Tagging
from glotta.training.classifier.calibration import (
    PRIOR_SHIFT,
    commonness,
    fit_logit_scale,
    fit_tagging,
    log_losses,
    prior_shift,
)
from glotta.training.classifier.examples import LabelledTexts
from glotta.training.classifier.start import StartingPoint
from glotta.training.classifier.targets import Targets

_LEAST_TO_HOLD_OUT, _HELD_SHARE, _MOST_HELD = 400, 0.2, 5000
_TAG_SLOPE, _TAG_OFFSET = 4, 0.7
MOST_VALID_SCORES = 4_000_000  # examples times labels


class Calibration(NamedTuple):
    """Logits are (scores - shifts) * logit_scale. With several labels a text, `tagging` follows."""

    logit_scale: float
    shifts: Array
    tagging: Tagging | None


class TrialResult(NamedTuple):
    calibration: Calibration
    losses: Array  # of each text
    record: dict[str, float]

    def beats(self, other: TrialResult) -> bool:
        """Whether the loss is lower by more than twice its standard error."""
        gains = other.losses - self.losses
        return bool(gains.mean() > 2 * gains.std() / len(gains) ** 0.5)


def default_calibration(
    targets: Targets,
    entries: Iterable[int],
    counts: Array,
    several: bool,
    start: StartingPoint | None,
) -> Calibration:
    """What serves where there is too little data to calibrate on, and else is the prior."""
    labels = len(counts)
    if not several:
        shifts = PRIOR_SHIFT * commonness(counts)
        usual = 1 + 1.5 * float(np.log(labels))  # near what validation gives where there is any
        return Calibration(start.logit_scale if start else usual, shifts, None)
    tagging = replace(
        Tagging.linear(_TAG_SLOPE, _TAG_OFFSET, labels),
        at_least_one=bool(targets.sizes(entries).all()),
        separator=targets.separator,
    )
    if start and (old := start.tagging):
        tagging.slopes[:], count = old.slopes, len(old.offsets)
        tagging.offsets[:] = np.pad(old.offsets, (0, labels - count), "median")
        tagging.thresholds[:] = np.pad(old.thresholds, (0, labels - count), "median")
        tagging = replace(tagging, at_least_one=tagging.at_least_one and old.at_least_one)
    return Calibration(1, np.zeros(labels, np.float32), tagging)


def judge(scores: Array, truth: Array, counts: Array, default: Calibration) -> TrialResult:
    """`truth` says which labels each text has, and `counts` how many examples each label has."""
    if default.tagging:
        tagging, shares = fit_tagging(scores, truth, default.tagging)
        losses = -np.log(np.where(truth, shares, 1 - shares) + 1e-4).sum(axis=1)
        chosen = tagging.holds(shares)
        name, merit = "valid_micro_f1", 2 * (chosen & truth).sum() / (chosen.sum() + truth.sum())
        calibration = default._replace(tagging=tagging)
    else:
        labels, common = truth.argmax(axis=1), commonness(counts)
        shifts = prior_shift(scores, labels, common) * common
        name, merit = "valid_accuracy", ((scores - shifts).argmax(axis=1) == labels).mean()
        calibration = Calibration(fit_logit_scale(scores - shifts, labels), shifts, None)
        losses = log_losses((scores - shifts) * calibration.logit_scale, labels)
    record = {name: round(100 * float(merit), 2), "valid_loss": round(float(losses.mean()), 4)}
    return TrialResult(calibration, losses, record)


def hold_out(batch: LabelledTexts, targets: Targets, total: int) -> Array:
    """Which examples to validate on. Copies of a text stay together, and no label loses its all."""
    if total < _LEAST_TO_HOLD_OUT:
        return np.zeros(len(batch.texts), bool)
    members = targets.members[batch.labels]
    firsts = np.unique(members, return_index=True)[1] // members.shape[1]
    needed = {batch.texts[at] for at in firsts.tolist()}
    texts = [text for text in dict.fromkeys(batch.texts) if text not in needed]
    most = min(_MOST_HELD, MOST_VALID_SCORES // len(targets.labels))
    held = set(texts[: min(int(len(texts) * _HELD_SHARE), most)])
    return np.array([text in held for text in batch.texts])
