"""Dropping the noise from a corpus. `docs/clean.md` gives the rules."""
