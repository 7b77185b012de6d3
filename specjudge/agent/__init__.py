"""What a model is asked to do: the tasks, their budgets, and the backends that run them."""
