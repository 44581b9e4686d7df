"""Word error rate of pronunciation models, with no option but the time.

    python benchmarks/pronounce.py --data DIR --time 2m --cores 2
    python benchmarks/pronounce.py --data DIR --time 20m --cores 2 --sets cmudict

DIR/sigmorphon-g2p/ holds LANGUAGE_{train,dev,test}.tsv.xz, and DIR/cmudict/ holds
{train,dev,test}.tsv.xz. Tune with --split dev.
"""

from statistics import mean

from common import command, parse, parser, show

import glotta


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--time", default="2m")
    options.add_argument("--sets", nargs="+", default=["bul", "dut", "fre", "hun", "kor"])
    options.add_argument("--split", default="test", choices=["dev", "test"])
    arguments = parse(options)
    errors = []
    show("Lexicon", "Seconds", "Word error")
    for name in arguments.sets:
        prefix = "cmudict/" if name == "cmudict" else f"sigmorphon-g2p/{name}_"
        train, test = (arguments.data / f"{prefix}{s}.tsv.xz" for s in ("train", arguments.split))
        path = arguments.work / f"{name}.glotta"
        seconds, _ = command("train", "translator", train, "--time", arguments.time, "-o", path)
        errors.append(100 - glotta.evaluate(path, test).exact_match)
        show(name, seconds, errors[-1])
    show("Mean", "", mean(errors))


if __name__ == "__main__":
    main()
