"""From a check to its plan, by rules and by the agent."""
