"""What the benchmarks of the networks share."""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter

import glotta
from glotta.data import read_lines

GLOTTA = [sys.executable, "-m", "glotta"]


def parser(description: str | None) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    found.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    found.add_argument("--cores", type=int, default=1, help="how many cores to use")
    found.add_argument("--work", type=Path, help="where to keep the models")
    return found


def parse(found: argparse.ArgumentParser) -> argparse.Namespace:
    """The arguments. This process and its children are then held to `--cores` cores."""
    arguments = found.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
    compileall.compile_dir(Path(glotta.__file__).parent, quiet=1)  # as installing does
    arguments.work = arguments.work or Path(tempfile.mkdtemp(prefix="glotta-"))
    arguments.work.mkdir(parents=True, exist_ok=True)
    return arguments


def lines(path: Path) -> list[str]:
    return list(read_lines(path))


def news(data: Path, split: str) -> tuple[list[str], list[str]]:
    """WMT's English and French: 2014 to test on, and 2013 to tune on."""
    name = "newstest2014" if split == "test" else "newstest2013"
    return lines(data / f"wmt14-enfr/{name}.en.xz"), lines(data / f"wmt14-enfr/{name}.fr.xz")


def captions(data: Path, split: str) -> dict[str, Path]:
    name = {"train": "train", "dev": "val", "test": "test2016"}[split]
    return {"source": data / f"multi30k/{name}.en.xz", "target": data / f"multi30k/{name}.fr.xz"}


def command(*arguments: object) -> tuple[float, float]:
    """Run `glotta`. Return its seconds from start to exit and its peak memory in MB."""
    # A small launcher in between, because a child's peak counts the memory of its parent.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)[2] / 1024)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", launcher, *GLOTTA, *map(str, arguments)]
    )
    seconds, megabytes = map(float, printed.split())
    return seconds, megabytes


def median_seconds(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each job's median time. The jobs take turns, so that noise falls on all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, found in zip(jobs, times, strict=True):
            start = perf_counter()
            job()
            found.append(perf_counter() - start)
    return [median(found) for found in times]


def show(*cells: object) -> None:
    """Print a row of a Markdown table."""
    shown = (f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)
