"""One training run, from records to a saved model."""

import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch

import glotta
from glotta.errors import DataError, ModelError
from glotta.models.codec import Codec
from glotta.models.file import ModelFile
from glotta.models.loading import load_as
from glotta.models.neural import NeuralModel
from glotta.training import checkpoint, defaults, export
from glotta.training.architecture import Architecture
from glotta.training.budget import Budget, stop_requests
from glotta.training.hardware import Hardware, workers_for
from glotta.training.learner import Learner
from glotta.training.loop import Loop
from glotta.training.network import Network
from glotta.training.optimizer import set_weights
from glotta.training.options import Options
from glotta.training.preparation import Prepared, prepare
from glotta.training.progress import Progress, duration
from glotta.training.recipe import Recipe
from glotta.training.schedule import Position, Schedule
from glotta.training.survey import Record, Survey
from glotta.training.tasks import Task

_SAMPLE_TOKENS = 30


@dataclass(frozen=True)
class Setup:
    """What is decided before the first step, and so must be the same after a resume."""

    codec: Codec
    recipe: Recipe
    budget: Budget
    seed: int
    allowed: np.ndarray  # the tokens that the model may put out


class Run:
    def __init__(
        self,
        task: Task,
        options: Options,
        survey: Survey,
        base: NeuralModel | None,
        progress: Progress,
    ) -> None:
        self._task, self._options, self._survey, self._progress = task, options, survey, progress
        self._base = base
        self._hardware = Hardware.choose(options.device, options.threads)

    def train(
        self, records: Iterable[Record], valid: Iterable[Record] | None, budget: Budget
    ) -> NeuralModel:
        saved = self._find_checkpoint()
        if saved:
            codec = Codec.read(saved)
        elif self._base:
            codec = self._task.extended(self._base.codec, self._survey)
        else:
            codec = self._task.codec(self._survey, self._options)
        held_out = self._survey.held_out_keys(self._task.least_to_hold_out)
        data = prepare(self._task, codec, records, valid, held_out)
        self._progress.say(*data.notes)
        setup = self._resumed(saved, codec, budget) if saved else self._fresh(codec, data, budget)
        network = self._build(setup, data)
        self._progress.say(_describe(setup, network, self._hardware))

        position = Position(**saved.settings["position"]) if saved else Position()
        with workers_for(self._hardware, setup.recipe.batch_tokens) as workers:
            counts = data.train.target_counts
            learner = Learner(network, setup.recipe, counts, self._hardware, workers)
            with stop_requests() as stop:
                loop: Loop = Loop(
                    learner,
                    setup.recipe,
                    Schedule(setup.budget, setup.recipe, position, data.valid is not data.train),
                    position,
                    setup.seed,
                    data.train,
                    data.valid,
                    "valid_error" if data.valid is data.train else self._task.judged_by,
                    self._progress,
                    stop,
                    sample=lambda: _sample(learner, codec, data),
                    save_checkpoint=lambda: self._save_checkpoint(setup, loop),
                )
                if saved:
                    checkpoint.restore(loop, saved)
                set_weights(network, loop.run())
                return self._finish(network, setup, data, loop)

    def _find_checkpoint(self) -> ModelFile | None:
        output, say = self._options.output, self._progress.say
        if output is None:
            return None
        path = checkpoint.checkpoint_path(output)
        if not self._options.resume:
            if path.exists():
                say(f"Starting afresh. To go on from {path} instead, stop and add --resume.")
            return None
        if not path.exists():
            self._base = self._earlier_model() or self._base
            start = f"training {output} further" if self._earlier_model() else "starting afresh"
            say(f"There is no checkpoint to resume: {start}.")
            return None
        saved = ModelFile.read(path)
        if saved.kind != checkpoint.KIND or saved.settings.get("kind") != self._task.model.kind:
            raise ModelError(f"{path} is not the checkpoint of a {self._task.model.kind}.")
        if saved.settings["data"] != self._survey.fingerprint:
            raise DataError(
                f"The data has changed since {path} was written. Resume with the earlier data, "
                "or leave out --resume; --from trains a saved model on new data."
            )
        say(f"Resuming at step {saved.settings['position']['steps']:,}.")
        return saved

    def _earlier_model(self) -> NeuralModel | None:
        """The model at the output path, if it learnt from this data: resuming must not lose it."""
        try:
            model = load_as(self._options.output or "", self._task.model)
        except ModelError:
            return None
        return model if model.file.record.get("data") == self._survey.fingerprint else None

    def _fresh(self, codec: Codec, data: Prepared, budget: Budget) -> Setup:
        options, base = self._options, self._base
        allowed = data.train.target_counts > 0
        shape = None
        if base:
            allowed[: len(base.allowed)] |= base.allowed
            shape = Architecture(**base.file.settings["architecture"])
        recipe = self._task.recipe(
            defaults.Situation(
                codec, data.train, data.valid, budget, self._hardware.flops, options, shape
            )
        )
        seed = secrets.randbits(31) if options.seed is None else options.seed
        return Setup(codec, recipe, budget, seed, allowed)

    def _resumed(self, saved: ModelFile, codec: Codec, budget: Budget) -> Setup:
        if budget.open_ended:
            budget = replace(budget, **saved.settings["budget"])
        recipe = Recipe.from_json(saved.settings["recipe"])
        return Setup(codec, recipe, budget, saved.settings["seed"], saved.arrays["allowed"])

    def _build(self, setup: Setup, data: Prepared) -> Network:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(setup.seed)
            network = Network(setup.recipe.architecture)
            network.initialise(data.train.target_counts)
        if self._base and not self._options.fresh_weights:
            export.restore_weights(network, self._base.file)
        return network

    def _save_checkpoint(self, setup: Setup, loop: Loop) -> None:
        if self._options.output is None:
            return
        budget = setup.budget
        position = replace(loop.position, earlier_seconds=loop.schedule.seconds())
        settings = setup.codec.settings() | {
            "kind": self._task.model.kind,
            "data": self._survey.fingerprint,
            "recipe": asdict(setup.recipe),
            "budget": {"seconds": budget.seconds, "epochs": budget.epochs, "steps": budget.steps},
            "seed": setup.seed,
            "position": asdict(position),
        }
        arrays = setup.codec.arrays() | {"allowed": setup.allowed} | checkpoint.arrays_of(loop)
        path = checkpoint.checkpoint_path(self._options.output)
        ModelFile(checkpoint.KIND, settings, arrays).write(path)

    def _finish(self, network: Network, setup: Setup, data: Prepared, loop: Loop) -> NeuralModel:
        position, output = loop.position, self._options.output
        best = next(entry for entry in position.history if entry["step"] == position.best_step)
        interrupted = loop.stop.is_set() and loop.schedule.done() != 1
        settings = setup.codec.settings() | self._task.settings(data.train, self._survey)
        settings |= {"architecture": asdict(network.shape), "graphs": export.graphs(network)}
        recipe = asdict(setup.recipe)
        del recipe["architecture"]
        record: dict[str, Any] = {
            "glotta": glotta.__version__,
            "data": self._survey.fingerprint,
            "examples": len(data.train.targets),
            "valid_examples": 0 if data.valid is data.train else len(data.valid.targets),
            "seed": setup.seed,
            "steps": position.steps,
            "epochs": round(position.epochs, 2),
            "seconds": round(loop.schedule.seconds(), 1),
            "interrupted": interrupted,
            "best_step": best["step"],
            "valid_loss": best["valid_loss"],
            "recipe": recipe,
            "history": position.history,
        }
        arrays = setup.codec.arrays() | {"allowed": setup.allowed} | export.packed_weights(network)
        file = ModelFile(self._task.model.kind, settings, arrays, record)
        model = self._task.model(file, self._options.threads)
        self._progress.say(
            f"{'Stopped' if interrupted else 'Finished'} after {position.steps:,} steps, "
            f"{position.epochs:.1f} epochs and {duration(loop.schedule.seconds())}. "
            f"Kept step {best['step']:,}, with validation loss {best['valid_loss']:.3f}."
        )
        if output is not None:
            model.save(output)
            if not interrupted:
                checkpoint.checkpoint_path(output).unlink(missing_ok=True)
            more = " Add --resume to the same command to go on." if interrupted else ""
            self._progress.say(f"Saved {output}.{more}")
        return model


def _describe(setup: Setup, network: Network, hardware: Hardware) -> str:
    shape, codec = network.shape, setup.codec
    sides = [codec.target] if codec.shared else [codec.source, codec.target]
    tokens = " to ".join(f"{len(side):,} {side.kind} tokens" for side in sides)
    depth = f"{shape.encoder_depth}+{shape.depth}" if shape.encoder_depth else shape.depth
    weights = sum(parameter.numel() for parameter in network.parameters())
    return (
        f"Network: {tokens}; {depth} {shape.cell.upper()} layers of width {shape.width}; "
        f"{weights / 1e6:.1f}M weights; on {hardware}."
    )


def _sample(learner: Learner, codec: Codec, data: Prepared) -> str:
    sources = data.valid.sources
    source = sources.tokens[: sources.bounds[1]].tolist() if len(sources) else None
    output = codec.target.decode(learner.continuation(source, _SAMPLE_TOKENS))
    if source is None:
        return output
    return f"{codec.source.decode(codec.finish(source[:-1]))} → {output}"
