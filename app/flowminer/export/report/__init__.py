"""A run as a document for people: one self-contained HTML file, or a PDF."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from flowminer.core.errors import WorkflowError
from flowminer.core.files import atomic_path

if TYPE_CHECKING:
    from flowminer.engine.run import Run
    from flowminer.engine.worker import Session
    from flowminer.engine.workflow import Workflow


def write_report(run: Run, *paths: str | PathLike[str]) -> None:
    """Write the report to each path, as HTML or PDF by its suffix. The charts are drawn once for all."""
    from flowminer.export.report.content import compose

    files = [_checked(path) for path in paths]
    document = compose(run)
    for file in files:
        if file.suffix.lower() == ".pdf":
            from flowminer.export.report.pdf import render
        else:
            from flowminer.export.report.html import render
        with atomic_path(file) as scratch:
            scratch.write_bytes(render(document))


def report_service(session: Session, workflow: Workflow, path: str | PathLike[str]) -> None:
    """Run whatever is stale, then write the report."""
    file = _checked(path)
    write_report(session.runner(workflow).run(), file)


def _checked(path: str | PathLike[str]) -> Path:
    file = Path(path)
    if file.suffix.lower() not in (".html", ".htm", ".pdf"):
        raise WorkflowError(f"A report cannot be written as '{file.name}'. End the name in .html or .pdf.")
    return file
