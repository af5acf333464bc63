"""Data Source and File Import: the roles they give, and the target where the diagram only implies it."""

from dataclasses import replace
from pathlib import PureWindowsPath

from flowminer.core.columns import is_missing
from flowminer.core.errors import listed
from flowminer.core.roles import count_distinct
from flowminer.core.variables import Kind, Level, Role, with_role
from flowminer_nodes.enterprise_miner.diagram import DiagramNode
from flowminer_nodes.enterprise_miner.draft import Draft, Part
from flowminer_nodes.enterprise_miner.variables import Changes, role_changes, set_variables
from flowminer_nodes.sample.data_source import DataSource
from flowminer_nodes.sample.sample import Sample


def source(draft: Draft) -> None:
    """`path` is already set if the source has a file."""
    draft.upstream = replace(draft.upstream, table_role=draft.word("Role") or "TRAIN")
    _read_options(draft)
    if "path" in draft.settings:
        table = DataSource("", DataSource.Settings(**draft.settings)).table(whole=True)
        draft.upstream = replace(draft.upstream, variables=table.variables, columns=table.columns)
        draft.upstream = replace(draft.upstream, is_complete=True, training_rows=table.rows)
    elif name := PureWindowsPath(draft.text("IFileName") or draft.text("ImportFile")).name or _table_name(draft):
        draft.exact(f"It read {name}.")
    changes = role_changes(draft)
    if draft.upstream.table_role == "SCORE":
        # A model brings its own roles to the rows it scores, which often lack the target.
        set_variables(draft, changes if draft.upstream.is_complete else {})
        return
    if draft.is_on("AdvancedAdvisor") and draft.upstream.is_complete:
        advice = _advice(draft)
        changes = advice | {name: advice.get(name, {}) | change for name, change in changes.items()}
    _find_target(draft, changes)
    set_variables(draft, changes)


def _table_name(draft: Draft) -> str:
    return ".".join(filter(None, (draft.text("Library"), draft.text("Table"))))


def _read_options(draft: Draft) -> None:
    if not draft.is_on("NameRow"):
        draft.carry("NameRow", "header_rows", 0)
    draft.settle("Delimiter", outcome="is found from the file itself")
    if draft.is_changed("SkipRows"):
        draft.differs("SkipRows", "lines above the header are found from the file itself; check skip_lines")
    if draft.is_changed("MaxRows") and 0 < (rows := draft.number("MaxRows") or 0) < 1_000_000:
        draft.after.append(Part(Sample, {"method": "first", "rows": rows}, "first rows"))
        draft.settle("MaxRows", outcome="becomes a Sample node")


def _advice(draft: Draft) -> Changes:
    """The advanced advisor's levels and rejections."""
    draft.settle("AdvancedAdvisor", outcome="is applied to the file's values")
    advice: Changes = {}
    for variable in with_role(draft.upstream.variables, Role.INPUT):
        column = draft.upstream.columns[variable.name]
        distinct = count_distinct(column, 21)
        if (variable.kind == Kind.TEXT and distinct > 20) or 2 * is_missing(column).sum() > len(column):
            advice[variable.name] = {"role": Role.REJECTED.value}
        elif variable.level == Level.INTERVAL and distinct < 20:
            advice[variable.name] = {"level": Level.NOMINAL.value}
    return advice


def _find_target(draft: Draft, changes: Changes) -> None:
    """Enterprise Miner saves only the roles that were changed, and takes any name starting with TARGET for a target."""
    upstream = draft.upstream.changed(changes)
    by_name = [n for n in upstream.variables if n.upper().startswith("TARGET") and "role" not in changes.get(n, {})]
    compared = [node.properties.get("TARGETNAME", "") for node in draft.followers]
    # A target that a later node sets leaves the same traces, so then only the name tells.
    is_set_later = any(map(_stated_targets, draft.followers))
    clues = {
        "the diagram holds its target profile": [] if is_set_later else list(draft.original.profiles),
        "the model comparison names it": [] if is_set_later else compared,
        "Enterprise Miner takes such a name for a target": by_name,
    }
    for reason, written in () if _stated_targets(draft.original) else clues.items():
        names = [upstream.spelling(name) for name in written if name]
        if name := next((name for name in names if name and "role" not in changes.get(name, {})), None):
            changes.setdefault(name, {})["role"] = Role.TARGET.value
            draft.approximate(f"The source gives no variable the role target. '{name}' gets it, since {reason}.")
            break
    if others := [name for name in by_name if "role" not in changes.get(name, {})]:
        changes |= {name: changes.get(name, {}) | {"role": Role.REJECTED.value} for name in others}
        draft.approximate(f"Enterprise Miner took {listed(others)} for a target by name, so it is no input here.")
    if not (upstream.is_complete or is_set_later or draft.upstream.changed(changes).target):
        draft.approximate("The diagram names no target here. If models need one, give it that role on this node.")
    if absent := [name for name in _stated_targets(draft.original) if not upstream.spelling(name)]:
        draft.unsupported(f"The file lacks the target {listed(absent)}. Check that it is the right file.")


def _stated_targets(node: DiagramNode) -> list[str]:
    edits = node.edits.by_name
    return [name for name, edit in edits.items() if edit.get("NEWROLE", edit.get("ROLE", "")).upper() == "TARGET"]
