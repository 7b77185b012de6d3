"""What Playwright's objects and its config mean."""
