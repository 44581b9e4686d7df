"""A model that training goes on from, in the terms of the trainer."""

from typing import NamedTuple, Self

import numpy as np

from glotta.kernels import Array
from glotta.models.classifier.model import Classifier
from glotta.models.classifier.tagging import Tagging
from glotta.models.classifier.tfidf import Weighting
from glotta.models.classifier.vectors import WordVectors

_LOGITS_PER_SCORE = 3  # of a format 1 model, which was trained under a softmax


class StartingPoint(NamedTuple):
    """Weights are rows times scales, as they were before calibration."""

    keys: Array
    idf: Array
    folded: Array
    frequencies: Array  # of terms; 0 for n-grams
    weights: Array
    scales: Array
    vector_weights: Array
    bias: Array
    vectors: WordVectors
    weighting: Weighting
    text_size: int  # in terms
    logit_scale: float
    tagging: Tagging | None

    @classmethod
    def of(cls, model: Classifier) -> Self:
        arrays, settings = model.file.arrays, model.file.settings
        if "weighting" not in settings:
            return cls._of_format_1(model)
        scale = np.float32(settings["logit_scale"])
        frequencies = model.file.array("root_frequencies", np.float16, len(arrays["keys"]))
        return cls(
            arrays["keys"],
            arrays["idf"],
            arrays["folded"],
            np.square(frequencies, dtype=float),
            arrays["weights"],
            arrays["scales"] / scale,
            arrays["vector_weights"] / scale,
            arrays["bias"] / scale,
            WordVectors.read(model.file),
            Weighting.read(model.file),
            max(round(settings["text_size"]), 1),
            float(scale),
            Tagging.read(model.file, len(model.labels)),
        )

    @classmethod
    def _of_format_1(cls, model: Classifier) -> Self:
        """Its two halves, each of length 1, are close to terms with unfolded n-grams."""
        arrays, settings = model.file.arrays, model.file.settings
        idf, scale = arrays["rarities"], np.float32(settings["sharpness"] * _LOGITS_PER_SCORE)
        plain, bias = model.features == "words", arrays["bias"] / scale
        return cls(
            arrays["keys"],
            np.ones_like(idf) if plain else idf,
            np.zeros(len(idf), bool),
            np.exp(-np.square(idf, dtype=float)),
            arrays["weights"],
            arrays["scales"] / scale,
            np.empty((len(bias), 0), np.float32),
            bias - bias.mean() - 1,
            WordVectors.none(),
            Weighting(1, 0, 0, 1, 0) if plain else Weighting(float(idf.max()), 1, 1.4, 1, 0),
            max(round(settings["bag_size"]), 1),
            float(scale),
            None,
        )
