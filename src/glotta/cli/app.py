"""The list of commands, and the one place that turns errors into exit codes."""

import io
import signal
import sys
from typing import Annotated

import typer

import glotta
from glotta.cli import chat, classify, clean, identify, inspect, predict, serve, translate
from glotta.cli import train as networks
from glotta.errors import GlottaError
from glotta.text.display import printable

app = typer.Typer(
    help=glotta.__doc__,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
train = typer.Typer(help="Train a model on your own data.", no_args_is_help=True)
app.add_typer(train, name="train")
for trainer in (networks.translator, networks.lm, networks.chatbot):
    train.command()(trainer)
train.command("classifier")(classify.train_classifier)
for command in (
    identify.identify,
    classify.classify,
    translate.translate,
    predict.suggest,
    predict.generate,
    predict.score,
    chat.chat,
    translate.rescore,
    inspect.evaluate,
    clean.clean,
    inspect.info,
    serve.serve,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"glotta {glotta.__version__}")
        raise typer.Exit


@app.callback()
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
    try:
        app(prog_name="glotta", windows_expand_args=False)
    except (GlottaError, OSError) as error:
        print(f"glotta: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    finally:
        signal.signal(signal.SIGTERM, earlier)
