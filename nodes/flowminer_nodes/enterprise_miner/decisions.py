"""A target's profile: its level and event, and its priors and decision matrix where they are in use."""

import re
from typing import Any

from flowminer.core.variables import Level, level_text
from flowminer_nodes.enterprise_miner.diagram import TargetProfile, number
from flowminer_nodes.enterprise_miner.draft import Draft

_Row = dict[str, str]


def profile_change(draft: Draft, name: str, profile: TargetProfile) -> dict[str, Any]:
    lines: dict[str, list[_Row]] = {}
    for line in profile.meta:
        lines.setdefault(line.get("_TYPE_", "").upper(), []).append(line)
    target, matrix, priors = (lines.get(kind, [{}])[0] for kind in ("TARGET", "MATRIX", "DECPRIOR"))
    change: dict[str, Any] = {}
    if (level := target.get("LEVEL", "").upper()) in Level.__members__:
        change["level"] = Level[level].value
    if level == "INTERVAL":
        if _is_used(matrix):
            draft.unsupported(f"The decision matrix of the interval target '{name}' is not carried over.")
        return change
    if event := target.get("EVENT"):
        change["event"] = _class(event)
    column = target.get("VARIABLE", name).upper()
    rows = {_class(row[column]): row for row in profile.data if row.get(column)}
    if _is_used(priors):
        change["priors"] = {actual: number(row.get("DECPRIOR", "")) or 0.0 for actual, row in rows.items()}
    if _is_used(matrix):
        change |= _matrix(draft, name, rows, lines.get("DECISION", []), matrix.get("LEVEL", "").upper() == "LOSS")
    return change


def _matrix(draft: Draft, name: str, rows: dict[str, _Row], decisions: list[_Row], is_loss: bool) -> dict[str, Any]:
    used = {line.get("VARIABLE", "").upper(): line for line in decisions if line.get("USE", "").upper() != "N"}
    costs = {key: number(line.get("COST", "").rstrip(".") or "0") for key, line in used.items()}
    if None in costs.values():
        draft.unsupported(f"The matrix of '{name}' takes its costs from a variable, so it is not carried over.")
        return {}
    amounts = {
        actual: {key: (number(row.get(key, "")) or 0.0) - (costs[key] or 0) for key in used}
        for actual, row in rows.items()
    }
    # Our decisions are the classes themselves: a decision stands for the class it is named after, or best for.
    by_name = {actual.casefold(): actual for actual in rows}
    classes = {key: by_name.get(_class(line.get("LABEL", "")).casefold()) for key, line in used.items()}
    if used and set(classes.values()) != rows.keys():
        best = min if is_loss else max
        classes = {best(line, key=line.__getitem__): actual for actual, line in amounts.items()}
    if not rows or len(used) != len(rows) or set(classes.values()) != rows.keys():
        draft.unsupported(f"The matrix of '{name}' does not have one decision for each class, so it is left out.")
        return {}
    matrix = {actual: {classes[key]: amount for key, amount in line.items()} for actual, line in amounts.items()}
    return {"cost" if is_loss else "profit": matrix}


def _is_used(line: _Row) -> bool:
    return line.get("USE", "").upper() == "Y"


def _class(text: str) -> str:
    """Version 6 writes the class 1 as 1.0."""
    return level_text(float(text)) if re.fullmatch(r"-?\d+\.0+", text) else text
