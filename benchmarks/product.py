"""Every command and its Python call: on one line, a thousand, very many, and very long ones.

    python benchmarks/product.py --data DIR --cores 2

The text is DIR/dialogue/dailydialog.train.jsonl.xz, on which nothing was trained or tuned. Its
turns are numbered where they must repeat, so that no two lines are equal. "Many" is a million
lines, or as many as --seconds allow. The classifier and the chatbot are trained first, on
DIR/classify/clinc150.train.tsv.xz and DIR/dialogue/selfdialogue.train.jsonl.xz.
"""

import os
import subprocess
import sys
from functools import partial
from itertools import count, islice
from pathlib import Path
from time import perf_counter

from common import GLOTTA, command, median_seconds, parse, parser, show

import glotta
from glotta.data import read_conversations

LONG_LINE = 20_000  # characters


def jobs(data: Path, work: Path, translator: str, language_model: str) -> dict[str, tuple]:
    """For each job, the command's arguments and the Python call."""
    intents, bot = work / "intents.glotta", work / "chatbot.glotta"
    if not intents.exists():
        glotta.train_classifier(data / "classify/clinc150.train.tsv.xz", output=intents)
    if not bot.exists():
        glotta.train_chatbot(data / "dialogue/selfdialogue.train.jsonl.xz", time="10m", output=bot)
    en_fr, en, chatbot = map(glotta.load, (translator, language_model, bot))
    return {
        "identify": (["identify", "-i"], glotta.identify),
        "identify --json": (["identify", "--json", "-i"], None),
        "classify": (["classify", "-m", intents, "-i"], glotta.load(intents).classify),
        "clean": (["clean", "-q", "-o", work / "kept.txt"], glotta.clean),
        "score": (["score", "-m", language_model, "-i"], en.score),
        "score --json": (["score", "-m", language_model, "--json", "-i"], en.word_scores),
        "suggest": (["suggest", "-m", language_model, "-i"], en.suggest),
        "generate": (["generate", "-m", language_model, "-i"], en.generate),
        "translate": (["translate", "-m", translator, "-i"], en_fr.translate),
        "chat": (["chat", "-m", bot, "-i"], lambda texts: chatbot.reply([[t] for t in texts])),
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seconds", type=float, default=120)
    options.add_argument("--only", nargs="+", help="some commands, or start")
    options.add_argument("--translator", default="en-fr")
    options.add_argument("--lm", default="en")
    arguments = parse(options)
    talks = read_conversations(arguments.data / "dialogue/dailydialog.train.jsonl.xz")
    turns = list(dict.fromkeys(turn for talk in talks for turn in talk))
    endless = (f"{n}: {turn}" if n else turn for n in count() for turn in turns)
    texts, path = list(islice(endless, 1_002_000)), arguments.work / "input.txt"
    joined = " ".join(reversed(turns))
    long = [joined[start : start + LONG_LINE] for start in range(0, 5 * LONG_LINE, LONG_LINE)]

    def by_command(start: list, lines: list[str]) -> tuple[float, float]:
        path.write_text("\n".join(lines), encoding="utf-8")
        return command(*start, path)

    def by_call(call, lines: list[str]) -> float:
        began = perf_counter()
        call(lines)
        return perf_counter() - began

    show(
        "Command",
        "1 line, s",
        "1,000, s",
        "Many",
        "Lines/s",
        "MB",
        "5 long, s",
        "Python: 1, ms",
        "Lines/s",
    )
    found = jobs(arguments.data, arguments.work, arguments.translator, arguments.lm)
    for name, (start, call) in found.items():
        if name not in (arguments.only or [name]):
            continue
        by_command(start, texts[:1])
        one, thousand = by_command(start, texts[1:2])[0], by_command(start, texts[:1000])[0]
        rate = max(100 / by_call(call, texts[1100:1200]) for _ in range(2)) if call else 10**6
        size = int(min(10**6, rate * arguments.seconds))
        many = texts[2000 : 2000 + size]
        seconds, megabytes = by_command(start, many)
        cells = [
            f"{size:,}",
            f"{size / seconds:,.0f}",
            round(megabytes),
            by_command(start, long)[0],
        ]
        if call:
            single = sorted(by_call(call, [text]) for text in texts[1000:1021])[10]
            cells += 1000 * single, f"{len(many[::2]) / by_call(call, many[::2]):,.0f}"
        show(f"`{name}`", one, thousand, *cells)
    if "start" in (arguments.only or ["start"]):
        starting(found, texts, path)


def starting(found: dict[str, tuple], texts: list[str], path: Path) -> None:
    """On one core, with no compiled kernel in the cache."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    numpy = partial(subprocess.run, [sys.executable, "-c", "import numpy"], check=True)
    show("Command", "1 line, in imports of NumPy", "MB", "Compiling for a large job, s")
    for name, many in (
        ("identify", 100_000),
        ("classify", 50_000),
        ("translate", 200),
        ("suggest", 0),
    ):
        os.environ["NUMBA_CACHE_DIR"] = str(path.with_name(f"cold-{name}-{os.getpid()}"))
        start = [*found[name][0], path]
        path.write_text(texts[1], encoding="utf-8")
        run = partial(subprocess.run, [*GLOTTA, *start], check=True, capture_output=True)
        theirs, ours = median_seconds(numpy, run, rounds=9)
        megabytes = round(command(*start)[1])
        path.write_text("\n".join(texts[:many]), encoding="utf-8")
        cold, warm = (command(*start)[0] for _ in range(2))
        show(f"`{name}`", ours / theirs, megabytes, cold - warm if many else "")


if __name__ == "__main__":
    main()
