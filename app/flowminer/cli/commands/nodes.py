import itertools

import click

from flowminer.engine.catalog import catalog, node_spec
from flowminer.export.node_reference import describe_settings, reference_page


@click.command("nodes")
@click.argument("node_type", metavar="[TYPE]", required=False)
@click.option("--markdown", is_flag=True, help="Print the whole node reference.")
def command(node_type: str | None, markdown: bool) -> None:
    """List the node types, or one type's settings."""
    if markdown:
        click.echo(reference_page(), nl=False)
    elif node_type:
        spec = node_spec(node_type)
        click.echo(f"{spec.type}: {spec.help}")
        for line in describe_settings(spec):
            click.echo(f"\n  {line.name}: {line.values}; default {line.default}\n      {line.description}")
    else:
        for tab, specs in itertools.groupby(catalog().values(), lambda spec: spec.tab):
            click.echo(tab)
            for spec in specs:
                click.echo(f"  {spec.type:<22}{spec.help.partition(chr(10))[0]}")
