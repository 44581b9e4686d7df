"""Everything that decides how a network is trained, apart from the data and the budget."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from glotta.models.architecture import Architecture


@dataclass(frozen=True)
class DropoutRates:
    """The share that dropout takes: of units, and of the decoder's recurrent weights."""

    units: float = 0.0
    weights: float = 0.0


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    batch_tokens: int
    learning_rate: float
    optimizer: Literal["muon", "adamw", "sgd"] = "muon"
    schedule: Literal["linear", "halving"] = "linear"  # how the learning rate falls
    loss_per: Literal["token", "sequence"] = "token"
    clip_norm: float = 1.0
    weight_decay: float = 0.0
    dropout: DropoutRates = field(default_factory=DropoutRates)
    label_smoothing: float = 0.0
    sampled_tokens: int = 0  # zero: the full softmax
    blank_share: float = 0.0  # of sources that are left out
    guided_attention: float = 0.0  # the pull of attention toward the diagonal
    counted_embeddings: bool = False  # else they start at random
    replay: bool = False  # some rows rehearse the starting weights' answers
    warm_up_steps: int = 40
    validate_every: int = 100  # steps
    valid_tokens: int = 20_000  # at most this many are looked at
    least_epochs: float = 0.0  # before validation may end a run without a budget
    default_epochs: float | None = None  # without a budget; None: until validation stops improving
    most_epochs: int | None = None  # under a time budget: more would only overfit

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        architecture, dropout = (
            Architecture(**fields["architecture"]),
            DropoutRates(**fields["dropout"]),
        )
        return replace(cls(**fields), architecture=architecture, dropout=dropout)
