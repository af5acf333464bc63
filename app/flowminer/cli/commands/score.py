from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from flowminer.core.reading.options import ReadOptions
    from flowminer.core.results import Results


@click.command("score")
@click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", required=True, help="The file to write, or a folder ending in / for one file per input.")
@click.option(
    "--set", "overrides", multiple=True, metavar="SETTING=VALUE", help="How to read DATA, such as sheet=2024."
)
@click.option("--summary", type=click.Path(file_okay=False, path_type=Path), help="A folder for drift and fit tables.")
@click.option("--cluster", "address", metavar="ADDRESS", help="Score on this Dask cluster.")
def command(
    model_file: Path,
    data: tuple[Path, ...],
    out: str,
    overrides: tuple[str, ...],
    summary: Path | None,
    address: str | None,
) -> None:
    """Add a model's predictions to every row of DATA: one or more files, or a folder of them."""
    from flowminer.core.model_file import read_model
    from flowminer.core.writing import write_csv
    from flowminer.engine.batch_scoring import score_files
    from flowminer.engine.cluster import stream_map_at

    model, options = read_model(model_file), _read_options(overrides)
    with stream_map_at(address) as stream_map, _tidy_exit(), _progress_bar() as progress:
        results = score_files(model, data, out, options=options, stream_map=stream_map, progress=progress)
    if summary:
        for name, table in results.tables.items():
            write_csv(table, summary / f"{name}.csv")
    _print_report(results, out)


def _read_options(overrides: tuple[str, ...]) -> ReadOptions | None:
    """Given as the settings of the node that reads files, which checks them and words any error."""
    if not overrides:
        return None
    from flowminer.cli.overrides import apply_overrides
    from flowminer.core.reading.options import ReadOptions
    from flowminer.engine.inspection import file_reader
    from flowminer.engine.workflow import Workflow

    reader = file_reader()
    workflow = Workflow().add(reader.type, reader.type, **{reader.path_settings[0]: "unused"})
    apply_overrides(workflow, overrides, reader.type)
    settings = workflow.create_node(reader.type).settings
    return ReadOptions(**{name: getattr(settings, name) for name in ReadOptions.model_fields})


@contextmanager
def _tidy_exit() -> Iterator[None]:
    """A scheduler's request to stop also removes the unfinished file, as Ctrl+C does."""
    earlier = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@contextmanager
def _progress_bar() -> Iterator[Callable[[float, int], None]]:
    if not sys.stdout.isatty():
        yield lambda share, rows: None
        return
    from rich.progress import Progress

    with Progress(transient=True) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda share, rows: bar.update(task, completed=share, description=f"{rows:,} rows")


def _print_report(results: Results, out: str) -> None:
    from flowminer.core.statistics import TITLES, readable

    click.echo(f"{results.headline}: {out}")
    if (statistics := results.tables.get("fit_statistics")) is not None:
        line = statistics.iloc[0].dropna()
        click.echo(f"Fit on the {line['rows']:,.0f} with a target:")
        for name, title in TITLES.items():
            if name in line:
                click.echo(f"  {title:<24}{readable(line[name])}")
    for message in results.messages:
        # A file's text must not move the cursor or recolor the terminal.
        text = "".join(letter if letter.isprintable() else " " for letter in message.text)
        click.echo(f"{message.level.capitalize()}: {text}")
    if "inputs" in results.tables and all(message.code != "drift" for message in results.messages):
        click.echo("No input has drifted from the training rows.")
