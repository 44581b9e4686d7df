"""From a path or a built-in name to a model of the right class."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from glotta.errors import ModelError
from glotta.files import StrPath
from glotta.models.base import Model
from glotta.models.file import ModelFile
from glotta.threads import thread_count

if TYPE_CHECKING:
    from glotta import Classifier, LanguageModel, Translator

BUILT_IN = Path(__file__).with_name("builtin")

# kind: (module, class, the command that uses it)
_KINDS = {
    "classifier": ("classifier.model", "Classifier", "classify"),
    "translator": ("translator.model", "Translator", "translate"),
    "language model": ("language_model.model", "LanguageModel", "suggest"),
    "chatbot": ("chatbot.model", "Chatbot", "chat"),
}


def built_in_names() -> list[str]:
    """The names of the models that ship in the package."""
    return sorted(path.stem for path in BUILT_IN.glob("*.glotta"))


@overload
def load(model: Literal["en-fr"], *, threads: int | None = None) -> Translator: ...
@overload
def load(model: Literal["en"], *, threads: int | None = None) -> LanguageModel: ...
@overload
def load(model: Literal["languages"], *, threads: int | None = None) -> Classifier: ...
@overload
def load(model: StrPath, *, threads: int | None = None) -> Any: ...
def load(model: StrPath, *, threads: int | None = None) -> Any:
    """Open a model file or a built-in model.

    The result is a Classifier, Translator, LanguageModel or Chatbot, as the file says. A built-in
    name wins over a file of that name, which `./NAME` reaches. `Translator.load(path)` and its like
    give a type checker the class.
    """
    path = BUILT_IN / f"{model}.glotta" if model in built_in_names() else model
    if not Path(path).exists():
        names = ", ".join(built_in_names())
        raise ModelError(
            f"The model {model} does not exist. Give a path or a built-in name: {names}."
        )
    file = ModelFile.read(path)
    if file.kind not in _KINDS:
        raise ModelError(f"{model} holds a {file.kind!r}, which this glotta cannot use as a model.")
    module, name, _ = _KINDS[file.kind]
    model_class = getattr(import_module(f"glotta.models.{module}"), name)
    thread_count(threads)  # a bad option must not be blamed on the file below
    try:
        loaded = model_class(file, threads)
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        raise ModelError(f"{model} is not a sound {file.kind}: {e}.") from e
    if model in built_in_names():
        loaded.reopen = partial(load, model)
    return loaded


def load_as[M: Model](model: StrPath | Model, kind: type[M], threads: int | None = None) -> M:
    """A model of the given class, from a path, a name or a model that is already loaded."""
    loaded = model if isinstance(model, Model) else load(model, threads=threads)
    if not isinstance(loaded, kind):
        name = "This model" if isinstance(model, Model) else model
        raise ModelError(
            f"{name} is a {loaded.kind}, but a {kind.kind} is needed here. "
            f"It works with `glotta {_KINDS[loaded.kind][2]}`."
        )
    return loaded
