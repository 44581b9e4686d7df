"""The package as users get it: outside the checkout, from a wheel and from a git URL."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from toys import run_process, write_table

ROOT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "-q"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]
WITHOUT_EXTRAS = "import sys; sys.modules.update(torch=None, filelock=None, matplotlib=None)"


def wheel(folder):
    subprocess.run([*PIP, "wheel", *OFFLINE, "-w", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    for name in ("src", "docs"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test", "--no-gpg-sign"]):
        subprocess.run([*git, *arguments], check=True)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_it_trains_and_translates_and_needs_torch_only_to_train(tmp_path, origin):
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", *OFFLINE, "-t", site, origin(tmp_path / "origin")], check=True)
    for name in ("py.typed", "models/builtin/languages.glotta", "models/builtin/languages.md"):
        assert (site / "glotta" / name).exists()
    where = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    home = subprocess.check_output([sys.executable, "-c", "import glotta; print(glotta)"], **where)
    assert str(site) in home.decode()

    write_table(tmp_path / "pairs.tsv", [("good morning", "bonjour"), ("thank you", "merci")])
    train = "train", "translator", "pairs.tsv", "-o", "m.glotta", "--threads", 1
    assert run_process(*train, **where).returncode == 0

    (site / "sitecustomize.py").write_text(WITHOUT_EXTRAS)
    command = [sys.executable, site / "bin/glotta", "translate", "-m", "m.glotta", "thank you"]
    assert subprocess.check_output(command, **where) == b"merci\n"
    refused = run_process(*train, **where)
    assert refused.returncode == 2
    assert b'pip install ".[train]"' in refused.stderr
