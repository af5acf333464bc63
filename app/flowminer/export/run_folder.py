"""Writing a run's tables, texts and charts to a folder."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from flowminer.core.errors import FlowMinerError
from flowminer.core.files import atomic_path
from flowminer.core.writing import write_csv
from flowminer.engine.run import Run
from flowminer.export.owned_files import RECORD, publish
from flowminer.export.report import write_report
from flowminer.export.style import Style


def write_run(run: Run, folder: Path, chart_formats: Sequence[str] = ("png",), report: bool = False) -> list[Path]:
    """Replace the last run's results in `folder`. Gives the new names of any that had been edited, and so were kept."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        staged = Path(scratch)
        _write_results(run, staged, chart_formats)
        try:
            if report:
                write_report(run, staged / "report.html", staged / "report.pdf")
        finally:  # The tables are worth having even if the report fails.
            kept = publish(staged, folder, _data_files(run))
    return kept


def _data_files(run: Run) -> set[Path]:
    files: set[Path] = set()
    for node_id in run:
        with suppress(FlowMinerError):
            node = run.workflow.create_node(node_id)
            files.update(path.resolve() for path in (*node.files_read(), *node.files_written()))
    return files


def _write_results(run: Run, folder: Path, chart_formats: Sequence[str]) -> None:
    """`folder/NODE/NAME.csv`, `.txt` and a chart file for each format, and `folder/run.json`."""
    finished = {node_id: node.results for node_id, node in run.items() if node.summary}
    for node_id, results in finished.items():
        for name, table in results.tables.items():
            write_csv(table, folder / node_id / f"{name}.csv")
        for name, text in results.texts.items():
            _write_text(text, folder / node_id / f"{name}.txt")
    if chart_formats:
        from flowminer.export.charts import save_charts

        charts = {node_id: results.charts for node_id, results in finished.items()}
        save_charts(charts, folder, chart_formats, Style(run.workflow.models()))
    nodes = {
        node_id: {
            "status": node.status.value,
            "seconds": round(node.seconds, 4),
            "messages": [message.text for message in node.messages],
        }
        for node_id, node in run.items()
    }
    _write_text(json.dumps({"nodes": nodes}, indent=2, ensure_ascii=False), folder / RECORD)


def _write_text(text: str, path: Path) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")
