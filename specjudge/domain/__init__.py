"""Frozen records and errors. Nothing here does I/O."""
