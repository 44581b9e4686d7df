"""The account of its training that a model file keeps, and what a user is told of it."""

from dataclasses import asdict
from typing import Any

import glotta
from glotta.models.neural import NeuralModel
from glotta.training.defaults import layer_weights
from glotta.training.loop import Loop
from glotta.training.progress import duration

_FEW_STEPS = 100
_LEARNT_ERROR, _HOPELESS_ERROR = 0.1, 0.6  # of a translator's tokens


def training_record(loop: Loop, base: NeuralModel | None) -> dict[str, Any]:
    """`base` is the model whose weights the run started from."""
    plan, data, state = loop.plan, loop.data, loop.state
    recipe = asdict(plan.recipe)
    del recipe["architecture"]
    recipe["guidance"] = recipe.pop("guided_attention")
    record = {
        "glotta": glotta.__version__,
        "data": plan.data,
        "examples": data.examples,
        "valid_examples": len(data.valid.targets) if data.validated else 0,
        "seed": plan.seed,
        "steps": state.steps,
        "epochs": round(state.epochs, 2),
        "seconds": round(loop.schedule.seconds(), 1),
        "interrupted": loop.interrupted,
        "best_step": state.best_step,
        "valid_loss": state.best["valid_loss"],
        "recipe": recipe,
        "history": state.history,
    }
    if base:
        last = {key: value for key, value in base.file.record.items() if key != "history"}
        stages = last.pop("earlier_stages", {})
        record["earlier_stages"] = stages | {f"stage {len(stages) + 1}": last}
    return record


def closing_lines(loop: Loop, from_scratch: bool) -> list[str]:
    state, error = loop.state, loop.state.best["valid_error"]
    lines = [
        f"{'Stopped' if loop.interrupted else 'Finished'} after {state.steps:,} steps, "
        f"{state.epochs:.1f} epochs and {duration(loop.schedule.seconds())}. "
        f"Kept step {state.best_step:,}, with validation loss {state.best['valid_loss']:.3f}."
    ]
    starved = from_scratch and state.tokens < layer_weights(loop.recipe.architecture)
    hasty = state.steps < _FEW_STEPS and (from_scratch or state.epochs < 1)
    hopeless = loop.judged_by == "valid_error" and error > _HOPELESS_ERROR
    if error > _LEARNT_ERROR and (starved or hasty or hopeless) and not loop.interrupted:
        more = "time" if starved or hasty or state.epochs < 10 else "data"
        lines.append(
            f"Warning: the model is badly undertrained, and gets {error:.0%} of the validation "
            f"tokens wrong. Give it more {more}."
        )
    return lines
