"""The public names, and what a reader or a type checker sees of them."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import glotta

SOURCE = Path(glotta.__file__).parent


def test_type_checkers_see_every_public_name():
    tree = ast.parse((SOURCE / "__init__.py").read_text("utf-8"))
    shown = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias) and node.asname}
    assert shown == set(glotta.__all__)
    assert all(getattr(glotta, name).__name__ == name for name in shown)


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py"))
    names = Counter(n.name for tree in trees for n in ast.walk(tree) if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_class_loads_only_its_own_kind(lm_path):
    assert isinstance(glotta.LanguageModel.load(lm_path), glotta.LanguageModel)
    with pytest.raises(glotta.ModelError, match="a translator is needed"):
        glotta.Translator.load(lm_path)
