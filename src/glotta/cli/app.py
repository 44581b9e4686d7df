"""The list of commands, and the one place that turns errors into exit codes."""

import atexit
import gc
import io
import signal
import sys
from importlib import import_module
from typing import Annotated, Any

import typer

import glotta
from glotta.errors import GlottaError
from glotta.text.display import printable

# Each command's module. Only the one that runs is imported, since each takes time.
_COMMANDS = {
    "identify": "identify",
    "classify": "classify",
    "translate": "translate",
    "suggest": "predict",
    "generate": "predict",
    "score": "predict",
    "chat": "chat",
    "rescore": "rescore",
    "evaluate": "inspect",
    "clean": "clean",
    "info": "inspect",
    "serve": "serve",
}


def application(wanted: str | None = None) -> typer.Typer:
    """The command line: all of it, or only a command that is known to be `wanted`."""
    app = typer.Typer(
        help=glotta.__doc__,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_global_options)
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        app.command()(_function(_COMMANDS[name], name))
    if wanted not in _COMMANDS:
        train = typer.Typer(help="Train a model on your own data.", no_args_is_help=True)
        app.add_typer(train, name="train")
        for name in ("translator", "lm", "chatbot"):
            train.command()(_function("train", name))
        train.command("classifier")(_function("classify", "train_classifier"))
    return app


def _function(module: str, name: str) -> Any:
    return getattr(import_module(f"glotta.cli.{module}"), name)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"glotta {glotta.__version__}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line. Output is UTF-8 whatever the locale."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdin = sys.stdin or io.StringIO()  # a closed one is no terminal, and is refused if read
    # Leaving by an exception removes unfinished files.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    wanted, thresholds = sys.argv[1] if sys.argv[1:] else None, gc.get_threshold()
    if wanted not in ("train", "serve"):
        # Starting makes many objects and little garbage, and the last collection would free only
        # what leaving frees. Together they take a tenth of a short command's time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        application(wanted)(prog_name="glotta", windows_expand_args=False)
    except (GlottaError, OSError) as error:
        print(f"glotta: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    finally:
        signal.signal(signal.SIGTERM, earlier)
        gc.set_threshold(*thresholds)
