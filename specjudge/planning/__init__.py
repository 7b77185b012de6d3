"""What policies and the config add to a compiled plan, and what can be told from plans alone."""
