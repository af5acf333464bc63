"""Reading `--set` options."""

import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from flowminer.core.errors import WorkflowError
from flowminer.engine.workflow import Workflow


def apply_overrides(workflow: Workflow, assignments: Iterable[str], node_id: str | None = None) -> None:
    """Apply each `NODE.SETTING=VALUE`, or each `SETTING=VALUE` to `node_id`. Further dots reach inside a table."""
    for assignment in assignments:
        keys, text = _split(assignment)
        if node_id is None and len(keys) < 2:
            raise WorkflowError(f"--set {assignment} names no node. Write NODE.SETTING=VALUE, as in tree.max_depth=4.")
        target, name, *inner = keys if node_id is None else [node_id, *keys]
        entry = workflow.entry(target)
        value = _value(text, None if inner else entry.spec.settings.get(name))
        workflow.set(target, **{name: _nested(entry.settings.get(name), inner, value)})


def _split(assignment: str) -> tuple[list[str], str]:
    key, equals, text = assignment.partition("=")
    if not equals:
        raise WorkflowError(f"--set {assignment} gives no value. Write SETTING=VALUE.")
    # TOML's quoting allows a dot inside a name, as in variables."Sepal.Length".role.
    with suppress(ValueError):  # Not TOML, or not exactly one key.
        table, keys = tomllib.loads(f"{key} = 0"), []
        while isinstance(table, dict):
            ((name, table),) = table.items()
            keys.append(name)
        return keys, text
    return key.strip().split("."), text


def _value(text: str, field: Mapping[str, Any] | None) -> Any:
    """A TOML value, else the text. A setting that only takes text keeps `2024` as text."""
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
    types = {choice.get("type") for choice in field.get("anyOf", [field])} - {"null"} if field else set()
    return text if types == {"string"} and not isinstance(value, str) else value


def _nested(current: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return value
    table = dict(current) if isinstance(current, Mapping) else {}
    return table | {keys[0]: _nested(table.get(keys[0]), keys[1:], value)}
