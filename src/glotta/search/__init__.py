"""Beam search and sampling over a step protocol that knows no network."""
