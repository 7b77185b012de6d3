"""Immutable records, errors and small pure helpers. Nothing here does I/O."""
