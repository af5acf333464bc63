"""Naming the column that takes a variable's place, and keeping such names through replays."""

from collections.abc import Iterable
from dataclasses import replace

from flowminer.core.node import Context
from flowminer.core.variables import Role, Variable, Variables, unused_name


def successor_name(prefix: str, variable: Variable, variables: Variables) -> str:
    return unused_name(f"{prefix}_{variable.name}", variables)


def retired(variable: Variable, successor: str) -> Variable:
    return replace(variable, role=Role.REJECTED, note=f"Replaced by {successor}.")


def is_owed(name: str, context: Context) -> bool:
    """Whether this is a replay that must make the column, because the full run did and later nodes may name it."""
    return name in (context.full_run or {})


def with_owed(chosen: Iterable[Variable], prefix: str, variables: Variables, context: Context) -> list[Variable]:
    """The chosen variables, then others that had a successor in the full run, as when a fold selects other inputs."""
    owed = [v for v in variables.values() if is_owed(successor_name(prefix, v, variables), context)]
    return list({variable.name: variable for variable in (*chosen, *owed)}.values())
