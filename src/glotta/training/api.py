"""The public functions that train a network. torch is imported only once the data has been read."""

import inspect
import os
from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial, wraps
from importlib.util import find_spec
from itertools import chain
from typing import Any

from glotta.data import Data, Records, read_conversations, read_pairs, read_texts
from glotta.errors import DataError, MissingExtraError, OptionError
from glotta.models.chatbot.model import Chatbot
from glotta.models.file import check_output
from glotta.models.language_model.model import LanguageModel
from glotta.models.loading import load_as
from glotta.models.neural import NeuralModel
from glotta.models.translator.model import Translator
from glotta.training.budget import Budget
from glotta.training.classifier.answers import teach_answers
from glotta.training.data.preparation import Dataset
from glotta.training.data.statistics import gather_statistics
from glotta.training.options import ChatbotOptions, TrainingOptions, TranslatorOptions
from glotta.training.progress import Progress
from glotta.training.tasks.base import Task
from glotta.training.tasks.chatbot import ChatbotTask
from glotta.training.tasks.language_model import LanguageModelTask
from glotta.training.tasks.translator import TranslatorTask


def _taking[**P, OptionsT: TrainingOptions, R](
    options: Callable[P, OptionsT],
) -> Callable[[Callable[[OptionsT], R]], Callable[P, R]]:
    """Give a trainer the fields of its options as parameters, for type checkers and `help` too."""

    def decorate(train: Callable[[OptionsT], R]) -> Callable[P, R]:
        @wraps(train)
        def public(*arguments: P.args, **keywords: P.kwargs) -> R:
            if unknown := keywords.keys() - signature.parameters.keys():
                raise OptionError(f"{train.__name__} has no option {', '.join(sorted(unknown))}.")
            return train(options(*arguments, **keywords))

        result = inspect.signature(train).return_annotation
        signature = inspect.signature(options).replace(return_annotation=result)
        helps = [f"{f.name}: {f.metadata['help']}" for f in fields(options) if f.metadata]  # type: ignore[arg-type]
        public.__signature__ = signature  # type: ignore[attr-defined]
        public.__doc__ = "\n".join([str(train.__doc__), "", *helps])
        return public

    return decorate


@_taking(TranslatorOptions)
def train_translator(options: TranslatorOptions) -> Translator:
    """Learn to translate, pronounce or rewrite, from pairs of texts."""
    base = TranslatorTask.load_base(options)
    read = partial(_reader(read_pairs, options), languages=base and base.languages)
    valid = None
    if options.valid is not None or options.valid_source or options.valid_target:
        valid = read(options.valid, source=options.valid_source, target=options.valid_target)
    parts = [
        Dataset(read(data, source=options.source, target=options.target), weight)
        for data, weight in options.weighted_data()
    ]
    return _train(TranslatorTask, replace(options, start_from=base), parts, valid)


@_taking(ChatbotOptions)
def train_chatbot(options: ChatbotOptions) -> Chatbot:
    """Learn to reply, from conversations or from questions with their answers."""
    read = _reader(read_conversations, options)
    records = read(_required(options.data))
    base = None if options.start_from is None else load_as(options.start_from, Chatbot)
    if bot := teach_answers(records, base, options):
        return bot
    valid = None if options.valid is None else read(options.valid)
    return _train(ChatbotTask, replace(options, start_from=base), [Dataset(records)], valid)


@_taking(TrainingOptions)
def train_lm(options: TrainingOptions) -> LanguageModel:
    """Learn to predict the next word, from lines of text."""
    read = partial(_reader(read_texts, options), keep_empty=True)
    valid = None if options.valid is None else read(options.valid)
    return _train(LanguageModelTask, options, [Dataset(read(_required(options.data)))], valid)


def _reader(
    read: Callable[..., Records[Any]], options: TrainingOptions
) -> Callable[..., Records[Any]]:
    return partial(read, columns=options.columns, encoding=options.encoding)


def _required(data: Data | None) -> Data:
    if data is None:
        raise OptionError("Give one or more data files to train on.")
    return data


def _train[OptionsT: TrainingOptions, ModelT: NeuralModel](
    task_class: type[Task[OptionsT, ModelT]],
    options: OptionsT,
    parts: list[Dataset],
    valid_records: Records[Any] | None,
) -> ModelT:
    budget = Budget.of(options.time, options.epochs, options.steps)
    if not find_spec("torch"):
        raise MissingExtraError("Training a network", "train")
    leads = os.environ.get("RANK", "0") == "0"  # under torchrun, one process shows and writes
    if leads and options.output is not None:
        check_output(options.output)
    base = task_class.load_base(options)
    with Progress(options.quiet or not leads) as progress:
        statistics = replace(gather_statistics(chain(*parts)), languages=parts[0].languages)
        for part in parts:
            progress.say(*part.records.report.lines())
        if not statistics.lowest_keys:
            raise DataError("The data holds only empty lines.")
        valid = None if valid_records is None else Dataset(valid_records)
        if valid is not None:
            gather_statistics(valid)
            progress.say("For validation:", *valid.records.report.lines())

        from glotta.training.run import Run

        return Run(task_class(options, statistics, base), progress).train(parts, valid, budget)
