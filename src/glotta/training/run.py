"""One training run, from records to a saved model."""

import secrets
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from typing import Any

import torch

from glotta.errors import DataError, ModelError
from glotta.files import StrPath
from glotta.models.codec import Codec
from glotta.models.file import ModelFile
from glotta.models.loading import load_as
from glotta.models.neural import NeuralModel
from glotta.nn import export
from glotta.nn.ensemble import AnyNetwork, build
from glotta.training import checkpoint
from glotta.training.budget import Budget, stop_requests
from glotta.training.calibration import calibrate
from glotta.training.cluster import joined
from glotta.training.data.preparation import Dataset, PreparedData, prepare
from glotta.training.defaults import RecipeInputs
from glotta.training.embeddings import counted_embeddings
from glotta.training.hardware import Hardware, workers_for
from glotta.training.loop import Loop
from glotta.training.optim.optimizer import Optimizer, set_weights
from glotta.training.optim.schedule import TrainingState
from glotta.training.output import save_model
from glotta.training.plan import Plan
from glotta.training.progress import Progress
from glotta.training.record import closing_lines, training_record
from glotta.training.step import Trainer
from glotta.training.tasks.base import Extras, Task

_CALIBRATION_BATCHES = 3
_TOKENS_A_WORKER = 256
_SHORT_SOURCE = 40  # tokens


@dataclass
class Run[ModelT: NeuralModel]:
    task: Task[Any, ModelT]
    progress: Progress

    def train(self, parts: list[Dataset], valid: Dataset | None, budget: Budget) -> ModelT:
        task, options, say = self.task, self.task.options, self.progress.say
        hardware = Hardware.choose(options.device, options.threads)
        with joined(hardware.device) as cluster, ExitStack() as stack:
            output = options.output if cluster.rank == 0 else None
            cluster.led(lambda: stack.enter_context(checkpoint.sole_writer(output)))
            fingerprint = task.statistics.fingerprint
            if cluster.largest(cluster.led(lambda: fingerprint) != fingerprint)[0]:
                raise DataError("The processes read different data. Give each the same files.")
            saved = cluster.led(lambda: self._find_checkpoint(output))

            codec = Codec.read(saved) if saved else cluster.led(task.codec)
            data = prepare(task, codec, parts, valid)
            say(*data.notes)
            extras = cluster.led(lambda: task.extras(codec, parts, data.train))
            if saved:
                plan = Plan.read(saved, budget)
            else:
                plan = cluster.led(lambda: self._plan(codec, data, budget, hardware, cluster.size))
                plan = replace(plan, budget=budget)  # with this machine's clock
            network = cluster.led(lambda: self._network(plan, data))
            export.try_recording(network)
            say(_describe(plan, network, hardware, cluster.size))

            most_workers = plan.recipe.batch_tokens // cluster.size // _TOKENS_A_WORKER
            many_shapes = data.train.sources.usual_longest() > _SHORT_SOURCE
            workers = stack.enter_context(workers_for(hardware, most_workers, many_shapes))
            optimizer = Optimizer(network, plan.recipe, hardware, workers)
            trainer = Trainer(optimizer, plan.recipe, data.train.target_counts, workers, cluster)
            state = TrainingState(**saved.settings["state"]) if saved else TrainingState()
            judged_by = task.judged_by if data.validated else "valid_error"
            loop = Loop(plan, data, trainer, state, judged_by, cluster, self.progress)
            if saved:
                checkpoint.restore(loop, saved)
            stop = stack.enter_context(stop_requests())
            set_weights(network, loop.run(stop, lambda: checkpoint.write(output, loop)))

            if judged_by == "valid_loss":
                calibrate(network.members[0], loop.valid_batches[:_CALIBRATION_BATCHES])
            model: ModelT = task.model(self._model_file(network, loop, extras), options.threads)
            held_out = data.valid if data.validated else None
            model = task.finished(model, data.train, held_out, plan.recipe)
            say(*closing_lines(loop, from_scratch=task.start is None))
            if output is not None:
                say(save_model(model, output, "Add --resume to the same command to go on."))
                if not loop.interrupted:
                    checkpoint.checkpoint_path(output).unlink(missing_ok=True)
            return model

    def _find_checkpoint(self, output: StrPath | None) -> ModelFile | None:
        if output is None:
            return None
        task, say, path = self.task, self.progress.say, checkpoint.checkpoint_path(output)
        if not task.options.resume:
            if path.exists():
                say(f"Starting afresh. To go on from {path} instead, stop and add --resume.")
        elif path.exists():
            saved = checkpoint.read(path, task.model.kind, task.statistics.fingerprint)
            say(f"Resuming at step {saved.settings['state']['steps']:,}.")
            return saved
        elif path.with_suffix("").exists():  # resuming must not lose the model that is there
            earlier = ModelFile.read(output)
            if (earlier.kind, earlier.record.get("data")) != (
                task.model.kind,
                task.statistics.fingerprint,
            ):
                raise ModelError(
                    f"There is no checkpoint to resume, and {output} is a {earlier.kind} from "
                    "another run. Choose another path, or leave out --resume to replace it."
                )
            task.base = load_as(output, task.model)
            say(f"There is no checkpoint to resume: training {output} further.")
        else:
            say("There is no checkpoint to resume: starting afresh.")
        return None

    def _plan(
        self, codec: Codec, data: PreparedData, budget: Budget, hardware: Hardware, processes: int
    ) -> Plan:
        task, options, base = self.task, self.task.options, self.task.base
        allowed = data.train.target_counts > 0
        if base:
            allowed[: len(base.allowed)] |= base.allowed
        shape = base.architecture if base else None
        inputs = RecipeInputs(
            codec,
            data.train,
            data.valid,
            data.validated,
            budget,
            hardware,
            processes,
            options,
            shape,
        )
        seed = secrets.randbits(31) if options.seed is None else options.seed
        fingerprint = task.statistics.fingerprint
        return Plan(task.model.kind, fingerprint, codec, task.recipe(inputs), budget, seed, allowed)

    def _network(self, plan: Plan, data: PreparedData) -> AnyNetwork:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(plan.seed)
            network = build(plan.recipe.architecture)
            network.initialise(data.train.target_counts)
            for member in network.members if plan.recipe.counted_embeddings else ():
                member.target_table.data = counted_embeddings(data.train, network.shape.width)
        if start := self.task.start:
            export.restore_weights(network, start.file)
            new = plan.allowed[: len(start.allowed)] & ~start.allowed
            for member in network.members:  # it has learnt never to put these out
                member.output_bias.data[: len(new)][torch.from_numpy(new)] = 0
        return network

    def _model_file(self, network: AnyNetwork, loop: Loop, extras: Extras) -> ModelFile:
        plan, base = loop.plan, self.task.base
        settings = plan.codec.settings() | extras[0]
        if len(loop.data.train.sources):
            earlier = base.file.settings["length_limit"] if base else {}
            limit = loop.data.train.length_limit().items()
            settings["length_limit"] = {name: max(n, earlier.get(name, 0)) for name, n in limit}
        settings["architecture"] = asdict(network.shape)
        settings["graphs"] = export.graphs(network, loop.calibration_batches(_CALIBRATION_BATCHES))
        arrays = plan.arrays() | extras[1] | export.packed_weights(network)
        return ModelFile(plan.kind, settings, arrays, training_record(loop, self.task.start))


def _describe(plan: Plan, network: AnyNetwork, hardware: Hardware, processes: int) -> str:
    shape, codec = network.shape, plan.codec
    sides = [codec.target] if codec.shared else [codec.source, codec.target]
    tokens = " to ".join(f"{len(side):,} {side.kind} tokens" for side in sides)
    depth = f"{shape.encoder_depth}+{shape.depth}" if shape.encoder_depth else shape.depth
    each = f", in each of {processes} processes" if processes > 1 else ""
    members = f"{shape.members} networks, each " if shape.members > 1 else ""
    weights = sum(parameter.numel() for parameter in network.parameters())
    return (
        f"Network: {tokens}; {members}{depth} {shape.cell.upper()} layers of width {shape.width}; "
        f"{weights / 1e6:.1f}M weights; on {hardware}{each}."
    )
