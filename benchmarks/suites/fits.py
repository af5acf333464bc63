"""Single fits on data already in memory, beside the library that does the same job."""

from collections.abc import Callable, Iterator
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import statsmodels.api as sm
from threadpoolctl import threadpool_limits

from benchmarks.harness import Bench, Result
from flowminer.core.dataset import Dataset
from flowminer.core.node import Context
from flowminer.core.problem import Problem
from flowminer.engine.catalog import node_spec
from flowminer.engine.workflow import Workflow


def measure(bench: Bench) -> Iterator[Result]:
    raw, filled = _prepared(bench.table(700_000, seed=2))
    table, y = raw.frame([variable.name for variable in raw.inputs()]), np.asarray(raw["y"] == "bad")
    options = {"objective": "binary", "max_depth": 6, "num_leaves": 64, "min_data_in_leaf": 5, "verbose": -1}
    times = bench.calls(_fit("tree", raw, max_depth=6), lambda: lightgbm.train(options, lightgbm.Dataset(table, y), 1))
    yield Result("tree of depth 6, 700,000 rows, beside LightGBM's", *times, target="2 times", note="ours also prunes")

    design = _design(filled)
    times = bench.calls(_fit("regression", filled), lambda: sm.Logit(y, design).fit(disp=0).bse)
    yield Result("logistic with standard errors, 700,000 rows, beside statsmodels", *times, target="8 times")

    _, wide = _prepared(bench.table(100_000, seed=3, numeric=100, nominal=0))
    (ours,) = bench.calls(_fit("regression", wide, selection="stepwise"))
    (first_step,) = Bench(bench.folder, 1, bench.quick).calls(lambda: _first_forward_step(wide))
    steps = _fit("regression", wide, selection="stepwise")().size - 1
    note = f"the peer's first and cheapest step, times our {steps} steps"
    yield Result(
        "stepwise logistic, 100,000 rows, 100 candidates", ours, first_step * steps, target="20 times", note=note
    )


def _prepared(path: Path) -> tuple[Dataset, Dataset]:
    flow = Workflow().add("data", "data_source", path=path, variables={"y": {"role": "target", "event": "bad"}})
    run = flow.add("filled", "impute", "data").run(cache=False)
    return run["data"].dataset, run["filled"].dataset


def _fit(node_type: str, data: Dataset, **settings: object) -> Callable:
    def fit() -> object:
        context = Context(None)
        with threadpool_limits(1, "blas"):
            node_spec(node_type).create("model", settings).fit(Problem.of("model", data), context)
        return context.results

    return fit


def _design(data: Dataset) -> np.ndarray:
    inputs = data.frame([variable.name for variable in data.inputs()])
    return sm.add_constant(pd.get_dummies(inputs, drop_first=True, dtype=float)).to_numpy()


def _first_forward_step(data: Dataset) -> float:
    design, y = _design(data), np.asarray(data["y"] == "bad")
    return max(sm.Logit(y, design[:, [0, column]]).fit(disp=0).llf for column in range(1, design.shape[1]))
