"""What is decided before the first step, and so must be the same after a resume."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from glotta.models.codec import Codec
from glotta.models.file import ModelFile
from glotta.training.budget import Budget
from glotta.training.recipe import Recipe


@dataclass(frozen=True)
class Plan:
    kind: str
    data: str  # a fingerprint
    codec: Codec
    recipe: Recipe
    budget: Budget
    seed: int
    allowed: NDArray[np.bool_]  # the tokens that the model may put out

    def settings(self) -> dict[str, Any]:
        budget = self.budget
        return self.codec.settings() | {
            "kind": self.kind,
            "data": self.data,
            "recipe": asdict(self.recipe),
            "budget": {"seconds": budget.seconds, "epochs": budget.epochs, "steps": budget.steps},
            "seed": self.seed,
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        return self.codec.arrays() | {"allowed": self.allowed}

    @classmethod
    def read(cls, saved: ModelFile, budget: Budget) -> Self:
        """The plan in a checkpoint. Its budget holds unless a new one is given."""
        settings = saved.settings
        return cls(
            settings["kind"],
            settings["data"],
            Codec.read(saved),
            Recipe.from_json(settings["recipe"]),
            replace(budget, **settings["budget"]) if budget.open_ended else budget,
            settings["seed"],
            saved.arrays["allowed"],
        )
