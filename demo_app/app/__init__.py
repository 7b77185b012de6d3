"""Fernway: deploy projects, and manage the team and the bill."""

from .application import Application
from .handler import handler_for
from .sessions import SESSION_COOKIE

__all__ = ["SESSION_COOKIE", "Application", "handler_for"]
