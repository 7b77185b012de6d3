"""Ties the modules for JavaScript's syntax together, within limits."""

from specjudge.compiler.javascript import calls, expressions, formulas, functions, statements
from specjudge.compiler.javascript.extents import Leave, TooComplexError
from specjudge.compiler.javascript.values import Call, Function, Scope, Value
from specjudge.compiler.javascript.walk import Walk
from specjudge.specs.syntax import Node

MAX_NESTING = 150
MAX_EFFORT = 300_000
MAX_QUESTIONS = 10_000  # to V8


class Interpreter(Walk):
    _effort = 0

    def evaluate(self, node: Node, scope: Scope) -> Value:
        self.nesting += 1
        self._effort += 1
        if self.nesting > MAX_NESTING:
            raise TooComplexError(node, f"the code is nested more than {MAX_NESTING} levels deep")
        if self._effort > MAX_EFFORT:
            raise TooComplexError(node, f"the code unfolds to more than {MAX_EFFORT:,} expressions")
        if self.questions > MAX_QUESTIONS:
            raise TooComplexError(node, f"the code unfolds to more than {MAX_QUESTIONS:,} computations")
        value = expressions.EVALUATORS.get(node.type, expressions.unfamiliar)(self, node, scope)
        self.nesting -= 1
        return value

    def execute(self, node: Node, scope: Scope) -> Leave | None:
        self.nesting += 1
        self._effort += 1
        leave = statements.execute(self, node, scope)
        self.nesting -= 1
        return leave

    def run_all(self, nodes: list[Node], scope: Scope) -> Leave | None:
        return statements.run_all(self, nodes, scope)

    def call(self, callee: Value, call: Call) -> Value:
        return calls.call_value(self, callee, call)

    def invoke(self, function: Function, args: list[Value], site: Node) -> Value:
        return functions.invoke(self, function, args, site)

    def select(self, label: str, condition: Value, if_true: Value, if_false: Value) -> Value:
        return formulas.select(self, label, condition, if_true, if_false)
