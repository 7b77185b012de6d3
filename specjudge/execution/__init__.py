"""Running one check's plan in the browser, and logging what happened."""
