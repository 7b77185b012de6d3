"""One way to ask a model: tasks, the backends that run them, and budgets."""
