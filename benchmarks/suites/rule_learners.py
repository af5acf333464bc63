"""The rule learners, naive Bayes and the forecast: their time on a large table, and their lead over 1R."""

import json
import runpy
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from benchmarks.harness import SHARED, Bench, Result
from flowminer.engine.workflow import Workflow

ROWS = 100_000
CLASSIFIERS = ("one_rule", "covering_rules", "naive_bayes", "genetic_rules", "fuzzy_rules")
TABLES = SHARED / "data/tables"


def measure(bench: Bench) -> Iterator[Result]:
    variables = {"y": {"role": "target", "event": "bad"}}
    for model in CLASSIFIERS:
        flow = Workflow().add("data", "data_source", path=bench.table(ROWS), variables=variables)
        yield _timed(bench, flow.add("model", model, "data"), f"{model}, {bench.rows(ROWS):,} rows by 28 inputs")
    yield _timed(bench, _forecast_flow(bench), f"forecast, {bench.rows(ROWS):,} days")
    yield from _leads_over_one_rule(bench)


def _timed(bench: Bench, flow: Workflow, work: str) -> Result:
    def fit_and_score() -> None:
        if errors := flow.run(cache=False).errors:
            raise RuntimeError(errors)

    return Result(f"{work}: read, fit and score", *bench.calls(fit_and_score), target="under 10 s")


def _forecast_flow(bench: Bench) -> Workflow:
    """A synthetic daily series with a weekly season."""
    days, random = bench.rows(ROWS), np.random.default_rng(0)
    values = 1000 + random.normal(size=days).cumsum() + np.resize([5, 6, 6, 7, 9, -14, -19], days)
    path = bench.folder / "series.csv"
    dates = pd.date_range("1750-01-01", periods=days)
    pd.DataFrame({"day": dates, "y": values + random.normal(0, 2, days)}).to_csv(path, index=False)
    flow = Workflow().add(
        "data", "data_source", path=path, variables={"day": {"role": "time"}, "y": {"role": "target"}}
    )
    return flow.add("model", "forecast", "data")


def _leads_over_one_rule(bench: Bench) -> Iterator[Result]:
    """Held-out figures on the real tables that have a class target. The peer is our own 1R."""
    splits = runpy.run_path(str(SHARED / "peers/quality.py"))["splits"]
    specs = [s for s in json.loads((TABLES / "index.json").read_text()) if s["task"] in ("binary", "multiclass")]
    path = bench.folder / "rules-split.csv"
    for spec in specs[: 1 if bench.quick else None]:
        lines = []
        for table in islice(splits(TABLES, spec), 1 if bench.quick else None):
            table.to_csv(path, index=False)
            target = {"role": "target", "level": "nominal", "event": spec["event"]}
            flow = Workflow().add("data", "data_source", path=path, variables={spec["target"]: target})
            flow.add("split", "partition", "data", column="part")
            for model in CLASSIFIERS:
                flow.add(model, model, "split")
            outcome = flow.run(cache=False)
            lines += [outcome[model].tables["fit_statistics"].query("partition == 'test'") for model in CLASSIFIERS]
        means = pd.concat(lines).groupby("model").mean(numeric_only=True)
        figures = {"accuracy": 1 - means["misclassification"], "ROC index": means.get("roc_index")}
        for name, by_model in figures.items():
            for model in CLASSIFIERS[1:] if by_model is not None else ():
                goal = "above 1R on most tables" if model in ("genetic_rules", "fuzzy_rules") else ""
                yield Result(f"{model} on {spec['file']}, {name}", by_model[model], by_model["one_rule"], "", goal)
