"""The Modify tab's nodes. Where variables have methods of their own, each method becomes a node."""

from collections.abc import Mapping
from typing import Any

from flowminer.core.columns import is_missing
from flowminer.core.errors import listed
from flowminer.core.expressions.parser import written_name
from flowminer.core.imported import Fidelity
from flowminer.core.node import Node
from flowminer.core.variables import Kind, Role, with_role
from flowminer_nodes.enterprise_miner.draft import Draft, Near, Part, roles_part
from flowminer_nodes.modify.binning.node import Binning
from flowminer_nodes.modify.encode import Encode
from flowminer_nodes.modify.impute import Impute
from flowminer_nodes.modify.replace import Replace
from flowminer_nodes.modify.transform import Transform

_CUTS = "the cuts may differ, and the new name is BIN_x"
_TRANSFORMS: dict[str, tuple[type[Node], dict[str, Any], str]] = {
    "LOG": (Transform, {"method": "log"}, ""),
    "LOG10": (Transform, {"method": "log"}, "the natural log differs by a constant factor, and is named LOG_x"),
    "SQRT": (Transform, {"method": "sqrt"}, "no offset is added first"),
    "STANDARDIZE": (Transform, {"method": "standardize"}, ""),
    "STD": (Transform, {"method": "standardize"}, ""),
    "CENTER": (Transform, {"method": "standardize"}, "the values are scaled as well"),
    "RANGE": (Transform, {"method": "range"}, ""),
    "BUCKET": (Binning, {"method": "equal_width"}, ""),
    "QUANTILE": (Binning, {"method": "quantile"}, _CUTS),
    "PSEUDO_QUANTILE": (Binning, {"method": "quantile"}, _CUTS),
    "OPTIMAL": (Binning, {"method": "supervised"}, _CUTS),
    "GROUP": (Replace, {}, "the new name is REP_x"),
    "DUMMY": (Encode, {"method": "indicators"}, "the indicators have other names"),
}
"""Each method's node, its settings, and how it differs."""
_FORMULAS = {"SQUARE": ("SQR", "({} + 1) ^ 2"), "INVERSE": ("INV", "1 / ({} + 1)"), "EXP": ("EXP", "exp({})")}
_INTERVAL_FILLS = {"MEAN": "mean", "MEDIAN": "median", "CONSTANT": "constant", "NONE": "none"}
_CLASS_FILLS = {"COUNT": "mode", "NONE": "none", "CONSTANT": Near("level", "text is filled with Unknown")}
_ROBUST_FILLS = ("ABW", "AHUBER", "AWAVE", "SPACING", "MIDMINIMUM", "TRIMMED", "WINSORIZED")


def transform(draft: Draft) -> None:
    own = _by_method(draft.take_edits("METHOD"))
    target = draft.upstream.target
    target_property = "DefaultClassTargetMethod" if draft.upstream.has_class_target else "DefaultTargetMethod"
    if target and draft.is_changed(target_property) and not any(target.name in names for names in own.values()):
        draft.settle(target_property, outcome=f"is applied to '{target.name}'")
        own.setdefault(draft.word(target_property), []).append(target.name)
    general = []
    for name in ("DefaultClassMethod", "DefaultMethod"):
        if draft.word(name) in _TRANSFORMS:
            draft.settle(name, outcome="is applied to every such input")
            general.append(_transformed(draft, draft.word(name), []))
    named = [part for method, names in own.items() for part in _own_transform(draft, method, names)]
    draft.after = named
    if general:
        draft.main = general.pop()
        draft.leave_out(name for names in own.values() for name in names if not target or name != target.name)
        draft.before += general
    else:
        draft.flagged("USE")
        draft.main = draft.after.pop(0) if named else draft.main


def _own_transform(draft: Draft, method: str, names: list[str]) -> list[Part]:
    if method in _TRANSFORMS:
        return [_transformed(draft, method, names)]
    if method in _FORMULAS:
        prefix, formula = _FORMULAS[method]
        draft.approximate(f"{method} for {listed(names)} becomes {formula.format('x')}, whatever the values' range.")
        known, formulas = draft.upstream.variables, {f"{prefix}_{n}": formula.format(written_name(n)) for n in names}
        roles = {f"{prefix}_{name}": known[name].role for name in names if name in known}
        retiring = roles_part(roles | dict.fromkeys(names, Role.REJECTED), "reject originals")
        return [Part(Transform, {"formulas": formulas}, method.lower()), retiring]
    if method == "NONE":
        draft.exact(f"No transform for {listed(names)}.")
    else:
        draft.unsupported(f"The method {method} has no counterpart, so {listed(names)} stays as it is.")
    return []


def _transformed(draft: Draft, method: str, names: list[str]) -> Part:
    node, settings, difference = _TRANSFORMS[method]
    settings = settings | ({"columns": names} if names else {})
    if node is Binning:
        count = "MaxOptimalBins" if method == "OPTIMAL" else "NumberofBins"
        draft.settle(count, outcome="sets the number of bins")
        settings["bins"] = draft.number(count) or 4
    elif node is Replace:
        draft.settle("GroupCutoff", outcome="sets which levels are rare")
        settings["rare_percent"] = draft.percent("GroupCutoff")
    text = f"{method} for {listed(names) or 'the inputs'} is done by {node.title}"
    if difference:
        draft.approximate(f"{text}: {difference}.")
    else:
        draft.exact(f"{text}.")
    return Part(node, settings, method.lower())


def impute(draft: Draft) -> None:
    draft.carry("MethodInterval", "interval_method", _interval_fill(draft.word("MethodInterval")))
    draft.carry("MethodClass", "class_method", _class_fill(draft.word("MethodClass")))
    draft.copy(constant="DefaultNum")
    if draft.word("Indicator") != "NONE" and draft.word("IndicatorRole") == "INPUT":
        each = Near(True, "each variable gets its own indicator")
        draft.carry("Indicator", "indicators", draft.word("Indicator") == "UNIQUE" or each)
        draft.settle("IndicatorRole", outcome="is the role that indicators have")
    elif draft.word("Indicator") != "NONE":
        draft.carry("Indicator", "indicators", Near(False, "the indicators were rejected, so none are made"))
    own = _by_method(draft.take_edits("METHOD"))
    if unfilled := own.pop("NONE", []):
        draft.exact(f"No filling for {listed(unfilled)}.")
    # What these fill has no gaps left for the main node.
    draft.before += [_own_fill(draft, method, names) for method, names in own.items()]
    if sparse := _too_sparse(draft):
        draft.before.append(roles_part(dict.fromkeys(sparse, Role.REJECTED), "too many gaps"))
    draft.leave_out(unfilled)


def _interval_fill(method: str) -> str | Near:
    nearest = "median" if method.startswith(_ROBUST_FILLS) else "mean"
    return _INTERVAL_FILLS.get(method) or Near(nearest, f"the {nearest} stands in for that method")


def _class_fill(method: str) -> object:
    return _CLASS_FILLS.get(method) or Near("mode", "the commonest level stands in for that method")


def _own_fill(draft: Draft, method: str, names: list[str]) -> Part:
    fills = {"interval_method": _interval_fill(method), "class_method": _class_fill(method)}
    settings = draft.settings | {key: fill.value if isinstance(fill, Near) else fill for key, fill in fills.items()}
    known = draft.upstream.variables
    has_text = any(name in known and known[name].kind == Kind.TEXT for name in names)
    if method in ("MEAN", "MEDIAN", "COUNT") or (method == "CONSTANT" and not has_text):
        draft.exact(f"The method {method} for {listed(names)}.")
    else:
        used = f"{settings['interval_method']}, or for a class {settings['class_method']}"
        draft.approximate(f"The method {method} for {listed(names)} becomes {used}.")
    return Part(Impute, settings | {"columns": names}, method.lower())


def _too_sparse(draft: Draft) -> list[str]:
    """The inputs that Enterprise Miner rejects instead of filling."""
    upstream, most = draft.upstream, draft.number("MaxPctMissing") or 100
    if not upstream.columns:
        draft.differs("MaxPctMissing", "with no file to look at, inputs with more gaps are filled too, not rejected")
        return []
    inputs = [v.name for v in with_role(upstream.variables, Role.INPUT) if v.name in upstream.columns]
    gaps = {name: is_missing(upstream.columns[name]) for name in inputs}
    if sparse := [name for name in inputs if 100 * gaps[name].sum() > most * len(gaps[name])]:
        draft.differs("MaxPctMissing", f"{listed(sparse)} has more gaps in the file, and is rejected", Fidelity.EXACT)
    draft.settle("MaxPctMissing", outcome="rejects no input of this file")
    return sparse


def binning(draft: Draft) -> None:
    draft.approximate("The bins are found afresh, and inputs are not rejected by their Gini statistic.")
    draft.choose("BinMethod", "method", {"QUANTILE": "quantile", "BUCKET": "equal_width"})
    draft.copy(bins="NumBins")
    draft.carry("ClassGroupRare", "class_inputs", draft.is_on("ClassGroupRare"))
    draft.copy(rare_percent="GroupCutoff")
    draft.leave_out([])


def grouping(draft: Draft) -> None:
    draft.approximate("The groups are found afresh by a supervised search, so their cuts may differ.")
    draft.settings.update(method="supervised", output="weight_of_evidence", class_inputs=True)
    draft.copy(bins="MaxBranch", min_percent="MinPercentDist")
    draft.carry("GroupInt", "monotonic", True if draft.word("GroupInt").startswith("MONO") else None)
    if draft.word("VarSelMethod") == "INFOVAL":
        draft.copy(min_information_value="InfoValCutoff")
    draft.leave_out([])


def principal_components(draft: Draft) -> None:
    draft.approximate("Only interval inputs are combined; class inputs stay as they are.")
    draft.choose("EigenSource", "matrix", {"CORR": "correlation", "COV": "covariance"})
    draft.carry("CumEigenCutoff", "variance_percent", draft.percent("CumEigenCutoff"))
    if draft.is_on("ApplyMaxPrincomp"):
        draft.copy(max_components="MaxPrincomp")
    else:
        draft.carry("ApplyMaxPrincomp", "max_components", 10_000)
    if draft.number("NUserSelectedPrincomp"):
        draft.copy(max_components="NUserSelectedPrincomp")
    draft.carry("RejectOriginalInputVariables", "keep_inputs", not draft.is_on("RejectOriginalInputVariables"))
    draft.leave_out([])


def _by_method(methods: Mapping[str, str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, method in methods.items():
        groups.setdefault(method.upper(), []).append(name)
    return groups
