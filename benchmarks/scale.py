"""How training scales: with cores, beside a busy process, and with the size of the corpus.

    python benchmarks/scale.py --data DIR --cores 2

DIR/multi30k/ holds train.{en,fr}.xz, DIR/cmudict/ holds train.tsv.xz, and DIR/enfr/
holds files of English TAB French.
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import GLOTTA, command, parse, parser, show

import glotta
from glotta.models.file import ModelFile

SECONDS = 30


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=["cores", "defaults", "corpus"])
    options.add_argument("--copies", nargs="+", type=int, default=[1, 10])
    arguments = parse(options)
    path = arguments.work / "scale.glotta"
    if "cores" in arguments.parts:
        one, all_cores = (steps_a_second(arguments.data, path, n) for n in (1, arguments.cores))
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                crowded = steps_a_second(arguments.data, path, arguments.cores)
            finally:
                busy.kill()
        with ThreadPoolExecutor(arguments.cores) as pool:
            paths = [path.with_stem(f"apart-{core}") for core in range(arguments.cores)]
            apart = sum(pool.map(lambda own: steps_a_second(arguments.data, own, 1), paths))
        show("Against one thread", "All cores", "Beside a busy process", "A separate run on each")
        show("Speed", all_cores / one, crowded / one, apart / one)
    if "defaults" in arguments.parts:
        show("The start of a run", "Batch", "All cores against one thread")
        sentences, words = multi30k(arguments.data), [arguments.data / "cmudict/train.tsv.xz"]
        for name, files, epochs in [
            ("Multi30k", sentences, 10),
            ("Multi30k", sentences, 40),
            ("CMUdict", words, 30),
        ]:
            job = [*files, "--epochs", epochs]
            (one, _), (more, batch) = (tokens_a_second(job, path, n) for n in (1, arguments.cores))
            show(f"{name}, {epochs} epochs", batch, more / one)
    held_out = ("tatoeba.dev", "tatoeba.test")
    files = [f for f in sorted(arguments.data.glob("enfr/*.xz")) if not f.name.startswith(held_out)]
    for copies in arguments.copies if "corpus" in arguments.parts else ():
        cost = command("train", "translator", *files * copies, "--steps", 1, "-o", path)
        pairs = glotta.load(path).file.record["examples"]
        show(f"One step on {pairs:,} pairs, start to exit: seconds, MB", *cost)


def multi30k(data: Path) -> list[object]:
    return ["--source", data / "multi30k/train.en.xz", "--target", data / "multi30k/train.fr.xz"]


def tokens_a_second(job: list[object], path: Path, threads: int) -> tuple[float, int]:
    """The speed and the batch of a run that is stopped soon after its first step."""
    arguments = "train", "translator", *job, "--seed", 1, "--threads", threads, "-o", path
    with subprocess.Popen([*GLOTTA, *map(str, arguments)], stderr=subprocess.PIPE) as run:
        next(line for line in run.stderr if line.startswith(b"Network:"))
        time.sleep(SECONDS)
        run.terminate()
        run.communicate()
    saved = ModelFile.read(f"{path}.checkpoint").settings
    state = saved["state"]
    seconds = state["earlier_seconds"] - state["first_step_seconds"]
    return state["tokens"] / seconds, saved["recipe"]["batch_tokens"]


def steps_a_second(data: Path, path: Path, threads: int) -> float:
    size = "--width", 192, "--depth", 2, "--steps", 250, "--seed", 1, "--quiet"
    command("train", "translator", *multi30k(data), *size, "--threads", threads, "-o", path)
    history = glotta.load(path).file.record["history"]
    first, last = history[0], history[-1]
    return (last["step"] - first["step"]) / (last["seconds"] - first["seconds"])


if __name__ == "__main__":
    main()
