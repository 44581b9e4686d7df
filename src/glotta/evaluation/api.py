"""One entry point that scores any kind of model."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, overload

from glotta.data import Data, Records, read_conversations, read_labelled, read_pairs, read_texts
from glotta.data.schema import Columns
from glotta.errors import OptionError
from glotta.files import StrPath
from glotta.models.base import Model
from glotta.models.loading import load_as
from glotta.text.display import printable

if TYPE_CHECKING:
    from glotta import Chatbot, Classifier, LanguageModel, Translator
    from glotta.evaluation.classification import ClassifierEvaluation
    from glotta.evaluation.conversation import ConversationScores
    from glotta.evaluation.prediction import PredictionScores
    from glotta.evaluation.tagging import TaggingEvaluation
    from glotta.evaluation.translation import TranslationScores

type Scores = (
    "TranslationScores | PredictionScores | ConversationScores | ClassifierEvaluation"
    " | TaggingEvaluation"
)

# kind: (module, function, reader). A module is imported when needed, to keep start-up short.
_KINDS: dict[str, tuple[str, str, Callable[..., Records[Any]]]] = {
    "translator": ("translation", "evaluate_translator", read_pairs),
    "language model": (
        "prediction",
        "evaluate_language_model",
        partial(read_texts, keep_empty=True),
    ),
    "chatbot": ("conversation", "evaluate_chatbot", read_conversations),
    "classifier": ("classification", "evaluate_classifier", read_labelled),
}


class _Options(TypedDict, total=False):
    source: StrPath | None
    target: StrPath | None
    columns: Columns
    encoding: str
    beam: int | None
    typed_words: int | None
    report: StrPath | None
    name: str | None
    quiet: bool


@overload
def evaluate(
    model: Translator | Literal["en-fr"], data: Data | None = None, **options: Unpack[_Options]
) -> TranslationScores: ...
@overload
def evaluate(
    model: LanguageModel | Literal["en"], data: Data, **options: Unpack[_Options]
) -> PredictionScores: ...
@overload
def evaluate(
    model: Classifier | Literal["languages"], data: Data, **options: Unpack[_Options]
) -> ClassifierEvaluation | TaggingEvaluation: ...
@overload
def evaluate(model: Chatbot, data: Data, **options: Unpack[_Options]) -> ConversationScores: ...
@overload
def evaluate(
    model: StrPath | Model, data: Data | None = None, **options: Unpack[_Options]
) -> Scores: ...
def evaluate(
    model: StrPath | Model,
    data: Data | None = None,
    *,
    source: StrPath | None = None,
    target: StrPath | None = None,
    columns: Columns = None,
    encoding: str = "utf-8",
    beam: int | None = None,
    typed_words: int | None = None,
    report: StrPath | None = None,
    name: str | None = None,
    quiet: bool = True,
) -> Scores:
    """Score a model on data of the kind that it was trained on, and perhaps write an HTML report.

    The result has the scores as attributes, and a `summary()` that is ready for JSON. The report
    calls the model `name`, or else by its file's name if it is given as a path.
    """
    loaded = load_as(model, Model)
    own = {"translator": ("source", "target", "beam"), "language model": ("typed_words",)}
    given = {"source": source, "target": target, "beam": beam, "typed_words": typed_words}
    for key, value in given.items():
        if value is not None and key not in own.get(loaded.kind, ()):
            raise OptionError(f"The option {key} does not apply to a {loaded.kind}.")
    if data is None and loaded.kind != "translator":
        raise OptionError("Give the data to evaluate on.")
    if report is not None:
        from glotta.evaluation.report import check_report, write_report

        check_report(report)

    module, function, read = _KINDS[loaded.kind]
    score = getattr(import_module(f"glotta.evaluation.{module}"), function)
    if loaded.kind == "translator":
        languages = loaded.file.settings.get("languages")
        read = partial(read, source=source, target=target, languages=languages)
    elif getattr(loaded, "tagging", None):
        read = partial(read, keep_unlabelled=True)
    records = read(data, columns=columns, encoding=encoding)
    options = {key: given[key] for key in ("beam", "typed_words") if given[key] is not None}
    scores: Scores = score(loaded, records, **options)
    if not quiet:
        print(*map(printable, records.report.lines()), sep="\n", file=sys.stderr)
    if report is not None:
        name = name or (None if isinstance(model, Model) else Path(model).name)
        write_report(report, name, loaded, scores, records)
    return scores
