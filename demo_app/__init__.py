"""Fernway, a small web product to judge, and variants of it that are broken or changed in known ways."""

from .catalog import Edit, Variant, variants
from .serving import RunningApp, serve

__all__ = ["Edit", "RunningApp", "Variant", "serve", "variants"]
