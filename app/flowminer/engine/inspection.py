"""How a source reads its table, as plain data: for `flowminer inspect` and the import dialog alike."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from flowminer.core.errors import WorkflowError
from flowminer.engine.catalog import NodeSpec, catalog, node_spec

if TYPE_CHECKING:
    from flowminer.core.columns import Column
    from flowminer.core.variables import Variable
    from flowminer.engine.worker import Session


def file_reader() -> NodeSpec:
    """The node that makes a table from nothing but a file's path."""
    for spec in catalog().values():
        if spec.max_inputs == 0 and spec.path_settings and spec.schema.get("required") == spec.path_settings:
            return spec
    raise WorkflowError("No installed node reads data files. Install FlowMiner again.")


def preview(session: Session, node_type: str, settings: Mapping[str, Any], rows: int) -> dict[str, Any]:
    """Quick for a file of any size, since only its head is read; `complete` says whether that was all of it."""
    return inspection(node_type, settings, rows, whole=False)


def inspection(node_type: str, settings: Mapping[str, Any], rows: int, *, whole: bool) -> dict[str, Any]:
    from flowminer.core.columns import is_missing
    from flowminer.core.reading.node import TableReader

    node = node_spec(node_type).create(node_type, settings)
    if not isinstance(node, TableReader):
        raise WorkflowError(f"{node.title} reads no table, so it has no preview.")
    table = node.table(whole=whole)
    columns = [
        {
            "name": name,
            "type": variable.kind.value,
            "level": variable.level.value,
            "role": variable.role.value,
            "missing": int(is_missing(table.columns[name]).sum()),
            "label": variable.label,
            "note": variable.note,
            "value_labels": dict(variable.value_labels),
        }
        for name, variable in table.variables.items()
    ]
    values = [_plain(table.columns[name][:rows], variable) for name, variable in table.variables.items()]
    return {
        "rows": table.rows,
        "complete": table.complete,
        "columns": columns,
        "data": [list(row) for row in zip(*values, strict=True)],
        "guesses": table.guesses,
        "choices": table.choices,
        "messages": [asdict(message) for message in table.messages],
    }


def _plain(column: Column, variable: Variable) -> list[Any]:
    values, zone = column.tolist(), variable.spelling.zone
    if variable.kind == "date":
        texts = [value.isoformat() + zone if hasattr(value, "isoformat") else None for value in values]
        dates_only = all(text.endswith("T00:00:00") for text in texts if text)
        return [text and text[:10] for text in texts] if dates_only else texts
    whole = (int(v) if isinstance(v, float) and v.is_integer() and abs(v) < 2**53 else v for v in values)
    return [value if value == value else None for value in whole]
