"""Runs a model file's graphs on ONNX Runtime, without torch."""

import os

# ONNX Runtime reports use to its maker, and keeps a device id, unless this is set before its
# import. Its own call to turn that off comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
