"""Runs the tutorials: blocks marked `file=NAME` are saved, and `console` and `python` ones run."""

import ast
import re
import shlex
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "page",
    [
        "translator",
        "terms",
        "documents",
        "files",
        "localising",
        "records",
        "language-model",
        "chatbot",
        "classifier",
        "identify",
        "clean",
        "switching",
    ],
)
def test_a_tutorial_works(page, command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    names, checked = {}, 0
    for kind, file, body in re.findall(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", text, re.M | re.S):
        if file:
            Path(file).write_text(body, encoding="utf-8")
        elif kind == "python":
            exec(body, names)
            capsys.readouterr()
            checked += 1
        elif kind == "console":
            for example in body.split("$ glotta ")[1:]:
                line, *printed = example.splitlines()
                result = command(*shlex.split(line))
                assert (result.status, result.lines) == (0, printed)
                checked += 1
    assert checked


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        prose = re.sub(r"`[^`\n]+`", "", page.read_text(encoding="utf-8"))
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            assert not anchor or anchor in anchors(linked), f"{page.name} links to #{anchor}"


@pytest.mark.parametrize("folder", ["benchmarks", "recipes", "examples"])
def test_scripts_import_only_what_exists(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("glotta"):
                module = import_module(node.module)
                for name in (alias.name for alias in node.names):
                    assert hasattr(module, name) or find_spec(f"{node.module}.{name}"), (path, name)
