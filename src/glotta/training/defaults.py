"""Every default of training, as rules that follow from the data and the budget.

`docs/training.md` gives the reasoning. The constants were tuned on validation data.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from glotta.models.architecture import Architecture
from glotta.models.codec import Codec
from glotta.training.budget import Budget
from glotta.training.data.corpus import Corpus
from glotta.training.options import TrainingOptions
from glotta.training.recipe import DropoutRates, Recipe

if TYPE_CHECKING:  # it imports torch, which waits until the data has been read
    from glotta.training.hardware import Hardware

WORDS = 50_000
PAPER_VOCABULARIES = 160_000, 80_000


@dataclass(frozen=True)
class _Family:
    """The constants of the rules, for one kind of data."""

    sizes: Sequence[tuple[int, int, int]]  # width, encoder layers, decoder layers; rising
    reads_a_weight: float  # tokens that a network must read for each weight in its layers
    feed_forward: int  # in widths
    dropout_growth: float
    most_dropout: float
    learning_rate: float = 0.007  # up to width 128
    most_decay: float = 0.3
    most_forgettings: float = 40  # in a run: the times that decay alone divides a weight by e
    ensembles: bool = False
    most_haste: float = 1.0  # the factor on the rate of a short run


_LARGE = [(256, 3, 2), (320, 4, 2), (384, 4, 2), (512, 4, 2), (768, 4, 3)]
_SENTENCES = _Family(
    [(64, 1, 1), (96, 2, 1), (128, 2, 1), (160, 2, 1), (192, 3, 1), (192, 3, 2), *_LARGE],
    reads_a_weight=4.2,
    feed_forward=1,
    dropout_growth=0.07,
    most_dropout=0.3,
    most_haste=1.8,
)
_SYMBOLS = replace(
    _SENTENCES,
    sizes=[(64, 1, 1), (64, 3, 1), *((w, 4, 1) for w in (96, 128, 160, 192, 256)), *_LARGE[1:]],
    dropout_growth=0.035,
    learning_rate=0.014,
    most_decay=0.15,
    most_forgettings=6,
    ensembles=True,
    most_haste=1.0,
)
_RUNNING_TEXT = _Family(
    [(width, 0, 1) for width in (64, 128, 192, 256, 320)]
    + [(width, 0, 2) for width in (320, 384, 512, 768, 1024)],
    reads_a_weight=8,
    feed_forward=2,
    dropout_growth=0.095,
    most_dropout=0.45,
)

_GUIDED_ATTENTION = 0.15
_OPEN_ENDED_EPOCHS = 15
_MOST_EPOCHS = 300
_LEAST_TOKENS = 100_000  # that a run without a budget is expected to read
_MOST_WEIGHTS_A_TOKEN = 10
_MEMBER_EPOCHS = {2: 6, 4: 28}  # that each must get, for an ensemble of this size
_PATIENT_EPOCHS, _PATIENT_TOKENS = 25, 2_000_000
_MEMBER_WEIGHTS = 2000  # times the root of the count of tokens
_LEAST_COUNTED = 1000  # tokens in a vocabulary; fewer are learnt at once
_NOMINAL_BATCH = 1500
_SHORT_RUN = 2200  # steps; fewer are better spent at a higher rate
_TABLE_DISCOUNT = 16  # a table is updated once a step, not multiplied for each token
_TOKEN_OVERHEAD = 400_000  # what a token costs beside its products, in weights


@dataclass(frozen=True)
class RecipeInputs:
    """All that the rules may look at."""

    codec: Codec
    train: Corpus
    valid: Corpus
    validated: bool  # on other data than the training data
    budget: Budget
    hardware: Hardware
    processes: int
    options: TrainingOptions
    base: Architecture | None  # the shape of the model that is trained further

    @property
    def tokens(self) -> int:
        return len(self.train.targets.tokens)

    @property
    def tiny(self) -> bool:
        return not self.validated

    def tokens_read(self, shape: Architecture) -> float:
        """About how many target tokens a network of this shape gets through."""
        budget, flops = self.budget, self.hardware.flops * self.processes
        cost = layer_weights(shape) + shape.width * min(shape.target_vocabulary, 1000)
        cost += shape.width * (shape.target_vocabulary + shape.source_vocabulary) // _TABLE_DISCOUNT
        limits = [
            (budget.seconds or math.inf) * flops / (6 * shape.members * (cost + _TOKEN_OVERHEAD)),
            (budget.epochs or (math.inf if budget.steps else _MOST_EPOCHS))
            * self.train.epoch_tokens,
            (budget.steps or math.inf)
            * min(max(_NOMINAL_BATCH, self.hardware.least_batch), self.tokens),
        ]
        if budget.open_ended or (self.tiny and not (budget.epochs or budget.steps)):
            limits.append(max(_OPEN_ENDED_EPOCHS * self.tokens, _LEAST_TOKENS))
        return min(limits)


def subword_count(characters: float) -> int:
    """It depends on the data alone, so that runs on the same data can form an ensemble."""
    return 500 * round(_within(3.0 * math.sqrt(characters), 1000, 12_000) / 500)


def translator_recipe(inputs: RecipeInputs) -> Recipe:
    if inputs.options.given("preset") or (inputs.base and inputs.base.plain):
        return _paper_recipe(inputs)
    symbols = len(inputs.codec.target) < 1000 and not inputs.codec.target.subwords
    recipe = _recipe(inputs, _SYMBOLS if symbols else _SENTENCES)
    shape = recipe.architecture
    if not inputs.base:
        shape = replace(shape, copies=inputs.codec.shared and shape.attention)
    smoothing = 0.0 if inputs.tiny else 0.1
    guided_attention = _GUIDED_ATTENTION if symbols and not inputs.codec.reverse_source else 0.0
    if symbols and not (inputs.tiny or inputs.base):
        # A few hundred short words cannot show a slow gain, so their verdict waits.
        least = min(_PATIENT_EPOCHS, _PATIENT_TOKENS / inputs.tokens)
        recipe = replace(recipe, least_epochs=least)
    return replace(
        recipe, architecture=shape, label_smoothing=smoothing, guided_attention=guided_attention
    )


def chatbot_recipe(inputs: RecipeInputs) -> Recipe:
    return replace(_recipe(inputs, _SENTENCES), blank_share=0.1)


def language_model_recipe(inputs: RecipeInputs) -> Recipe:
    recipe = _recipe(inputs, _RUNNING_TEXT)
    return replace(recipe, dropout=DropoutRates(recipe.dropout.units, recipe.dropout.units))


def _shape(inputs: RecipeInputs, family: _Family) -> Architecture:
    """The largest size that both the budget and the data can fill, then the user's choices."""
    codec, options = inputs.codec, inputs.options
    vocabularies = len(codec.target), 0 if codec.shared else len(codec.source)
    if inputs.base:
        target, source = vocabularies
        return replace(inputs.base, target_vocabulary=target, source_vocabulary=source)

    def sized(width: int, encoder_depth: int, depth: int) -> Architecture:
        width = options.width or width
        encoder_depth = encoder_depth and (options.depth or encoder_depth)
        shape = Architecture(
            *vocabularies, width, options.depth or depth, encoder_depth, family.feed_forward * width
        )
        shape = replace(shape, attention=encoder_depth > 0)
        return replace(
            shape, **options.given("cell", "bidirectional", "attention", "encoder_depth")
        )

    def filled(size: tuple[int, int, int]) -> bool:
        shape = replace(sized(*size), attention=size[1] > 0)
        weights = layer_weights(shape)
        enough_time = inputs.tokens_read(shape) >= family.reads_a_weight * weights
        return enough_time and weights <= most_weights

    most_weights: float = _MOST_WEIGHTS_A_TOKEN * inputs.tokens
    if family.ensembles:  # each stays small, so that the time suffices for several
        most_weights = min(most_weights, _MEMBER_WEIGHTS * math.sqrt(inputs.tokens))
    shape = sized(*next(filter(filled, reversed(family.sizes)), family.sizes[0]))
    return _ensemble(inputs, shape) if family.ensembles and not inputs.tiny else shape


def _ensemble(inputs: RecipeInputs, shape: Architecture) -> Architecture:
    """A network for each direction, or two of each where a time is given that they can fill."""
    for members in (4, 2) if inputs.budget.seconds else (2,):
        ensemble = replace(shape, members=members, mirrored=members // 2)
        if inputs.tokens_read(ensemble) >= _MEMBER_EPOCHS[members] * inputs.tokens:
            return ensemble
    return shape


def layer_weights(shape: Architecture) -> int:
    width = shape.width
    decoder = (8 + 4 * shape.attention) * width + 2 * shape.feed_forward
    return width * (shape.depth * decoder + shape.encoder_depth * 6 * width)


def _recipe(inputs: RecipeInputs, family: _Family) -> Recipe:
    shape, tokens, options = _shape(inputs, family), inputs.tokens, inputs.options
    read = inputs.tokens_read(shape)
    hardware = inputs.hardware
    most = hardware.most_batch(shape.width, shape.depth + shape.encoder_depth)
    batch = _within(_NOMINAL_BATCH * (read / 1.5e6) ** 0.33, hardware.least_batch, most)
    batch = 64 * round(_within(tokens / 16, 256, batch) / 64)
    steps, epochs = read / min(batch, tokens), read / tokens
    # A network memorises more with each epoch, and with more weights for each token.
    memorising = math.log(epochs / 1.5) * (2 * layer_weights(shape) / tokens) ** 0.15
    replay = inputs.train.replayed > 0
    most_dropout = 0.0 if replay else 0.1 if inputs.tiny else family.most_dropout
    dropout = _within(family.dropout_growth * memorising, 0.0, most_dropout)
    rate = options.learning_rate or family.learning_rate * (128 / max(128, shape.width)) ** 0.5
    fresh, haste = not inputs.base or options.fresh_weights, 1.0
    if fresh and not inputs.tiny:
        haste = _within((_SHORT_RUN / steps) ** 0.45, 1, family.most_haste)
    if not options.learning_rate:
        rate *= haste if fresh else 1 / ((10 if inputs.tiny else 5) if replay else 3)
    decay = _within(epochs, 2, family.most_forgettings) / (rate * steps)
    valid_tokens = round(min(len(inputs.valid.targets.tokens), max(8000, read / 100)))
    sampled = max(384, 2 * shape.width)
    # Validation takes a few hundredths of the time, and more where it decides when all is learnt.
    interval = 5 * valid_tokens / batch
    if not inputs.tiny:
        interval = max(4 * interval, min(steps / 25, 2000))
    return Recipe(
        shape,
        batch,
        rate,
        weight_decay=0.0 if inputs.tiny or replay else min(family.most_decay, decay),
        dropout=DropoutRates(dropout if options.dropout is None else options.dropout),
        warm_up_steps=10 if inputs.tiny else round(40 / haste**2),
        sampled_tokens=sampled
        if shape.target_vocabulary > 5 * sampled and hardware.device == "cpu"
        else 0,
        counted_embeddings=inputs.codec.shared
        and shape.target_vocabulary >= _LEAST_COUNTED
        and fresh
        and not inputs.tiny,
        replay=replay,
        validate_every=round(max(25, interval)),
        valid_tokens=valid_tokens,
        most_epochs=None if inputs.tiny else _MOST_EPOCHS,
    )


def _paper_recipe(inputs: RecipeInputs) -> Recipe:
    """Sutskever et al.: four layers of 1,000 cells, 128 pairs a batch, and SGD at 0.7."""
    options, codec = inputs.options, inputs.codec
    depth = options.depth or 4
    shape = Architecture(
        len(codec.target), len(codec.source), 1000, depth, depth, bidirectional=False, plain=True
    )
    shape = replace(
        shape, **options.given("width", "cell", "bidirectional", "attention", "encoder_depth")
    )
    if inputs.base:
        shape = _shape(inputs, _SENTENCES)
    pairs = len(inputs.train.targets)
    return Recipe(
        shape,
        round(128 * inputs.tokens / pairs),
        options.learning_rate or 0.7,
        optimizer="sgd",
        schedule="halving",
        loss_per="sequence",
        clip_norm=5.0,
        default_epochs=7.5,
        dropout=DropoutRates(options.dropout or 0.0),
        validate_every=round(_within(pairs / 256, 25, 5000)),
    )


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
