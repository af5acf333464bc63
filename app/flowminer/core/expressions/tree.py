"""Expression trees, and shorthand for building them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Discriminator

from flowminer.core.variables import Value


class _Arithmetic:
    """Lets a node write `(Name("age") - mean) / deviation`."""

    def __add__(self, other: Operand) -> Call:
        return call("add", self, other)

    def __sub__(self, other: _Arithmetic | float) -> Call:
        return call("add", self, -other)

    def __mul__(self, other: Operand) -> Call:
        return call("multiply", self, other)

    def __truediv__(self, other: Operand) -> Call:
        return call("divide", self, other)

    def __neg__(self) -> Call:
        return call("negate", self)


@dataclass(frozen=True)
class Name(_Arithmetic):
    """The value of a column."""

    name: str
    kind: Literal["name"] = "name"


@dataclass(frozen=True)
class Constant(_Arithmetic):
    """A number or text; None is a missing value of any kind."""

    value: Value | None
    kind: Literal["constant"] = "constant"


@dataclass(frozen=True)
class Call(_Arithmetic):
    """An operator or function from `functions.FUNCTIONS`."""

    function: str
    arguments: tuple[Expression, ...]
    kind: Literal["call"] = "call"


@dataclass(frozen=True)
class Lookup(_Arithmetic):
    """The value paired with the argument's level: `default` for any other level, `missing` for none."""

    argument: Expression
    keys: tuple[Value, ...]
    values: tuple[Value | None, ...]
    default: Value | None = None
    missing: Value | None = None
    kind: Literal["lookup"] = "lookup"


Expression = Annotated[Name | Constant | Call | Lookup, Discriminator("kind")]
Operand = _Arithmetic | Value


def _plain(value: Value | None) -> Value | None:
    """A Python float in place of a numpy scalar, and None in place of NaN, which JSON lacks."""
    if value is None or isinstance(value, str):
        return value
    return float(value) if value == value else None


def expression_of(operand: Operand | None) -> Expression:
    if isinstance(operand, Name | Constant | Call | Lookup):
        return operand
    assert not isinstance(operand, _Arithmetic)
    return Constant(_plain(operand))


def call(function: str, *arguments: Operand | None) -> Call:
    """A call whose plain numbers and text become constants."""
    return Call(function, tuple(map(expression_of, arguments)))


def lookup(
    argument: Expression,
    table: Mapping[Value, Value | None] | Mapping[float, Value | None] | Mapping[str, Value | None],
    default: Value | None = None,
    missing: Value | None = None,
) -> Lookup:
    keys = tuple(key if isinstance(key, str) else float(key) for key in table)
    return Lookup(argument, keys, tuple(map(_plain, table.values())), _plain(default), _plain(missing))


def indicator(name: str, *levels: Value) -> Lookup:
    """1 where the column holds one of `levels`, else 0; never missing."""
    return lookup(Name(name), dict.fromkeys(levels, 1.0), default=0.0, missing=0.0)


def children(expression: Expression) -> tuple[Expression, ...]:
    if isinstance(expression, Call):
        return expression.arguments
    return (expression.argument,) if isinstance(expression, Lookup) else ()


def names_in(*expressions: Expression) -> tuple[str, ...]:
    """The columns that the expressions read, each once, in order of appearance."""

    def walk(expression: Expression) -> Iterator[str]:
        if isinstance(expression, Name):
            yield expression.name
        for child in children(expression):
            yield from walk(child)

    return tuple(dict.fromkeys(name for expression in expressions for name in walk(expression)))
