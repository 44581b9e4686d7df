"""How training scales: with cores, beside a busy process, and with the size of the corpus.

    python benchmarks/scale.py --data DIR --cores 2

DIR/multi30k/ holds train.{en,fr}.xz, and DIR/enfr/ holds files of English TAB French.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import command, parse, parser, show

import glotta


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=["cores", "corpus"])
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
    held_out = ("tatoeba.dev", "tatoeba.test")
    files = [f for f in sorted(arguments.data.glob("enfr/*.xz")) if not f.name.startswith(held_out)]
    for copies in arguments.copies if "corpus" in arguments.parts else ():
        cost = command("train", "translator", *files * copies, "--steps", 1, "-o", path)
        pairs = glotta.load(path).file.record["examples"]
        show(f"One step on {pairs:,} pairs, start to exit: seconds, MB", *cost)


def steps_a_second(data: Path, path: Path, threads: int) -> float:
    files = "--source", data / "multi30k/train.en.xz", "--target", data / "multi30k/train.fr.xz"
    size = "--width", 192, "--depth", 2, "--steps", 250, "--seed", 1, "--quiet"
    command("train", "translator", *files, *size, "--threads", threads, "-o", path)
    history = glotta.load(path).file.record["history"]
    first, last = history[0], history[-1]
    return (last["step"] - first["step"]) / (last["seconds"] - first["seconds"])


if __name__ == "__main__":
    main()
