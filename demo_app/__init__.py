"""Fernway, a small web product to judge, and variants of it that are broken or changed in known ways."""

from .app.sample_data import DEMO_EMAIL, DEMO_PASSWORD
from .catalog import Edit, Variant, variants
from .serving import RunningApp, serve

__all__ = ["DEMO_EMAIL", "DEMO_PASSWORD", "Edit", "RunningApp", "Variant", "serve", "variants"]
