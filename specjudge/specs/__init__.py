"""Reading spec files as text: discovery, syntax, imports, annotations and the Playwright config."""
