"""`glotta identify` on tables, beside plain lines and a Python loop over fastText's `predict`.

    python benchmarks/records.py --data DIR --parts short documents memory
    python benchmarks/records.py --data DIR --parts cores-jsonl cores-parquet --cores 2

Records are made of DIR/langid/eval/lingua-sentences/CODE.txt.xz, with an id and an address each.
A command's time runs from start to exit, and it writes every record back. `documents` needs
requirements-classify.txt. Without --fasttext, it trains a model of lid.176's shape.
"""

import json
import random
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from common import command, lines, parse, parser, show
from xopen import xopen

SHORT, DOCUMENTS, DOCUMENT_BYTES = 1_000_000, 100_000, 5000


class Files:
    """Makes each input once, in the working folder."""

    def __init__(self, data: Path, work: Path) -> None:
        paths = sorted((data / "langid/eval/lingua-sentences").glob("*.txt.xz"))
        self.sentences = {path.name.split(".")[0]: lines(path) for path in paths}
        self.work = work

    def texts(self, kind: str) -> list[str]:
        if kind == "short":
            found = [text for texts in self.sentences.values() for text in texts]
        else:
            found = [d for texts in self.sentences.values() for d in islice(documents(texts), 50)]
        random.Random(0).shuffle(found)
        return found

    def path(self, kind: str, count: int, suffix: str) -> Path:
        path = self.work / f"{kind}-{count}{suffix}"
        if not path.exists():
            write(path, islice(cycle(self.texts(kind)), count))
        return path

    def run(
        self, kind: str, count: int, into: str, out: str, threads: int = 1
    ) -> tuple[float, float]:
        (self.work / f"tagged{out}").unlink(missing_ok=True)
        output = ["-o", self.work / f"tagged{out}"] if out else []
        return command(
            "identify", "-i", self.path(kind, count, into), *output, "--threads", threads
        )


def documents(sentences: list[str]) -> Iterator[str]:
    generator = random.Random(0)
    while True:
        text = " ".join(generator.choices(sentences, k=300))
        yield text.encode()[:DOCUMENT_BYTES].decode(errors="ignore")


def write(path: Path, texts: Iterator[str]) -> None:
    rows = (
        {"id": f"{n:08}", "url": f"https://example.org/{n}", "text": text}
        for n, text in enumerate(texts)
    )
    if path.suffix in (".parquet", ".csv"):
        schema = pa.schema(dict.fromkeys(["id", "url", "text"], pa.string()))
        writer = pa.csv.CSVWriter if path.suffix == ".csv" else pa.parquet.ParquetWriter
        with writer(path, schema) as file:
            while group := list(islice(rows, 50_000)):
                file.write_table(pa.Table.from_pylist(group, schema))
        return
    with xopen(path, "w", threads=0) as file:
        for row in rows:
            print(
                row["text"] if path.suffix == ".txt" else json.dumps(row, ensure_ascii=False),
                file=file,
            )


def short(files: Files, _: Path | None) -> None:
    show("A million sentences", "Seconds", "Records/s", "Share of the rate of plain lines")
    plain = min(files.run("short", SHORT, ".txt", "")[0] for _ in range(2))
    show("Plain lines", plain, f"{SHORT / plain:,.0f}", 1.0)
    pairs = [(".jsonl",) * 2, (".parquet",) * 2, (".csv",) * 2, (".jsonl.zst", ".parquet")]
    for into, out in pairs:
        seconds = min(files.run("short", SHORT, into, out)[0] for _ in range(2))
        show(f"{into} to {out}", seconds, f"{SHORT / seconds:,.0f}", plain / seconds)


def long(files: Files, model_path: Path | None) -> None:
    import fasttext

    model_path = model_path or files.work / "fasttext.bin"
    if not model_path.exists():
        rows = [f"__label__{code} {t}\n" for code, texts in files.sentences.items() for t in texts]
        random.Random(0).shuffle(rows)
        (files.work / "fasttext.txt").write_text("".join(rows), encoding="utf-8")
        shape = {"dim": 16, "minn": 2, "maxn": 4, "loss": "hs", "verbose": 0, "thread": 1}
        trained = fasttext.train_supervised(str(files.work / "fasttext.txt"), **shape)
        trained.save_model(str(model_path))
    model, texts = fasttext.load_model(str(model_path)), files.texts("documents")
    start = perf_counter()
    for text in texts:
        model.predict(text)
    theirs = len(texts) * DOCUMENT_BYTES / (perf_counter() - start) / 1e6
    show("Documents of 5 kB", "MB of text a second", "Times fastText")
    show("fastText's predict, on texts in memory", theirs, 1.0)
    for suffix in (".jsonl", ".parquet"):
        ours = (
            DOCUMENTS * DOCUMENT_BYTES / files.run("documents", DOCUMENTS, suffix, suffix)[0] / 1e6
        )
        show(f"{suffix} to {suffix}", ours, ours / theirs)


def memory(files: Files, _: Path | None) -> None:
    show("Peak memory, MB", "A million", "Ten million")
    for into, out in ((".jsonl", ".jsonl"), (".parquet", ".parquet")):
        show(f"{into} to {out}", *(files.run("short", n * SHORT, into, out)[1] for n in (1, 10)))


def cores(suffix: str, files: Files, _: Path | None) -> None:
    show("Seconds", "One core", "Two", "Gain")
    for kind, count in (("short", SHORT), ("short", 10 * SHORT), ("documents", DOCUMENTS)):
        one, two = (files.run(kind, count, suffix, suffix, threads)[0] for threads in (1, 2))
        show(f"{count:,} {kind}, {suffix}", one, two, one / two)


def main() -> None:
    parts = {"short": short, "documents": long, "memory": memory}
    parts |= {f"cores-{name}": partial(cores, f".{name}") for name in ("jsonl", "parquet")}
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=parts, default=["short"])
    options.add_argument("--fasttext", type=Path, help="lid.176.bin")
    arguments = parse(options)
    files = Files(arguments.data, arguments.work)
    command("identify", "to compile the kernels")
    for part in arguments.parts:
        parts[part](files, arguments.fasttext)


if __name__ == "__main__":
    main()
