import io
import os
import sys
from types import SimpleNamespace

import pytest
from toys import sentence_pairs

import glotta
from glotta.cli.app import main
from glotta.kernels import always_compile

os.environ["OMP_NUM_THREADS"] = "1"  # test files run side by side, and spinning threads would fight
always_compile()  # or the last digit of an answer would depend on the tests before it

QUICK = {"seed": 1, "threads": 1, "quiet": True}


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="session")
def translator_path(models):
    path = models / "translator.glotta"
    glotta.train_translator(sentence_pairs(1500), steps=200, output=path, **QUICK)
    return path


@pytest.fixture(scope="session")
def translator(translator_path):
    return glotta.load(translator_path)


@pytest.fixture(scope="session")
def lm_path(models):
    """A model of the toy French whose vocabulary is too small for whole words."""
    path = models / "lm.glotta"
    lines = [french for _, french in sentence_pairs(1500)]
    glotta.train_lm(lines, steps=200, vocabulary=310, output=path, **QUICK)
    return path


@pytest.fixture(scope="session")
def lm(lm_path):
    return glotta.load(lm_path)


@pytest.fixture(scope="session")
def shop_path(models):
    taught = [("When do you open?", "At nine."), ("Where is the shop?", "In Lyon.")]
    glotta.train_chatbot(taught, output=models / "shop.glotta", quiet=True)
    return models / "shop.glotta"


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs `glotta ARGUMENTS` in this process."""

    def run(*arguments, stdin=""):
        (tmp_path / ".stdin").write_bytes(stdin.encode())
        monkeypatch.setattr(sys, "argv", ["glotta", *map(str, arguments)])
        with (tmp_path / ".stdin").open("rb") as source, pytest.raises(SystemExit) as leaving:
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(source))
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=leaving.value.code, lines=out.split("\n")[:-1], err=err)

    return run
