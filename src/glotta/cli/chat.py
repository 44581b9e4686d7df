"""`glotta chat`: a conversation in a terminal, or line by line through a pipe."""

import sys
from collections import deque
from contextlib import suppress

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
    as_json: options.Json = False,
    encoding: options.Encoding = "utf-8",
    threads: options.Threads = None,
) -> None:
    """Talk to a chatbot. Each line is your next turn, and an empty line starts afresh."""
    from glotta.models.chatbot.model import CONTEXT_TURNS
    from glotta.models.loading import load_as

    bot = load_as(model, glotta.Chatbot, threads)
    turns: deque[str] = deque(maxlen=4 * CONTEXT_TURNS)

    def reply(turn: str) -> str:
        if not turn.strip():
            turns.clear()
            return ""
        turns.append(turn)
        turns.append(bot.reply(list(turns), **options.given(beam=beam)))
        return turns[-1]

    def answer(lines: list[str]) -> None:
        for said in map(reply, lines):
            write_json([{"reply": said}]) if as_json else write_lines([said])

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
            if said := reply("" if turn == _NEW else turn):
                console.print(Text.assemble(("bot › ", "bold cyan"), (printable(said), "cyan")))
            else:
                console.print("(a new conversation)", style="dim", highlight=False)
    except (EOFError, KeyboardInterrupt):
        console.print()
