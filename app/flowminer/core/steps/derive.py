"""The step that computes one column from an expression."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from flowminer.core.columns import Column, Columns
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.tree import Expression, names_in


@dataclass(frozen=True)
class Derive:
    name: str
    expression: Expression
    kind: Literal["derive"] = "derive"

    @property
    def reads(self) -> tuple[str, ...]:
        return names_in(self.expression)

    @property
    def outputs(self) -> tuple[str, ...]:
        return (self.name,)

    def apply(self, columns: Columns, rows: int) -> dict[str, Column]:
        return {self.name: evaluate(self.expression, columns, rows)}


def derive(formulas: Mapping[str, Expression]) -> list[Derive]:
    return [Derive(name, expression) for name, expression in formulas.items()]


def scratch(name: object) -> str:
    """A name for a working column, which later steps of the same node can read and users never see."""
    return f"::{name}"
