import sys
from pathlib import Path

import click

from flowminer.engine.workflow_file import locate
from flowminer.gui.preflight import display_problem


@click.command("edit")
@click.argument("flow", required=False)
def command(flow: str | None) -> None:
    """Open the editor. FLOW is a workflow file, a bundled name such as ifj, or a data file to start from."""
    path: Path | None = locate(flow) if flow else None
    if problem := display_problem():
        click.echo(problem, err=True)
        sys.exit(1)

    from flowminer.gui.launch import launch

    sys.exit(launch(path))
