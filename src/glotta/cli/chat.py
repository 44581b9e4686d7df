"""`glotta chat`: a conversation in a terminal, or line by line through a pipe."""

import sys
from collections import deque
from contextlib import suppress
from typing import Annotated, Any

from typer import Option

import glotta
from glotta.cli import options
from glotta.cli.streams import answer_batches, write_json, write_lines
from glotta.text.display import printable

_NEW, _QUIT = "/new", "/quit"


def chat(
    model: options.ModelName,
    texts: options.Texts = None,
    input_path: options.Input = None,
    beam: options.Beam = None,
    threshold: Annotated[
        float | None, Option(help="The least probability at which a taught answer is given.")
    ] = None,
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Talk to a chatbot. Each line is your next turn, and an empty line starts afresh."""
    from glotta.models.chatbot.model import CONTEXT_TURNS
    from glotta.models.loading import load_as

    bot = load_as(model, glotta.Chatbot, threads)
    turns: deque[str] = deque(maxlen=4 * CONTEXT_TURNS)

    fallback, network = getattr(bot, "fallback", None), getattr(bot, "converser", bot)
    if threshold is not None:
        bot.match([], threshold=threshold)  # refuses a bad option before any input is read

    def reply(turn: str) -> dict[str, Any]:
        match = None if fallback is None else bot.match(turn, threshold=threshold)
        _, question, share = match or (None, None, None)
        found = {"question": question, "probability": share and round(share, 4)}
        if not turn.strip():
            turns.clear()
            said = ""
        else:
            turns.append(turn)
            if match or not network:
                said = match.answer if match else str(fallback)
            else:
                said = network.reply(list(turns), **options.given(beam=beam))
            turns.append(said)
        return {"reply": said} | ({} if fallback is None else found)

    def answer(lines: list[str]) -> None:
        for found in map(reply, lines):
            if as_json:
                write_json([found])
            elif texts:
                write_lines(found["reply"].splitlines() or [""])
            else:  # a line in gets one line out
                write_lines(["\\n".join(found["reply"].splitlines())])

    if texts or input_path or as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        answer_batches(answer, texts, input_path, encoding, 100)
        return

    from rich.console import Console
    from rich.text import Text

    with suppress(ImportError):  # Windows has no readline, and its console keeps history itself
        import readline  # noqa: F401
    console = Console()
    console.print(f"{_NEW} starts afresh; {_QUIT} or Ctrl-D leaves.", style="dim", highlight=False)
    try:
        while (turn := input("you › ").strip()) != _QUIT:
            said = reply(turn := "" if turn == _NEW else turn)["reply"]
            if turn:
                shown = "\n      ".join(map(printable, said.splitlines()))
                console.print(Text.assemble(("bot › ", "bold cyan"), (shown, "cyan")))
            else:
                console.print("(a new conversation)", style="dim", highlight=False)
    except (EOFError, KeyboardInterrupt):
        console.print()
