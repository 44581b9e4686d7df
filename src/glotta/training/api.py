"""The public functions that train a network. torch is imported only once the data has been read."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any, Unpack, cast

from glotta.data import Data, Records, read_conversations, read_pairs, read_texts
from glotta.errors import DataError, MissingExtraError, OptionError
from glotta.files import StrPath
from glotta.models.chatbot.model import Chatbot
from glotta.models.file import check_output
from glotta.models.language_model.model import LanguageModel
from glotta.models.loading import load_as
from glotta.models.neural import NeuralModel
from glotta.models.translator.model import Translator
from glotta.training.budget import Budget
from glotta.training.data.statistics import Record, gather_statistics
from glotta.training.options import Keywords, Options
from glotta.training.progress import Progress
from glotta.training.tasks import ChatbotTask, LanguageModelTask, Task


def train_translator(
    data: Data | None = None,
    *,
    source: StrPath | None = None,
    target: StrPath | None = None,
    valid_source: StrPath | None = None,
    valid_target: StrPath | None = None,
    **keywords: Unpack[Keywords],
) -> Translator:
    """Train on pairs: a file, several files, pairs in memory, or two files aligned by line."""
    options = Options(**keywords)
    read = _reader(read_pairs, options)
    valid = None
    if options.valid is not None or valid_source or valid_target:
        valid = read(options.valid, source=valid_source, target=valid_target)
    return cast(
        Translator, _train(Task(), read(data, source=source, target=target), valid, options)
    )


def train_chatbot(data: Data, **keywords: Unpack[Keywords]) -> Chatbot:
    """Train on conversations, or on prompts with their replies."""
    options = Options(**keywords)
    _refuse(options, "chatbot", "preset", "languages")
    read = _reader(read_conversations, options)
    valid = None if options.valid is None else read(options.valid)
    return cast(Chatbot, _train(ChatbotTask(), read(data), valid, options))


def train_lm(data: Data, **keywords: Unpack[Keywords]) -> LanguageModel:
    """Train a language model on lines of text."""
    options = Options(**keywords)
    encoder = "bidirectional", "reverse_source", "attention"
    _refuse(options, "language model", "preset", "languages", *encoder)
    read = _reader(read_texts, options)
    valid = None if options.valid is None else read(options.valid, keep_empty=True)
    records = read(data, keep_empty=True)
    return cast(LanguageModel, _train(LanguageModelTask(), records, valid, options))


def _reader(read: Callable[..., Records[Any]], options: Options) -> Callable[..., Records[Any]]:
    return partial(read, columns=options.columns, encoding=options.encoding)


def _refuse(options: Options, kind: str, *names: str) -> None:
    if given := options.given(*names):
        raise OptionError(f"A {kind} has no option {', '.join(given)}.")


class _AsTuples:
    def __init__(self, records: Records[Any]) -> None:
        self._records = records

    def __iter__(self) -> Iterator[Record]:
        return ((item,) if isinstance(item, str) else item for item in self._records)


def _train(
    task: Task, records: Records[Any], valid: Records[Any] | None, options: Options
) -> NeuralModel:
    budget = Budget.of(options.time, options.epochs, options.steps)
    if not find_spec("torch"):
        raise MissingExtraError("Training a network", "train")
    leads = os.environ.get("RANK", "0") == "0"  # under torchrun, one process shows and writes
    if leads and options.output is not None:
        check_output(options.output)
    base = None if options.start_from is None else load_as(options.start_from, task.model)
    with Progress(options.quiet or not leads) as progress:
        found = gather_statistics(_AsTuples(records))
        progress.say(*records.report.lines())
        if not found.lowest_keys:
            raise DataError("The data holds only empty lines.")
        valid_records: Iterable[Record] | None = None
        if valid is not None:
            valid_records = _AsTuples(valid)
            gather_statistics(valid_records)
            progress.say("For validation:", *valid.report.lines())

        from glotta.training.run import Run

        run = Run(task, options, found, base, progress)
        return run.train(_AsTuples(records), valid_records, budget)
