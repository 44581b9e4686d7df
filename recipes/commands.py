"""What the recipes of the built-in networks share."""

import argparse
import subprocess
import sys
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path


def parser(description: str, name: str) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description.splitlines()[0])
    found.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    found.add_argument("--work", type=Path, default=Path("build", name))
    found.add_argument("-o", "--output", type=Path, required=True)
    return found


def matches(name: str, patterns: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns.split())


def write(path: Path, lines: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def train(*arguments: object) -> None:
    """Run `glotta train`."""
    command = "-m", "glotta", "train", *arguments, "--seed", 1
    subprocess.run([sys.executable, *map(str, command)], check=True)
