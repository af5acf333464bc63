"""Filter and Replacement, which set limits in the same ways."""

from typing import Any

from flowminer.core.columns import count_levels
from flowminer.core.errors import listed
from flowminer.core.expressions.parser import written_name, written_value
from flowminer.core.variables import Role, with_role
from flowminer_nodes.enterprise_miner.diagram import number
from flowminer_nodes.enterprise_miner.draft import Draft, Near, Part

_RULES = {
    "STDDEV": ("deviations", "StddevCutoff"),
    "MADS": ("median_deviations", "MADSCutoff"),
    "PERCENTS": ("percentiles", "PercentsCutoff"),
}
_Limits = dict[str, dict[str, float]]


def filter_rows(draft: Draft) -> None:
    limits = _limits(draft, "IntervalFilterMethod", _crowded(draft))
    if draft.word("ClassFilterMethod") == "MINPCT":
        draft.carry("MinPercent", "rare_percent", draft.percent("MinPercent"))
    elif draft.word("ClassFilterMethod") == "NONE":
        draft.carry("ClassFilterMethod", "rare_percent", 0)
    dropping = [name for name in ("KeepMissingClass", "KeepMissingInterval") if not draft.is_on(name)]
    for name in dropping:
        draft.carry(name, "drop_missing", len(dropping) == 2 or Near(True, "it holds for inputs of every level"))
    if draft.upstream.is_partitioned and draft.word("TabletoFilter") == "TRAIN":
        return
    draft.settle("TabletoFilter", outcome="holds for limits set by hand")
    if limits:
        draft.settings["condition"] = " and ".join(_within(name, ends) for name, ends in limits.items())
    if draft.after or any(draft.settings.get(name) for name in ("cutoff", "rare_percent", "drop_missing")):
        draft.approximate("Outliers, rare levels and gaps are dropped from the training rows only, not held-out ones.")


def _crowded(draft: Draft) -> list[str]:
    """The class inputs with so many levels that Enterprise Miner looks for no rare ones."""
    upstream, most = draft.upstream, int(draft.number("MaxValues") or 25)
    if draft.word("ClassFilterMethod") != "MINPCT":
        return []
    if not upstream.columns:
        draft.differs("MaxValues", "with no file to look at, inputs with more levels are filtered too")
        return []
    classes = [v.name for v in with_role(upstream.variables, Role.INPUT) if v.is_class and v.name in upstream.columns]
    draft.settle("MaxValues", outcome="is applied to the file's values")
    return [name for name in classes if len(count_levels(upstream.columns[name])) > most]


def replacement(draft: Draft) -> None:
    own = {word.upper() for word in draft.take_edits("REPLACEMETHOD").values()}
    outcomes = {"COMPUTED": "limit", "MISSING": "missing"}
    draft.choose("ReplaceMethod", "outliers_become", outcomes)
    if len(own) == 1 and draft.word("CalcMethod") not in _RULES and (outcome := outcomes.get(min(own))):
        draft.settings["outliers_become"] = outcome
        draft.exact(f"The variables' own way of replacing becomes outliers_become = {outcome}.")
    elif own - {draft.word("ReplaceMethod")}:
        draft.unsupported(f"Some variables had their own way of replacing, {listed(sorted(own))}; all now share one.")
    draft.choose("UnknownLevel", "unseen", {"NONE": "keep", "MISSING": "missing", "MODE": "mode"})
    _limits(draft, "CalcMethod", [])
    for table, rows in list(draft.tables.items()):
        if {"NAME", "LEVEL", "REPLACE_VALUE"} <= rows[0].keys():
            _recode(draft, [row for row in draft.tables.pop(table) if row.get("REPLACE_VALUE")])


def _recode(draft: Draft, rows: list[dict[str, str]]) -> None:
    for row in rows:
        name, old, new = row.get("NAME", ""), row.get("CRAW") or row.get("LEVEL", ""), row["REPLACE_VALUE"]
        if new == "_DEFAULT_":
            continue
        ours = draft.upstream.spelling(name)
        if ours and old not in ("", ".", "_UNKNOWN_"):
            draft.settings.setdefault("recode", {}).setdefault(ours, {})[old] = "" if new in ("_MISSING_", ".") else new
            draft.exact(f"'{old}' in '{ours}' is recoded to '{new}'.")
        else:
            draft.unsupported(f"Replacing '{old}' in '{name}' with '{new}' is not carried over.")


def _limits(draft: Draft, default_property: str, exempt: list[str]) -> _Limits:
    """Set the main node's rule and add a node for each other one. Gives the limits that were set by hand."""
    default = draft.word(default_property)
    if default in _RULES:
        draft.carry(default_property, "outliers", _RULES[default][0])
        draft.copy(cutoff=_RULES[default][1])
    elif default in ("NONE", "MANUAL"):
        draft.carry(default_property, "outliers", "none")
    methods = {name: word.upper() for name, word in draft.take_edits(r"(?!REPLACE)\w*METHOD").items()}
    limits: _Limits = {}
    for end, pattern in (("low", "LOWER|MIN(IMUM)?"), ("high", "UPPER|MAX(IMUM)?")):
        for name, text in draft.take_edits(f"(INTERVAL|FILTER)?_?({pattern})(LIMIT)?").items():
            if (value := number(text)) is not None and methods.get(name, "MANUAL") == "MANUAL":
                limits.setdefault(name, {})[end] = value
    if limits:
        draft.settings["limits"] = limits
        draft.exact(f"Limits set by hand for {listed(limits)}.")
    apart = {name: method for name, method in methods.items() if method != default and name not in limits}
    for method in dict.fromkeys(apart.values()):
        _own_rule(draft, method, [name for name in apart if apart[name] == method])
    draft.leave_out([*apart, *exempt] if default in _RULES or draft.word("ClassFilterMethod") == "MINPCT" else [])
    return limits


def _own_rule(draft: Draft, method: str, names: list[str]) -> None:
    if method in _RULES:
        rule, cutoff = _RULES[method]
        settings: dict[str, Any] = {"outliers": rule, "cutoff": draft.number(cutoff), "columns": names}
        settings |= {key: value for key, value in draft.settings.items() if key == "outliers_become"}
        draft.after.append(Part(draft.main.node, settings, rule.replace("_", " ")))
        draft.settle(cutoff, outcome="becomes that node's cutoff")
    if method in (*_RULES, "NONE"):
        draft.exact(f"The method {method} for {listed(names)}.")
    else:
        draft.unsupported(f"The method {method} for {listed(names)} is not carried over.")


def _within(name: str, ends: dict[str, float]) -> str:
    column = written_name(name)
    tests = [f"{column} {'>=' if end == 'low' else '<='} {written_value(value)}" for end, value in ends.items()]
    return f"(is_missing({column}) or {' and '.join(tests)})"
