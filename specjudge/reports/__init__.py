"""Stored results, written out for people and machines."""
