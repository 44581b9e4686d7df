"""Runs a model file's graphs on ONNX Runtime, without torch."""
