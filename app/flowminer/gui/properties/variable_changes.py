"""The user's changes to variables, as a `variables` setting holds them."""

from collections.abc import Iterable, Mapping
from typing import Any

from flowminer.core.variables import Role

Changes = Mapping[str, Mapping[str, Any]]


def readable(value: Any) -> Changes:
    """A file written by hand may hold anything; the worker says what is wrong with it."""
    entries = value.items() if isinstance(value, Mapping) else ()
    return {name: change for name, change in entries if isinstance(change, Mapping)}


def changed(changes: Changes, names: Iterable[str], values: Mapping[str, Any]) -> Changes:
    """None takes a value back."""
    result = dict(changes)
    for name in names:
        merged = {**result.get(name, {}), **values}
        result[name] = {key: value for key, value in merged.items() if value is not None}
    return {name: change for name, change in result.items() if change}


def with_target(changes: Changes, target: str | None, targets_now: Iterable[str], inherited: Iterable[str]) -> Changes:
    """An earlier target goes back to its default role. One that is `inherited` is rejected, lest it become an input."""
    others, upstream = set(targets_now) - {target}, set(inherited)
    changes = changed(changes, others - upstream, {"role": None, "event": None})
    changes = changed(changes, sorted(others & upstream), {"role": Role.REJECTED.value})
    return changed(changes, [] if target is None else [target], {"role": Role.TARGET.value})


def targets_in(changes: Changes, roles: Mapping[str, str]) -> list[str]:
    """`roles` are those of the variables that the changes leave alone."""
    return [name for name in {**roles, **changes} if changes.get(name, {}).get("role", roles.get(name)) == Role.TARGET]
