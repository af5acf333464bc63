"""Roles, levels, events, priors and profits: the `variables` setting of a source or a Metadata node."""

from typing import Any

from flowminer.core.columns import count_levels
from flowminer.core.errors import DataError, listed
from flowminer.core.roles import VariableChange, change_variables
from flowminer.core.variables import Level, Role, level_text
from flowminer_nodes.enterprise_miner.decisions import profile_change
from flowminer_nodes.enterprise_miner.draft import Draft, NoCounterpartError, problems
from flowminer_nodes.modify.metadata import Metadata

Changes = dict[str, dict[str, Any]]

_ROLES = {role.name: role for role in Role} | {"FREQ": Role.FREQUENCY, "KEY": Role.ID, "TIMEID": Role.TIME}
_LEVELS = {level.name: level for level in Level} | {"UNARY": Level.NOMINAL}


def metadata(draft: Draft) -> None:
    """Also the Drop node. A dropped variable stays in the table, rejected."""
    dropped, kept = draft.flagged("DROP")
    changes = role_changes(draft)
    for name in dropped:
        changes.setdefault(name, {})["role"] = Role.REJECTED.value
    if draft.is_on("DropInput"):
        draft.carry("DropInput", "reject_others", True)
        known = draft.upstream.variables
        inputs = [name for name in kept if name not in known or known[name].role == Role.INPUT]
        changes = {name: {"role": Role.INPUT.value} for name in inputs} | changes
    draft.settle("HideRejected", "DropRejected", "DropHidden", "DropFromTables", outcome="leaves the inputs the same")
    set_variables(draft, changes)


def decisions(draft: Draft) -> None:
    if draft.upstream.may_have_model:
        raise NoCounterpartError("Priors and profits belong before the model: set them on the target's variable.")
    metadata(draft)


def role_changes(draft: Draft) -> Changes:
    changes: Changes = {}
    for name, word in draft.take_edits("(NEW)?ROLE").items():
        if word.upper() not in (*_ROLES, "REJECT"):
            draft.approximate(f"'{name}' had the role {word}, which has no counterpart, and is rejected.")
        changes[name] = {"role": _ROLES.get(word.upper(), Role.REJECTED).value}
    for name, word in draft.take_edits("(NEW)?LEVEL").items():
        if level := _LEVELS.get(word.upper()):
            changes.setdefault(name, {})["level"] = level.value
        else:
            draft.unsupported(f"'{name}' had the level {word}, which has no counterpart.")
    for name in (*draft.flagged("DROP")[0], *draft.flagged("HIDE|HIDDEN")[0]):
        changes.setdefault(name, {})["role"] = Role.REJECTED.value
    for name, label in draft.take_edits("LABEL").items():
        changes.setdefault(name, {})["label"] = label
    return changes


def set_variables(draft: Draft, changes: Changes) -> None:
    """Add what the diagram says of the targets' classes, and keep the changes that the table allows."""
    after = draft.upstream.changed(changes)
    targets = {name for name, variable in after.variables.items() if variable.role == Role.TARGET}
    for name, order in draft.take_edits("(NEW)?ORDER").items():
        if name not in targets:
            draft.unsupported(f"The order {order} of the input '{name}' is not carried over.")
        elif "ASC" in order.upper():
            _make_first_class_the_event(draft, name, changes.setdefault(name, {}))
    for written, profile in draft.original.profiles.items():
        if (name := after.spelling(written) or "") in targets:
            changes[name] = profile_change(draft, name, profile) | changes.get(name, {})
    allowed = {name: kept for name, change in changes.items() if (kept := _allowed(draft, name, change))}
    draft.settings["variables"] = allowed
    groups: dict[str, list[str]] = {}
    for name, change in allowed.items():
        for key, value in change.items():
            groups.setdefault("Label" if key == "label" else f"{key.capitalize()} {value}", []).append(name)
    for change_text, names in groups.items():
        draft.exact(f"{change_text} for {listed(names)}.")


def _make_first_class_the_event(draft: Draft, name: str, change: dict[str, Any]) -> None:
    column = draft.upstream.columns.get(name)
    if column is not None and (levels := count_levels(column)):
        change["event"] = level_text(min(levels))
    elif not draft.original.profiles:
        draft.unsupported(f"The event of '{name}' was its first class, which is not known without the file. Set it.")


def _allowed(draft: Draft, name: str, change: dict[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for key in sorted(change, key=lambda key: key != "level"):
        if refusal := _refusal(draft, name, kept | {key: change[key]}):
            draft.unsupported(f"The {key} of '{name}' is left out. {refusal}")
        else:
            kept[key] = change[key]
    return {key: kept[key] for key in VariableChange.model_fields if key in kept}


def _refusal(draft: Draft, name: str, change: dict[str, Any]) -> str:
    upstream = draft.upstream
    if faults := problems(Metadata, {"variables": {name: change}}):
        return faults["variables"]
    if name in upstream.columns and name in upstream.variables:
        try:
            change_variables({name: upstream.variables[name]}, {name: VariableChange(**change)}, upstream.columns)
        except DataError as error:
            return str(error)
    return ""
