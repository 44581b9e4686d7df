"""`glotta chat`: a conversation in a terminal, or line by line through a pipe."""

import sys
from collections import deque
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import glotta
from glotta.cli import options
from glotta.cli.streams import answer_batches, write_json, write_lines
from glotta.text.display import printable

if TYPE_CHECKING:
    from glotta.models.chatbot.model import Chatbot

_LINES = 2000
_NEW, _QUIT = "/new", "/quit"


def _replies(
    bot: Chatbot,
    turns: deque[str],
    threshold: float | None,
    search: dict[str, Any],
    lines: list[str],
) -> list[dict[str, Any]]:
    """The answer to each line. `turns` is the conversation so far, and is kept up to date.

    A reply waits for those before it in its conversation, so the conversations go side by side.
    """
    fallback = getattr(bot, "fallback", None)
    network: Any = getattr(bot, "converser", bot)
    found: list[dict[str, Any]] = [{"reply": ""} for _ in lines]
    if fallback is not None:
        matches = bot.match(lines, threshold=threshold)
        for each, line, match in zip(found, lines, matches, strict=True):
            said, question, share = match or (fallback * bool(line.strip()), None, None)
            each |= {"reply": said, "question": question, "probability": share and round(share, 4)}
    if not network:
        return found
    conversations = [(turns.copy(), list[int]())]  # each one's turns, and the numbers of its lines
    for number, line in enumerate(lines):
        if not line.strip() or not network.converses:
            conversations.append((deque(maxlen=turns.maxlen), []))
        if line.strip():
            conversations[-1][1].append(number)
    for place in range(max(len(numbers) for _, numbers in conversations)):
        going = [(said, numbers[place]) for said, numbers in conversations if place < len(numbers)]
        asked = {n: [*said, lines[n]] for said, n in going if not found[n].get("question")}
        replies = network.reply([*asked.values()], **search) if asked else []
        for number, reply in zip(asked, replies, strict=True):
            found[number]["reply"] = reply
        for said, number in going:
            said.extend([lines[number], found[number]["reply"]])
    turns.clear()
    turns.extend(conversations[-1][0])
    return found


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
    if threshold is not None:
        bot.match([], threshold=threshold)  # refuses a bad option before any input is read
    turns: deque[str] = deque(maxlen=4 * CONTEXT_TURNS)
    replies = partial(_replies, bot, turns, threshold, options.given(beam=beam))

    def answer(lines: list[str]) -> None:
        found = replies(lines)
        if as_json:
            write_json(found)
        elif texts:
            write_lines(line for each in found for line in each["reply"].splitlines() or [""])
        else:  # a line in gets one line out
            write_lines("\\n".join(each["reply"].splitlines()) for each in found)

    if texts or input_path or as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        answer_batches(answer, texts, input_path, encoding, _LINES)
        return

    from rich.console import Console
    from rich.text import Text

    with suppress(ImportError):  # Windows has no readline, and its console keeps history itself
        import readline  # noqa: F401
    console = Console()
    console.print(f"{_NEW} starts afresh; {_QUIT} or Ctrl-D leaves.", style="dim", highlight=False)
    try:
        while (turn := input("you › ").strip()) != _QUIT:
            said = replies([turn := "" if turn == _NEW else turn])[0]["reply"]
            if turn:
                shown = "\n      ".join(map(printable, said.splitlines()))
                console.print(Text.assemble(("bot › ", "bold cyan"), (shown, "cyan")))
            else:
                console.print("(a new conversation)", style="dim", highlight=False)
    except EOFError, KeyboardInterrupt:
        console.print()
