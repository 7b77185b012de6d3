"""The parity table. `table.py` says how a row is written, and `staging.py` how to run some."""

from tests.parity.rows import actions, code, configs, events, matchers, timing, values

ROWS = [*actions.ROWS, *events.ROWS, *matchers.ROWS, *values.ROWS, *timing.ROWS, *code.ROWS, *configs.ROWS]
