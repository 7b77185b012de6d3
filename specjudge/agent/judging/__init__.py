"""The task in which the agent carries out what the rules could not compile."""
