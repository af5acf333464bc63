"""Every node that runs on its defaults, on synthetic tables of shapes that nothing was tuned for."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Bench, Result
from flowminer.core.palette import Capability
from flowminer.engine.catalog import catalog
from flowminer.engine.run import Run
from flowminer.engine.workflow import Workflow
from flowminer.export.run_folder import write_run

_NEED_SETTINGS = {
    "data_source",
    "database",
    "forecast",
    "placeholder",
    "merge",
    "append",
    "aggregate",
    "score",
    "tuning",
}
_SLOWEST_SHOWN = 4


def _table(rows: int, numbers: int = 12, classes: int = 2) -> pd.DataFrame:
    """With 0 classes the target is interval."""
    rng = np.random.default_rng(7)
    x = rng.normal(size=(rows, numbers)).round(3)
    table = pd.DataFrame(x).add_prefix("x").assign(group=rng.choice(list("abcde"), rows))
    scores = x[:, :8] @ rng.normal(size=(8, max(classes, 1))) + rng.gumbel(size=(rows, max(classes, 1)))
    return table.assign(y=[f"c{best}" for best in scores.argmax(axis=1)] if classes else scores[:, 0].round(3))


def _many_levels(rows: int) -> pd.DataFrame:
    return _table(rows).assign(shop=[f"s{shop}" for shop in np.random.default_rng(8).integers(0, 10_000, rows)])


def _long_text(rows: int) -> pd.DataFrame:
    return _table(rows).assign(remark=[f"remark {row}, " + "and so on " * 200 for row in range(rows)])


def _half_missing(rows: int) -> pd.DataFrame:
    table = _table(rows)
    return table.drop(columns="y").mask(np.random.default_rng(8).random((rows, 13)) < 0.5).assign(y=table["y"])


SHAPES: dict[str, tuple[int, Callable[[int], pd.DataFrame]]] = {
    "200 rows": (200, _table),
    "2,000 columns, 5,000 rows": (5_000, lambda rows: _table(rows, numbers=2_000)),
    "10,000 levels, 50,000 rows": (50_000, _many_levels),
    "26 classes, 20,000 rows": (20_000, lambda rows: _table(rows, classes=26)),
    "interval target, 50,000 rows": (50_000, lambda rows: _table(rows, classes=0)),
    "long text, 20,000 rows": (20_000, _long_text),
    "half missing, 50,000 rows": (50_000, _half_missing),
}


def measure(bench: Bench, names: tuple[str, ...] = tuple(SHAPES)) -> Iterator[Result]:
    for name in names:
        rows, make = SHAPES[name]
        path = bench.folder / "shape.csv"
        make(bench.rows(rows)).to_csv(path, index=False)
        run = _every_node(path).run(cache=False)
        if faults := [error for error in run.errors if "unexpected" in error]:
            raise RuntimeError(faults)
        slowest = sorted(run.values(), key=lambda node: -node.seconds)[:_SLOWEST_SHOWN]
        note = ", ".join(f"{node.id} {node.seconds:.1f} s" for node in slowest)
        finished = sum(node.summary is not None for node in run.values())
        yield Result(f"{name}: {finished} nodes", sum(node.seconds for node in run.values()), note=f"slowest: {note}")
        (seconds,) = Bench(bench.folder, 1, bench.quick).calls(lambda run=run: _write(run))
        charts = sum(len(node.charts) for node in run.values() if node.summary)
        yield Result(f"{name}: writing all tables and {charts} charts", seconds)


def _every_node(path: Path) -> Workflow:
    flow = Workflow().add("data", "data_source", path=path, variables={"y": {"role": "target"}})
    flow.add("partition", "partition", "data").add(
        "save_data", "save_data", "partition", path=path.with_suffix(".parquet")
    )
    for name, spec in catalog().items():
        if name not in _NEED_SETTINGS and name not in flow.nodes:
            inputs = (
                ["tree", "regression"][: spec.max_inputs]
                if Capability.NEEDS_MODELS in spec.capabilities
                else ["partition"]
            )
            flow.add(name, name, *inputs)
    return flow


def _write(run: Run) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_run(run, Path(folder))
