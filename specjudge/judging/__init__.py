"""Walking a plan in the browser, and deciding what the observations mean."""
