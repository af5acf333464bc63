"""What the report says, and in what order."""

from collections.abc import Iterator
from datetime import date, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flowminer.core.errors import counted
from flowminer.core.palette import Capability, Tab
from flowminer.core.statistics import readable
from flowminer.core.variables import Role, with_role
from flowminer.engine.run import NodeRun, Run
from flowminer.engine.workflow import NodeEntry
from flowminer.engine.workflow_file import inline_toml
from flowminer.export.charts.axes import shortened
from flowminer.export.report.blocks import Block, Document, Heading, Picture, Table, Text
from flowminer.export.report.pictures import chart_pictures, diagram_picture
from flowminer.export.style import Style

MOST_ROWS, MOST_COLUMNS = 200, 24
_LONGEST_CELL, _LONGEST_TEXT = 600, 20_000


def compose(run: Run) -> Document:
    workflow, style = run.workflow, Style(run.workflow.models())
    charts = {node.id: node.charts if node.summary else {} for node in run.values()}
    drawn = iter(chart_pictures([chart for own in charts.values() for chart in own.values()], style))
    pictures = {node_id: {name: next(drawn) for name in own} for node_id, own in charts.items()}
    blocks: list[Block] = [Text(workflow.description)] if workflow.description else []
    blocks += [Heading("Summary", 1), *_summary(run, pictures), *_cautions(run)]
    if workflow.nodes:
        blocks += [Heading("Workflow", 1), diagram_picture(run, style)]
        blocks += [Text(note.text, "aside") for note in workflow.notes]
        blocks += [Heading("Data", 1), *_origins(run), Heading("Each step in detail", 1)]
    for node in run.values():
        blocks += _details(node, workflow.nodes[node.id], pictures[node.id])
    today = date.today()
    byline = f"{today:%B} {today.day}, {today.year} · FlowMiner {version('flowminer')}"
    return Document(workflow.title or "Data mining report", byline, blocks)


def _name(node_id: str, entry: NodeEntry) -> str:
    return f"{entry.label or entry.spec.title} · {node_id}"


def _summary(run: Run, pictures: dict[str, dict[str, Picture]]) -> Iterator[Block]:
    """The text named `summary` of each node that assesses, or failing any, each model's headline."""
    entries = run.workflow.nodes
    finished = [node for node in run.values() if node.summary]
    verdicts = [n for n in finished if entries[n.id].spec.tab == Tab.ASSESS and "summary" in n.results.texts]
    for node in sorted(verdicts, key=lambda node: not node.results.champion):
        yield Heading(_name(node.id, entries[node.id]), 3)
        yield from map(Text, node.results.texts["summary"].split("\n\n"))
        yield from (picture for name, picture in pictures[node.id].items() if name == "intervals")
    if verdicts:
        return
    models = [node for node in finished if Capability.PREDICTS in entries[node.id].spec.capabilities]
    yield Text("No models were compared, so there is no champion." if models else "No predictive model was compared.")
    if lines := [(_name(n.id, entries[n.id]), n.results.headline) for n in models or finished if n.results.headline]:
        yield _table("", pd.DataFrame(lines, columns=["step", "result"]))


def _cautions(run: Run) -> Iterator[Block]:
    warnings = [f"{n.id}: {m.text}" for n in run.values() for m in n.messages if m.level == "warning"]
    if run.errors or warnings:
        yield Heading("Read with care", 3)
    yield from (Text(error, "error") for error in run.errors)
    yield from (Text(warning, "warning") for warning in warnings)


def _origins(run: Run) -> Iterator[Block]:
    for node in run.values():
        entry = run.workflow.nodes[node.id]
        if entry.spec.max_inputs != 0 or not node.summary:
            continue
        variables = node.summary.variables
        files = [Path(entry.settings[name]) for name in entry.spec.path_settings if entry.settings.get(name)]
        origin = ", ".join(map(_described_file, files)) or f"a {entry.spec.title.lower()}"
        text = f"{_name(node.id, entry)}: {counted(node.summary.rows, 'row')} and {counted(len(variables), 'column')}"
        targets = "".join(f" The target is {target.name}." for target in with_role(variables, Role.TARGET)[:3])
        yield Text(f"{text} from {origin}.{targets}")


def _described_file(path: Path) -> str:
    if not path.is_file():
        return path.name
    status = path.stat()
    return (
        f"{path.name} ({status.st_size:,} bytes, last changed {datetime.fromtimestamp(status.st_mtime):%Y-%m-%d %H:%M})"
    )


def _details(node: NodeRun, entry: NodeEntry, pictures: dict[str, Picture]) -> Iterator[Block]:
    yield Heading(_name(node.id, entry), 2)
    purpose = entry.spec.help.partition("\n")[0]
    yield Text(purpose + (f" It follows {', '.join(entry.inputs)}." if entry.inputs else ""), "aside")
    yield from _settings(entry)
    if node.summary and node.summary.headline:
        yield Text(f"Result: {node.summary.headline}")
    for message in node.messages:
        yield Text(message.text, "aside" if message.level == "note" else message.level)
    if not node.summary:
        return
    for name, text in node.results.texts.items():
        if name == "summary":
            yield from map(Text, text.split("\n\n"))
        else:
            yield Heading(_titled(name), 3)
            yield Text(
                text[:_LONGEST_TEXT] + "\n…" * (len(text) > _LONGEST_TEXT), "listing" if "\n" in text else "body"
            )
    tables = [_table(_titled(name), frame) for name, frame in node.tables.items() if frame.size]
    yield from tables[:1]
    yield from pictures.values()
    yield from tables[1:]


def _settings(entry: NodeEntry) -> Iterator[Block]:
    """Those that were changed in a table, and the rest in a line."""
    spec, changed, usual = entry.spec, [], []
    values = spec.complete(entry.settings)
    for name, value in values.items():
        field = spec.settings[name]
        if not all(values.get(other) in wanted for other, wanted in field.get("shown_when", {}).items()):
            continue
        if name in spec.path_settings:
            changed.append((name, Path(value).name))
        elif value == field.get("default"):
            usual += [f"{name} = {_written(value)}"] if value not in ("", [], {}) else []
        elif isinstance(value, dict):
            changed += [(f"{name}.{key}", _written(inner)) for key, inner in value.items()]
        else:
            changed.append((name, _written(value)))
    if changed:
        yield _table("", pd.DataFrame(changed, columns=["setting", "value"]))
    if usual:
        yield Text(f"Default settings: {', '.join(usual)}.", "aside")


def _written(value: Any) -> str:
    return value if isinstance(value, str) else inline_toml(value)


def _titled(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def _table(title: str, frame: pd.DataFrame) -> Table:
    shown = frame.iloc[:MOST_ROWS, :MOST_COLUMNS]
    rows = [list(map(_cell, row)) for row in shown.itertuples(index=False)]
    numeric = [dtype.kind in "fiu" for dtype in shown.dtypes]
    return Table(title, [shortened(str(name), 100) for name in shown], rows, numeric, *frame.shape)


def _cell(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float):
        # Written out in full, since a whole number may be a year or an id.
        return f"{value + 0.0:.0f}" if value.is_integer() and abs(value) < 1e15 else readable(value).replace(",", "")
    return shortened(str(value).removesuffix(" 00:00:00" if isinstance(value, datetime) else ""), _LONGEST_CELL)
