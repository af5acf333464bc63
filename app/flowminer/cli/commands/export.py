from pathlib import Path

import click

from flowminer.cli.overrides import apply_overrides
from flowminer.cli.progress import run_progress
from flowminer.core.errors import WorkflowError
from flowminer.engine.workflow_file import locate, read_workflow
from flowminer.export.score_code import DEFAULT_DIALECT, DEFAULT_TABLE, DIALECT_NAMES, EXPORT_KINDS


@click.command("export")
@click.argument("flow")
@click.argument("node")
@click.option("--as", "kind", required=True, type=click.Choice(EXPORT_KINDS), help="A model file, or score code.")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The file to write.")
@click.option("--dialect", help=f"For SQL: {', '.join(DIALECT_NAMES)}. [default: {DEFAULT_DIALECT}]")
@click.option("--table", help=f"For SQL: the table or view to score, as in schema.table. [default: {DEFAULT_TABLE}]")
@click.option("--set", "overrides", multiple=True, metavar="NODE.SETTING=VALUE", help="Change a setting for this fit.")
@click.option("--no-cache", is_flag=True, help="Fit every node, and keep nothing for next time.")
def command(
    flow: str,
    node: str,
    kind: str,
    out: Path,
    dialect: str | None,
    table: str | None,
    overrides: tuple[str, ...],
    no_cache: bool,
) -> None:
    """Export the fitted path up to NODE; for an assessment, its champion's."""
    from flowminer.engine.cache import Cache
    from flowminer.engine.runner import Runner
    from flowminer.export.exporting import exported_text, fitted_model, warnings_for, write_export
    from flowminer.export.score_code.sql_dialects import dialect_named

    if kind != "sql" and (dialect or table):
        raise WorkflowError("--dialect and --table are for SQL only. Remove them, or use --as sql.")
    dialect_named(dialect or DEFAULT_DIALECT)  # Refuse a wrong one before a long fit.
    if out.resolve() == locate(flow).resolve():
        raise WorkflowError(f"{out.name} is the workflow, so it will not be overwritten. Choose another path.")
    workflow = read_workflow(flow)
    apply_overrides(workflow, overrides)
    for needed in workflow.order([node]):
        workflow.create_node(needed)
    with run_progress() as report:
        runner = Runner(workflow, Cache() if no_cache else Cache.on_disk(), report)
        model = fitted_model(runner, node)
    text = exported_text(model, kind, dialect, table)
    for warning in warnings_for(runner, node, model):
        click.echo(f"Warning: {warning}", err=True)
    write_export(runner, text, out)
    click.echo(f"Wrote {out}")
