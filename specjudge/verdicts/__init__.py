"""Deciding a check's verdict from its plan and its log. Nothing here does I/O."""
