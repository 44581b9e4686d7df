"""Kills, damaged files and places that cannot be written."""

import gzip
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import glotta
from glotta.data import read_conversations, read_labelled, read_pairs, read_texts

SEEDS = {
    "a.tsv": b"source\ttarget\n" + b"good morning\tbonjour \xc3\xa0 tous\n" * 5,
    "a.csv": b'\xef\xbb\xbfid;text;label\r\n1;"say ""hi""\nnow";greet\r\n2;bye;leave\r\n',
    "a.jsonl": b'{"turns": ["hi", "yo"], "text": "a", "label": 1}\n["one", "un"]\n' * 3,
    "a.txt": b"__label__a one two\n__label__b __label__c three\n",
    "a.tsv.gz": gzip.compress(b"one\tun\ntwo\tdeux\n", mtime=0),
}
SCRAPS = [
    b'"',
    b"\t",
    b",",
    b";",
    b"\n",
    b"\r",
    b"{",
    b"[",
    b"]",
    b"\0",
    b"\xff",
    b"\\ud800",
    b"null",
]


def test_fifty_kills_leave_a_whole_model_and_a_run_that_resumes(tmp_path):
    program = Path(__file__).with_name("kills.py")
    subprocess.run([sys.executable, program, tmp_path / "m.glotta"], check=True, timeout=400)


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_data_file_gives_text_or_a_clear_error(tmp_path, name):
    generator, path, read = random.Random(name), tmp_path / name, 0
    for attempt in range(300):
        content = bytearray(SEEDS[name])
        for _ in range(attempt % 6):
            start = generator.randrange(len(content) + 1)
            content[start : start + generator.choice([0, 1, 9])] = generator.choice([b"", *SCRAPS])
        path.write_bytes(content)
        for reader in (read_pairs, read_labelled, read_texts, read_conversations):
            with suppress(glotta.GlottaError):
                for record in reader(path):
                    assert "".join(record).encode()
                    read += 1
        if attempt % 10 == 0:
            with suppress(glotta.GlottaError):
                result = glotta.clean(path, languages="any")
                assert len(result.kept) + len(result.rejected) == result.read
    assert read


def test_it_runs_where_no_compiled_code_can_be_cached(translator_path):
    program = f"""
import glotta, glotta.kernels, numba.core.caching
glotta.kernels.always_compile()
numba.core.caching.CacheImpl._locator_classes = []
print(glotta.load({str(translator_path)!r}).translate("The dog sees a cat."))
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"Le chien voit un chat.\n"
