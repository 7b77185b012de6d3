"""Slack and GitHub issues."""
