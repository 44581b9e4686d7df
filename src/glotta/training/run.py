"""One training run, from records to a saved model."""

import secrets
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Generic

import torch

import glotta
from glotta.errors import DataError, ModelError
from glotta.models.architecture import Architecture
from glotta.models.codec import Codec
from glotta.models.file import ModelFile
from glotta.models.loading import load_as
from glotta.models.neural import NeuralModel
from glotta.nn import export
from glotta.nn.ensemble import AnyNetwork, build
from glotta.training import checkpoint
from glotta.training.budget import Budget, stop_requests
from glotta.training.calibration import calibrate
from glotta.training.cluster import Cluster, joined
from glotta.training.data.preparation import Dataset, PreparedData, prepare
from glotta.training.defaults import RecipeInputs
from glotta.training.hardware import Hardware, workers_for
from glotta.training.learner import Learner
from glotta.training.loop import Loop
from glotta.training.optim.optimizer import Optimizer, set_weights
from glotta.training.optim.schedule import TrainingState
from glotta.training.plan import Plan
from glotta.training.progress import Progress, duration
from glotta.training.tasks.base import Extras, ModelT, Task

_CALIBRATION_BATCHES = 3
_TOKENS_A_WORKER = 256
_SHORT_SOURCE = 40  # tokens


@dataclass
class Run(Generic[ModelT]):
    task: Task[Any, ModelT]
    progress: Progress

    def train(self, parts: list[Dataset], valid: Dataset | None, budget: Budget) -> ModelT:
        hardware = Hardware.choose(self.task.options.device, self.task.options.threads)
        with joined(hardware.device) as cluster, ExitStack() as stack:
            self._output = self.task.options.output if cluster.rank == 0 else None
            cluster.led(lambda: stack.enter_context(checkpoint.sole_writer(self._output)))
            fingerprint = self.task.statistics.fingerprint
            if cluster.largest(cluster.led(lambda: fingerprint) != fingerprint)[0]:
                raise DataError("The processes read different data. Give each the same files.")
            saved = cluster.led(self._find_checkpoint)
            codec = Codec.read(saved) if saved else cluster.led(self.task.codec)
            data = prepare(self.task, codec, parts, valid)
            self.progress.say(*data.notes)
            extras = cluster.led(lambda: self.task.extras(codec, data.train))
            if saved:
                plan = Plan.read(saved, budget)
            else:
                plan = cluster.led(lambda: self._plan(codec, data, budget, hardware, cluster.size))
                plan = replace(plan, budget=budget)  # with this machine's clock
            network = cluster.led(lambda: self._network(plan, data))
            self.progress.say(_describe(plan, network, hardware, cluster))

            # DistributedDataParallel follows one backward pass at a time.
            most_workers = 1 if cluster.size > 1 else plan.recipe.batch_tokens // _TOKENS_A_WORKER
            many_shapes = data.train.sources.usual_longest() > _SHORT_SOURCE
            workers = stack.enter_context(workers_for(hardware, most_workers, many_shapes))
            optimizer = Optimizer(network, plan.recipe, hardware, workers)
            learner = Learner(optimizer, plan.recipe, data.train.target_counts, workers, cluster)
            position = TrainingState(**saved.settings["position"]) if saved else TrainingState()
            judged_by = self.task.judged_by if data.validated else "valid_error"
            loop = Loop(plan, data, learner, position, judged_by, cluster, self.progress)
            if saved:
                checkpoint.restore(loop, saved)
            stop = stack.enter_context(stop_requests())
            set_weights(network, loop.run(stop, self._save_checkpoint))
            if judged_by == "valid_loss":
                calibrate(network.members[0], loop.valid_batches[:_CALIBRATION_BATCHES])
            model: ModelT = self.task.model(
                self._model_file(network, loop, extras), self.task.options.threads
            )
            self._finish(model, loop)
            return model

    def _find_checkpoint(self) -> ModelFile | None:
        output, say = self._output, self.progress.say
        if output is None:
            return None
        path = checkpoint.checkpoint_path(output)
        if self.task.options.resume and path.exists():
            saved = checkpoint.read(path, self.task.model.kind, self.task.statistics.fingerprint)
            say(f"Resuming at step {saved.settings['position']['steps']:,}.")
            return saved
        if path.exists():
            say(f"Starting afresh. To go on from {path} instead, stop and add --resume.")
        elif self.task.options.resume:
            start = "starting afresh"
            with suppress(ModelError):  # resuming a run that has finished must not lose its model
                earlier = load_as(output, self.task.model)
                if earlier.file.record.get("data") == self.task.statistics.fingerprint:
                    self.task.base, start = earlier, f"training {output} further"
            say(f"There is no checkpoint to resume: {start}.")
        return None

    def _plan(
        self, codec: Codec, data: PreparedData, budget: Budget, hardware: Hardware, processes: int
    ) -> Plan:
        options, base = self.task.options, self.task.base
        allowed, shape = data.train.target_counts > 0, None
        if base:
            allowed[: len(base.allowed)] |= base.allowed
            shape = Architecture(**base.file.settings["architecture"])
        inputs = RecipeInputs(
            codec, data.train, data.valid, budget, hardware, processes, options, shape
        )
        recipe = self.task.recipe(inputs)
        seed = secrets.randbits(31) if options.seed is None else options.seed
        kind, fingerprint = self.task.model.kind, self.task.statistics.fingerprint
        return Plan(kind, fingerprint, codec, recipe, budget, seed, allowed)

    def _network(self, plan: Plan, data: PreparedData) -> AnyNetwork:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(plan.seed)
            network = build(plan.recipe.architecture)
            network.initialise(data.train.target_counts)
        if self.task.base and not self.task.options.fresh_weights:
            export.restore_weights(network, self.task.base.file)
            new = plan.allowed[: len(self.task.base.allowed)] & ~self.task.base.allowed
            for member in network.members:  # it has learnt never to put these out
                member.output_bias.data[: len(new)][torch.from_numpy(new)] = 0
        return network

    def _save_checkpoint(self, loop: Loop) -> None:
        if self._output is not None:
            checkpoint.write(checkpoint.checkpoint_path(self._output), loop)

    def _model_file(self, network: AnyNetwork, loop: Loop, extras: Extras) -> ModelFile:
        plan, data, position = loop.plan, loop.data, loop.position
        recipe = asdict(plan.recipe)
        settings = plan.codec.settings() | extras[0]
        if len(data.train.sources):
            earlier = self.task.base.file.settings["length_limit"] if self.task.base else {}
            limit = data.train.length_limit().items()
            settings["length_limit"] = {name: max(n, earlier.get(name, 0)) for name, n in limit}
        settings["architecture"] = recipe.pop("architecture")
        settings["graphs"] = export.graphs(network, loop.valid_batches[:_CALIBRATION_BATCHES])
        best = next(entry for entry in position.history if entry["step"] == position.best_step)
        record = {
            "glotta": glotta.__version__,
            "data": plan.data,
            "examples": data.examples,
            "valid_examples": len(data.valid.targets) if data.validated else 0,
            "seed": plan.seed,
            "steps": position.steps,
            "epochs": round(position.epochs, 2),
            "seconds": round(loop.schedule.seconds(), 1),
            "interrupted": loop.interrupted,
            "best_step": position.best_step,
            "valid_loss": best["valid_loss"],
            "recipe": recipe,
            "history": position.history,
        }
        if self.task.base and not self.task.options.fresh_weights:
            record["earlier_stages"] = _stages(self.task.base.file.record)
        arrays = plan.arrays() | extras[1] | export.packed_weights(network)
        return ModelFile(plan.kind, settings, arrays, record)

    def _finish(self, model: NeuralModel, loop: Loop) -> None:
        record = model.file.record
        self.progress.say(
            f"{'Stopped' if loop.interrupted else 'Finished'} after {record['steps']:,} steps, "
            f"{record['epochs']:.1f} epochs and {duration(record['seconds'])}. "
            f"Kept step {record['best_step']:,}, with validation loss {record['valid_loss']:.3f}."
        )
        if self._output is not None:
            model.save(self._output)
            if not loop.interrupted:
                checkpoint.checkpoint_path(self._output).unlink(missing_ok=True)
            more = " Add --resume to the same command to go on." if loop.interrupted else ""
            self.progress.say(f"Saved {self._output}.{more}")


def _stages(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Every stage of a model's training, the first first, without their validation histories."""
    last = {key: value for key, value in record.items() if key not in ("history", "earlier_stages")}
    return [*record.get("earlier_stages", ()), last]


def _describe(plan: Plan, network: AnyNetwork, hardware: Hardware, cluster: Cluster) -> str:
    shape, codec = network.shape, plan.codec
    sides = [codec.target] if codec.shared else [codec.source, codec.target]
    tokens = " to ".join(f"{len(side):,} {side.kind} tokens" for side in sides)
    depth = f"{shape.encoder_depth}+{shape.depth}" if shape.encoder_depth else shape.depth
    processes = f", in each of {cluster.size} processes" if cluster.size > 1 else ""
    members = f"{shape.members} networks, each " if shape.members > 1 else ""
    weights = sum(parameter.numel() for parameter in network.parameters())
    return (
        f"Network: {tokens}; {members}{depth} {shape.cell.upper()} layers of width {shape.width}; "
        f"{weights / 1e6:.1f}M weights; on {hardware}{processes}."
    )
