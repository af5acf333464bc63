import shlex
from pathlib import Path

import click

from flowminer.cli.overrides import apply_overrides
from flowminer.core.errors import WorkflowError, counted, suggestion
from flowminer.core.variables import Kind, Level
from flowminer.engine.starter import SOURCE, source_workflow, starter_workflow
from flowminer.engine.workflow_file import check_replaceable


@click.command("new")
@click.argument("data", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--target", required=True, help="The column to predict.")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The workflow to write.")
@click.option("--level", type=click.Choice([level.value for level in Level]), help="How to treat the target's values.")
@click.option("--event", help="The class of interest. [default: the one that says yes, or else the rarer]")
@click.option("--set", "overrides", multiple=True, metavar="SETTING=VALUE", help="A setting of the data source.")
@click.option("--force", is_flag=True, help="Replace a file that is already there.")
def command(
    data: Path, target: str, out: Path, level: str | None, event: str | None, overrides: tuple[str, ...], force: bool
) -> None:
    """Write a complete workflow for a table: explore it, fit several models and compare them."""
    from flowminer.core.roles import count_distinct

    if out.resolve() == data.resolve():
        raise WorkflowError(f"--out names the data file itself. Choose another name, such as {data.stem}.toml.")
    source = source_workflow(data)
    apply_overrides(source, overrides, SOURCE)
    table = source.run(cache=False)[SOURCE].dataset
    if target not in table.variables:
        raise WorkflowError(f"{data.name} has no column '{target}'. {suggestion(target, table.variables)}")
    workflow = starter_workflow(source, table, target, Level(level) if level else None, event)
    if not force:
        check_replaceable(workflow, out)
    workflow.save(out)
    chosen = workflow.nodes[SOURCE].settings["variables"][target]
    interest = f", with the event '{chosen['event']}'" if "event" in chosen else ""
    click.echo(f"Wrote {out}: {counted(len(table), 'row')}; the target '{target}' is {chosen['level']}{interest}.")
    if not level and table.variable(target).kind == Kind.NUMBER and 2 < count_distinct(table[target], 31) <= 30:
        meaning, other = ("classes", "nominal") if chosen["level"] == Level.INTERVAL else ("amounts", "interval")
        click.echo(f"If its numbers stand for {meaning}, add --level {other}.")
    click.echo(f"Open it with: flowminer {shlex.quote(str(out))}")
