"""Metrics and the HTML report."""
