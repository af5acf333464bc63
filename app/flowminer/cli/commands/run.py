import sys
from pathlib import Path

import click

from flowminer.cli.overrides import apply_overrides
from flowminer.cli.progress import run_progress
from flowminer.engine.workflow_file import read_workflow
from flowminer.export.style import CHART_FORMATS


def _chart_formats(context: click.Context, parameter: click.Parameter, text: str) -> list[str]:
    formats = list(dict.fromkeys(part.strip().lower() for part in text.split(",")))
    if formats != ["none"] and not set(formats) <= set(CHART_FORMATS):
        raise click.BadParameter(f"'{text}' is not offered. Choose among {','.join(CHART_FORMATS)}, or none.")
    return [] if formats == ["none"] else formats


@click.command("run")
@click.argument("flow")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Where the results go.")
@click.option("--set", "overrides", multiple=True, metavar="NODE.SETTING=VALUE", help="Change a setting for this run.")
@click.option("--charts", default="png", callback=_chart_formats, help="Any of png,svg,pdf, or none. [default: png]")
@click.option("--no-cache", is_flag=True, help="Run every node, and keep nothing for next time.")
@click.option("--report", is_flag=True, help="Also write report.html and report.pdf.")
@click.option("--cluster", "address", metavar="ADDRESS", help="Run folds and tuning trials on this Dask cluster.")
def command(
    flow: str,
    out: Path,
    overrides: tuple[str, ...],
    charts: list[str],
    no_cache: bool,
    report: bool,
    address: str | None,
) -> None:
    """Run a workflow with no display, and write its tables and charts."""
    from flowminer.engine.cache import Cache
    from flowminer.engine.cluster import task_map_at
    from flowminer.engine.runner import Runner
    from flowminer.export.run_folder import write_run

    workflow = read_workflow(flow)
    apply_overrides(workflow, overrides)
    workflow.check_runnable()
    out.mkdir(parents=True, exist_ok=True)
    with task_map_at(address) as task_map, run_progress() as progress:
        run = Runner(workflow, Cache() if no_cache else Cache.on_disk(), progress, task_map).run()
    for error in run.errors:
        click.echo(error, err=True)
    for file in write_run(run, out, charts, report):
        click.echo(f"A result of the last run had been edited, so it was kept as {file}.", err=True)
    sys.exit(1 if run.errors else 0)
