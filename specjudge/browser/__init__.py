"""The guarded browser. Playwright is used nowhere else."""
