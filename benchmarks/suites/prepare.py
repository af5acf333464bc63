"""Each node that explores or prepares data, on 1,000,000 rows by 28 inputs."""

import statistics
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Bench, Result
from flowminer.engine.cache import Cache
from flowminer.engine.runner import Runner
from flowminer.engine.workflow import Workflow

ROWS = 1_000_000
JOBS: dict[str, tuple[str, dict[str, Any]]] = {
    "explore": ("explore", {}),
    "plot, histogram": ("plot", {"x": "x3"}),
    "plot, bar": ("plot", {"chart": "bar", "x": "c7", "y": "x1"}),
    "plot, box": ("plot", {"x": "c7", "y": "x1"}),
    "plot, scatter": ("plot", {"x": "x0", "y": "x1", "color": "x2"}),
    "plot, line": ("plot", {"chart": "line", "x": "x0", "y": "x1"}),
    "cluster": ("cluster", {}),
    "variable_selection": ("variable_selection", {"keep": 10}),
    "sample, stratified": ("sample", {}),
    "sample, balanced": ("sample", {"method": "balance"}),
    "filter": ("filter", {"condition": "x1 > -2", "outliers": "deviations", "rare_percent": 1}),
    "replace": ("replace", {"outliers": "percentiles", "rare_percent": 6, "recode": {"c1": {"lv0": "lv1"}}}),
    "binning, quantile": ("binning", {}),
    "binning, supervised": ("binning", {"method": "supervised", "bins": 8, "output": "weight_of_evidence"}),
    "principal_components": ("principal_components", {}),
    "encode": ("encode", {}),
    "aggregate, group": ("aggregate", {"by": ["c6", "c7"], "statistics": ["mean", "max"]}),
    "aggregate, duplicates": ("aggregate", {"method": "remove_duplicates"}),
    "aggregate, pivot": ("aggregate", {"method": "pivot", "by": ["x3"], "pivot_column": "c2", "columns": ["x1"]}),
    "merge": ("merge", {"keys": ["x3"]}),
    "append": ("append", {}),
}


def measure(bench: Bench) -> Iterator[Result]:
    """The node's own work, with its tables and chart descriptions, once the table is in memory."""
    source = Workflow().add("data", "data_source", path=bench.table(ROWS), variables={"y": {"role": "target"}})
    source.add("lookup", "aggregate", "data", by=["x3"], columns=["x1", "x2", "c1"]).add("copy", "metadata", "data")
    for work, (node_type, settings) in JOBS.items():
        second = {"merge": ["lookup"], "append": ["copy"]}.get(node_type, [])
        flow = source.copy().add("subject", node_type, "data", *second, **settings)
        seconds = []
        for _ in range(bench.repeats):
            run = Runner(flow, Cache()).run(["subject"])
            if run.errors:
                raise RuntimeError(run.errors[0])
            seconds.append(run["subject"].seconds)
        yield Result(work, statistics.median_low(seconds), target="under 2 s")
