import importlib
import pkgutil
import tempfile
from pathlib import Path

import click

from benchmarks import suites
from benchmarks.harness import SHARED, Bench

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SUITES))
@click.option("--repeats", default=3, show_default=True, help="Each figure is the median of this many runs.")
@click.option("--quick", is_flag=True, help="Small tables and one run, to check that the suites work.")
def main(names: tuple[str, ...], repeats: int, quick: bool) -> None:
    """Time FlowMiner and its peers in turn, and print the ratios as Markdown."""
    if not SHARED.is_dir():
        raise click.ClickException("The peers' scripts are expected in ../shared, beside the project.")
    folder = Path(tempfile.gettempdir()) / "flowminer-benchmarks"
    folder.mkdir(exist_ok=True)
    for name in names or SUITES:
        click.echo(
            f"\n### {name}\n\n| work | FlowMiner | peer | peer / ours | target | note |\n|---|---|---|---|---|---|"
        )
        suite = importlib.import_module(f"{suites.__name__}.{name}")
        for result in suite.measure(Bench(folder, 1 if quick else repeats, quick)):
            click.echo(result.as_row())


main()
