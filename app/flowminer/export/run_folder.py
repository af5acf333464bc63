"""Writing a run's tables, texts and charts to a folder."""

import json
from collections.abc import Sequence
from pathlib import Path

from flowminer.core.files import atomic_path
from flowminer.core.writing import write_csv
from flowminer.engine.run import Run
from flowminer.export.style import Style


def write_run(run: Run, folder: Path, chart_formats: Sequence[str] = ("png",)) -> None:
    """`folder/NODE/NAME.csv`, `.txt` and a chart file for each format, and `folder/run.json`."""
    finished = {node_id: node.results for node_id, node in run.items() if node.summary}
    for node_id, results in finished.items():
        for name, table in results.tables.items():
            write_csv(table, folder / node_id / f"{name}.csv")
        for name, text in results.texts.items():
            _write_text(text, folder / node_id / f"{name}.txt")
    if chart_formats:
        from flowminer.export.charts import save_chart

        style = Style(run.workflow.models())
        for node_id, results in finished.items():
            for name, chart in results.charts.items():
                save_chart(chart, [folder / node_id / f"{name}.{suffix}" for suffix in chart_formats], style)
    nodes = {
        node_id: {
            "status": node.status.value,
            "seconds": round(node.seconds, 4),
            "messages": [message.text for message in node.messages],
        }
        for node_id, node in run.items()
    }
    _write_text(json.dumps({"nodes": nodes}, indent=2, ensure_ascii=False), folder / "run.json")


def _write_text(text: str, path: Path) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")
