"""How well the default models predict, beside the usual libraries on the same splits of real tables.

One model, or some tables, can be run alone: python -m benchmarks.suites.quality tree --table hmeq
"""

import json
import runpy
import statistics
import tempfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click

from benchmarks.harness import SHARED, Bench, Result
from flowminer.engine.workflow import Workflow

TABLES = SHARED / "data/tables"
MODELS = ("tree", "neural_net", "boosting")
FIGURES = {"binary": "ROC index", "multiclass": "accuracy", "interval": "RMSE"}
RMSE_SHARE_PER_POINT = 3
"""Being 3% lower in RMSE counts as being 0.01 higher in ROC index or accuracy."""


def measure(bench: Bench) -> Iterator[Result]:
    for model in MODELS:
        yield from compare(model, bench.folder, *((["german", "student-mat"], 1) if bench.quick else ()))


def compare(
    model: str,
    folder: Path,
    tables: Sequence[str] = (),
    most_splits: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Iterator[Result]:
    """A line for each table, then the mean and the worst lead. A model with no peer is set beside boosting's."""
    splits = runpy.run_path(str(SHARED / "peers/quality.py"))["splits"]
    peers = json.loads((TABLES / "peer_figures.json").read_text())
    leads = []
    for spec in json.loads((TABLES / "index.json").read_text()):
        name = spec["file"]
        if name not in peers or (tables and not any(part in name for part in tables)):
            continue
        ours = statistics.mean(
            _test_figure(model, settings or {}, table, spec, folder)
            for table in islice(splits(TABLES, spec), most_splits)
        )
        peer = peers[name].get(model, peers[name]["boosting"])
        leads.append((1 - ours / peer) / RMSE_SHARE_PER_POINT if spec["task"] == "interval" else ours - peer)
        figure = FIGURES[spec["task"]]
        yield Result(f"{model} on {name}, {figure}", ours, peer, unit="", note=f"lead {leads[-1]:+.4f}")
    if not leads:
        raise click.ClickException(f"No table has such a name. Choose from {', '.join(peers)}.")
    yield Result(f"{model}, mean lead", statistics.mean(leads), unit="", target="above 0")
    yield Result(f"{model}, worst lead", min(leads), unit="", target="at least -0.015")


def _test_figure(model: str, settings: Mapping[str, Any], table: Any, spec: Mapping[str, Any], folder: Path) -> float:
    path = folder / "quality-split.csv"
    table.to_csv(path, index=False)
    target = {"role": "target", "level": {"multiclass": "nominal"}.get(spec["task"], spec["task"])}
    target |= {"event": spec["event"]} if spec["event"] else {}
    flow = Workflow().add("data", "data_source", path=path, variables={spec["target"]: target})
    flow.add("split", "partition", "data", column="part").add("model", model, "split", **settings)
    line = flow.run(cache=False)["model"].tables["fit_statistics"].set_index("partition").loc["test"]
    if spec["task"] == "multiclass":
        return 1 - line["misclassification"]
    return line["roc_index" if spec["task"] == "binary" else "rmse"]


@click.command()
@click.argument("model")
@click.option("--table", "tables", multiple=True, help="Only the tables whose name contains this.")
@click.option("--splits", type=int, help="At most this many splits of a table. The peers' figures are for all ten.")
@click.option("--set", "settings", multiple=True, metavar="SETTING=VALUE", help="A setting of the model, in TOML.")
def main(model: str, tables: tuple[str, ...], splits: int | None, settings: tuple[str, ...]) -> None:
    """Set one model node beside its peer."""
    with tempfile.TemporaryDirectory() as folder:
        for result in compare(model, Path(folder), tables, splits, tomllib.loads("\n".join(settings))):
            click.echo(result.as_row())


if __name__ == "__main__":
    main()
