"""The models that wrap a library: their time by default, and beside a direct call on the same settings.

Each figure is for fitting 70% of the rows and scoring them all, from a table already in memory.
"""

import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn import calibration, cluster, compose, impute, metrics, neighbors, pipeline, preprocessing, svm

from benchmarks.harness import Bench, Result
from flowminer.engine.workflow import Workflow

ROWS = 100_000
EXACT_SVM_ROWS = 10_000
MODELS = ("nearest_neighbors", "nearest_prototype", "svm", "boosting", "forest")
_TREES = {"verbosity": -1, "force_col_wise": True, "deterministic": True}

Direct = Callable[[pd.DataFrame, np.ndarray, np.ndarray], object]
"""Takes the inputs, the target and a mask of the training rows."""


def measure(bench: Bench) -> Iterator[Result]:
    path = bench.table(ROWS)
    for model in MODELS:
        seconds = statistics.median_low(_seconds(_flow(path, model)) for _ in range(bench.repeats))
        yield Result(f"{model}, {bench.rows(ROWS):,} rows, defaults", seconds, target="under 10 s")
    for method in ("average", "stack"):
        flow = _flow(path, "ensemble", "tree", "regression", method=method)
        seconds = statistics.median_low(_seconds(flow) for _ in range(bench.repeats))
        yield Result(f"ensemble of a tree and a regression, {method}", seconds, target="under 10 s")

    pairs: list[tuple[str, int, dict[str, Any], Direct]] = [
        ("nearest_neighbors", ROWS, {"neighbors": 15}, _neighbors),
        ("nearest_prototype", ROWS, {"prototypes": 16}, _prototypes),
        ("svm", EXACT_SVM_ROWS, {"gamma": 0.04}, _svm),
        ("boosting", ROWS, {"rounds": 300, "stop_early": False}, _boosting),
        ("forest", ROWS, {"stop_early": False}, _forest),
    ]
    for model, rows, settings, direct in pairs:
        flow = _flow(bench.table(rows), model, **settings)
        x = flow.run("split", cache=False)["split"].data
        y, train = (x.pop("y") == "bad").to_numpy(), (x.pop("_PARTITION_") == "train").to_numpy()
        ours = statistics.median_low(_seconds(flow) for _ in range(bench.repeats))
        (peer,) = bench.calls(lambda direct=direct, x=x, y=y, train=train: direct(x, y, train))
        work = f"{model}, {len(x):,} rows, beside its library"
        yield Result(work, ours, peer, target="at most 1.2 times the peer", note=str(settings))


def _flow(path: Path, model: str, *members: str, **settings: Any) -> Workflow:
    flow = Workflow().add("data", "data_source", path=path, variables={"y": {"role": "target", "event": "bad"}})
    flow.add("split", "partition", "data")
    for member in members:
        flow.add(member, member, "split")
    return flow.add("model", model, *members or ["split"], **settings)


def _seconds(flow: Workflow) -> float:
    outcome = flow.run(cache=False)
    if outcome.errors:
        raise RuntimeError(outcome.errors[0])
    return outcome["model"].seconds


def _scaled(x: pd.DataFrame, train: np.ndarray) -> np.ndarray:
    numbers = pipeline.make_pipeline(impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    coder = compose.make_column_transformer(
        (numbers, list(x.select_dtypes("number"))), remainder=preprocessing.OneHotEncoder(sparse_output=False)
    )
    return coder.fit(x[train]).transform(x)


def _neighbors(x: pd.DataFrame, y: np.ndarray, train: np.ndarray) -> object:
    matrix, kept = _scaled(x, train), np.flatnonzero(train)[:10_000]
    return neighbors.KNeighborsClassifier(15).fit(matrix[kept], y[kept]).predict_proba(matrix)


def _prototypes(x: pd.DataFrame, y: np.ndarray, train: np.ndarray) -> object:
    matrix, kept = _scaled(x, train), np.flatnonzero(train)[:50_000]
    kmeans = cluster.KMeans(16, n_init=1, max_iter=30, random_state=1)
    centers = [kmeans.fit(matrix[kept[y[kept] == event]]).cluster_centers_ for event in (True, False)]
    return metrics.pairwise_distances_argmin(matrix, np.vstack(centers))


def _svm(x: pd.DataFrame, y: np.ndarray, train: np.ndarray) -> object:
    matrix, model = _scaled(x, train), calibration.CalibratedClassifierCV(svm.SVC(gamma=0.04), cv=3, ensemble=False)
    return model.fit(matrix[train], y[train]).predict_proba(matrix)


def _boosting(x: pd.DataFrame, y: np.ndarray, train: np.ndarray) -> object:
    options = {"objective": "binary", "min_data_in_leaf": 10, "feature_fraction_bynode": 0.5, "lambda_l2": 1}
    return lightgbm.train(_TREES | options, lightgbm.Dataset(x[train], y[train]), 300).predict(x)


def _forest(x: pd.DataFrame, y: np.ndarray, train: np.ndarray) -> object:
    options = {"boosting": "rf", "objective": "l2", "num_leaves": 400, "min_data_in_leaf": 3}
    sampling = {"bagging_freq": 1, "bagging_fraction": 0.632, "feature_fraction_bynode": 1 / 3}
    return lightgbm.train(_TREES | options | sampling, lightgbm.Dataset(x[train], y[train]), 100).predict(x)
