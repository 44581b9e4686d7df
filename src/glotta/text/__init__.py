"""Normalising, tokenizers and n-gram features."""
