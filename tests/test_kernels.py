"""Numba's cache through upgrades and accidents, and forks beside threads that use a model."""

import errno
import importlib
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from numba.core.caching import IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock

import glotta
from glotta.kernels import Kernel, cache, compiler
from glotta.training.budget import Budget

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Gives a kernel, as a new process would, that returns a constant from another file."""
    package = tmp_path / "glotta"
    package.mkdir()
    (package / "toy_kernel.py").write_text(
        "from glotta.kernels import kernel\nfrom glotta.toy_value import VALUE\n"
        "@kernel\ndef value():\n    return VALUE\n"
    )
    monkeypatch.setattr(glotta, "__path__", [*glotta.__path__, str(package)])
    monkeypatch.setattr(cache, "_SOURCES", tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.core.config.CACHE_DIR", "")

    def install(value):
        (package / "toy_value.py").write_text(f"VALUE = {value}")
        importlib.invalidate_caches()
        cache._stamp.cache_clear()
        for name in ("glotta.toy_kernel", "glotta.toy_value"):
            sys.modules.pop(name, None)
        return importlib.import_module("glotta.toy_kernel").value

    return install


def test_a_change_in_an_imported_file_is_compiled(install):
    assert install(1)() == 1
    again = install(1)
    assert again() == 1 and again.compiled.stats.cache_hits
    assert install(2)() == 2


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_an_emptied_cache_file_is_written_again(install, tmp_path, pattern):
    install(1)()
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(b"")
    assert install(1)() == 1
    again = install(1)
    assert again() == 1 and again.compiled.stats.cache_hits


def test_a_full_disk_neither_stops_a_kernel_nor_leaves_the_old_one(install, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    install(1)()
    monkeypatch.setattr(IndexDataCacheFile, "_save_data", full)
    assert install(2)() == install(2)() == 2


def test_compiling_is_said_on_a_terminal_and_only_when_it_happens(install, capsys, monkeypatch):
    def said(value):
        compiler._announce.cache_clear()
        install(value)()
        return capsys.readouterr().err

    assert said(1) == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert said(2).startswith("Compiling")
    assert said(2) == ""


def test_compiling_is_not_taken_out_of_a_budget(install):
    value, before = install(1), Kernel.seconds_compiling
    started, budget = time.monotonic(), Budget(seconds=60)
    value()
    elapsed, compiling = budget.elapsed(), Kernel.seconds_compiling - before
    assert compiling > 0 and 0 <= elapsed <= time.monotonic() - started - compiling


def works_in_a_child(job):
    if not (child := os.fork()):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        try:
            job()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


@forks
def test_a_fork_waits_for_the_compiler(install):
    held = threading.Event()

    def compile_slowly():
        with global_compiler_lock:
            held.set()
            threading.Event().wait(0.2)

    threading.Thread(target=compile_slowly).start()
    held.wait()
    assert works_in_a_child(install(1))


@forks
def test_a_fork_while_other_threads_run_a_network():
    model, stop = glotta.load("en-fr", threads=1), threading.Event()
    model.translate("Hi.")

    def keep_busy():
        while not stop.is_set():
            model.translate("Hi.")

    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_busy)
        worked = all(works_in_a_child(lambda: model.translate("Hi.")) for _ in range(25))
        stop.set()
    assert worked
