"""A transition's condition, such as "speed > 0.1 and not crouching".

It is text so that it can be saved. It is parsed and never run as code: it becomes operators that take the
parameters of one machine as numbers, or of many as arrays.
"""

import ast
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, TypeAlias

from ancon import ArgumentError, check, suggest

MAX_CHARACTERS = 200  # This keeps the nesting well within Python's stack.
_Term: TypeAlias = Callable[[Any], Any]
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class Condition:
    def __init__(self, text: str, parameters: Sequence[str]) -> None:
        self._text, self._parameters = text, parameters
        self.used: set[int] = set()
        """The indices in `parameters` of those that it names."""
        if len(text) > MAX_CHARACTERS:
            raise ArgumentError(
                f"The condition {text[:40]!r}... has {len(text):,} characters, and the limit is {MAX_CHARACTERS}. "
                "Work part of it out in a script, and set a parameter."
            )
        try:
            tree = ast.parse(" ".join(text.split()), mode="eval")
        except (SyntaxError, ValueError):
            raise self._refusal("cannot be read") from None
        self.holds = self._truth(tree.body)
        """Evaluates it, given the parameters' values by index."""

    def _truth(self, node: ast.expr) -> _Term:
        match node:
            case ast.BoolOp(op, parts):
                return _joined(operator.and_ if isinstance(op, ast.And) else operator.or_, [*map(self._truth, parts)])
            case ast.UnaryOp(ast.Not(), operand):
                inner = self._truth(operand)
                return lambda values: inner(values) ^ True
            case ast.Compare(left, ops, rights) if all(type(op) in _COMPARISONS for op in ops):
                sides = pairwise(map(self._number, (left, *rights)))
                tests = [_compared(_COMPARISONS[type(op)], *pair) for op, pair in zip(ops, sides, strict=True)]
                return _joined(operator.and_, tests)
        return _compared(operator.ne, self._number(node), lambda _: 0)

    def _number(self, node: ast.expr) -> _Term:
        match node:
            case ast.Name(name) if name in self._parameters:
                self.used.add(place := self._parameters.index(name))
                return operator.itemgetter(place)
            case ast.Name(name):
                raise ArgumentError(
                    f"The condition {self._text!r} names {name!r}, which the graph lacks."
                    f"{suggest(name, self._parameters)} Add it to the graph's parameters or triggers."
                )
            case ast.Constant(int() | float() as constant):
                number = check.number(constant, f"Each number in the condition {self._text!r}")
                return lambda _: number
            case ast.UnaryOp(ast.USub(), operand):
                inner = self._number(operand)
                return lambda values: -inner(values)
            case ast.Call(ast.Name("abs"), [operand], []):
                inner = self._number(operand)
                return lambda values: abs(inner(values))
        raise self._refusal(f"cannot have {ast.unparse(node)!r} in it")

    def _refusal(self, fault: str) -> ArgumentError:
        return ArgumentError(
            f"The condition {self._text!r} {fault}. Use parameters, numbers, comparisons, abs(), 'and', 'or' and "
            "'not', as in 'speed > 0.1 and not crouching'."
        )


def _compared(compare: Callable[[Any, Any], Any], left: _Term, right: _Term) -> _Term:
    return lambda values: compare(left(values), right(values))


def _joined(join: Callable[[Any, Any], Any], tests: list[_Term]) -> _Term:
    return tests[0] if len(tests) == 1 else lambda values: reduce(join, [test(values) for test in tests])
