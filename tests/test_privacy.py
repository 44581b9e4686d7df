"""No dependency keeps or sends a record of use."""

import os
import subprocess
import sys

# Stops at the import, so that a failure here starts no reporter.
WATCHED_IMPORT = """
import os, sys

class Watcher:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
            os._exit(0)

sys.meta_path.insert(0, Watcher())
import glotta
glotta.load("en")
"""


def test_telemetry_is_off_before_onnx_runtime_is_imported():
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    printed = subprocess.check_output([sys.executable, "-c", WATCHED_IMPORT], env=environment)
    assert printed.strip() == b"1"
