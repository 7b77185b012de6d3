"""JavaScript expressions over named values, worked out by an embedded V8 that can reach nothing else."""

from specjudge.formulas.engine import EngineLimitError, FormulaError, ThrownError
from specjudge.formulas.patterns import first_match, matches
from specjudge.formulas.values import MissingValueError, UnusableValueError, Values

__all__ = [
    "EngineLimitError", "FormulaError", "MissingValueError", "ThrownError", "UnusableValueError", "Values",
    "first_match", "matches",
]  # fmt: skip
