"""`glotta serve` under load from 32 clients on loopback, which share the cores with it.

    python benchmarks/serve.py --data DIR --cores 2

The texts are the lines of DIR/wmt14-enfr/newstest2013.en.xz.
"""

import asyncio
import json
import re
import subprocess
from itertools import cycle
from pathlib import Path
from time import perf_counter

import numpy as np
import uvloop
from common import GLOTTA, lines, median_seconds, parse, parser, show

import glotta

CLIENTS = 32


class Client:
    """A bare HTTP/1.1 client. A library's would take more of the cores than the server does."""

    def __init__(self, port: int) -> None:
        self.port, self.waits, self.errors = port, [], 0

    async def ask(self, path: str, bodies, until: float) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        for body in bodies:
            start = perf_counter()
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            headers = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
            self.waits.append(1000 * (perf_counter() - start))
            self.errors += not headers.startswith(b"HTTP/1.1 200")
            if perf_counter() > until:
                break
        writer.close()


def megabytes(pid: int) -> float:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


async def load(port: int, pid: int, path: str, bodies: list[str], seconds: float, count: int):
    client, start, stream = Client(port), perf_counter(), cycle(bodies)
    asking = asyncio.gather(*(client.ask(path, stream, start + seconds) for _ in range(count)))
    await asyncio.sleep(seconds / 3)
    earlier = megabytes(pid)
    await asking
    rate, waits = (
        len(client.waits) / (perf_counter() - start),
        np.percentile(client.waits, [50, 99]),
    )
    show(f"{path}, {count}", rate, *waits, client.errors, earlier, megabytes(pid))
    return rate


async def beside_a_document(port: int, short: list[str], document: str) -> None:
    slow, quick = Client(port), Client(port)
    long = asyncio.create_task(slow.ask("/translate", [document], 0))
    await asyncio.sleep(0.1)
    await quick.ask("/translate", (body for body in cycle(short)), perf_counter() + 3)
    await long
    show(
        "A long document, ms; short requests beside it",
        *slow.waits,
        *np.percentile(quick.waits, [50, 99]),
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--seconds", type=float, default=60)
    options.add_argument("--model", default="en-fr")
    arguments = parse(options)
    texts, seconds = lines(arguments.data / "wmt14-enfr/newstest2013.en.xz"), arguments.seconds
    model = glotta.load(arguments.model)
    model.translate(texts[:50])
    list_rate = len(texts) / median_seconds(lambda: model.translate(texts), rounds=1)[0]

    def bodies(field: str, items: list[str], **fields: str) -> list[str]:
        return [json.dumps({field: item, **fields}) for item in items]

    serving = [*GLOTTA, "serve", "--port", "0", "-m", arguments.model]
    with subprocess.Popen(serving, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stderr.readline().rpartition(":")[2])

            def run(path: str, items: list[str], seconds: float, count: int) -> float:
                return uvloop.run(load(port, server.pid, path, items, seconds, count))

            show("Path, clients", "A second", "Median ms", "99%", "Errors", "MB at a third", "MB")
            pair = {"source": "en", "target": "fr"}
            run("/detect", bodies("q", texts), seconds, CLIENTS)
            rate = run("/translate", bodies("q", texts, **pair), seconds, CLIENTS)
            run("/detect", bodies("q", texts), 1, 1)
            run("/translate", bodies("q", texts, **pair), 3, 1)
            for path in ("/classify", "/suggest", "/score", "/generate"):
                run(path, bodies("text", [text[:40] for text in texts]), 1, 1)
            show("The Python list call, a second; the server's share", list_rate, rate / list_rate)
            (document,) = bodies("q", [" ".join(texts)[:190_000]], **pair)
            uvloop.run(beside_a_document(port, bodies("q", texts, **pair), document))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
