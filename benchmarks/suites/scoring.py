"""`flowminer score` from CSV to Parquet as a whole process, beside a fitted scikit-learn pipeline doing the same."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import FLOWMINER, Bench, Result

ROWS, TRAINING_ROWS, COPIES = 1_000_000, 100_000, 10
MODELS = ("tree", "regression", "neural_net")

# Fitting runs in a process of its own too, since a child's peak memory starts from its parent's.
FIT = """
import sys, joblib, numpy as np, pandas as pd, flowminer
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

table, rows, folder = sys.argv[1:]
train = pd.read_csv(table, nrows=int(rows))
flow = flowminer.Workflow().add("data", "data_source", variables={"y": {"role": "target", "event": "bad"}})
flow.feed("data", train).add("split", "partition", "data")
for name, settings, peer in [
    ("tree", {"max_depth": 6}, DecisionTreeClassifier(max_depth=6, min_samples_leaf=5, random_state=1)),
    ("regression", {}, LogisticRegression()),
    ("neural_net", {"hidden": [32]}, MLPClassifier((32,), early_stopping=True, random_state=1)),
]:
    flow.add(name, name, "split", **settings).run(name, cache=False)[name].model.save(f"{folder}/{name}.json")
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include=np.number)),
        remainder=OneHotEncoder(drop="first", sparse_output=False, handle_unknown="ignore"),
    )
    joblib.dump(make_pipeline(prepare, peer).fit(train.drop(columns="y"), train["y"]), f"{folder}/{name}.joblib")
"""
PEER = """
import sys, joblib, pandas as pd

pipeline, table = joblib.load(sys.argv[1]), pd.read_csv(sys.argv[2])
probabilities = pipeline.predict_proba(table)
table[[f"P_y{name}" for name in pipeline.classes_]] = probabilities
table["I_y"] = pipeline.classes_[probabilities.argmax(axis=1)]
table.to_parquet(sys.argv[3])
"""


def measure(bench: Bench) -> Iterator[Result]:
    table, folder = bench.table(ROWS), bench.folder / "scoring"
    folder.mkdir(exist_ok=True)
    out, longer = folder / "scored.parquet", folder / "longer.csv"
    try:
        bench.process(sys.executable, "-c", FIT, table, bench.rows(TRAINING_ROWS), folder)
        _repeat_rows(table, longer)
        for name in MODELS:
            score = (*FLOWMINER, "score", folder / f"{name}.json")
            ours, peer = bench.processes(
                (*score, table, "--out", out), (sys.executable, "-c", PEER, folder / f"{name}.joblib", table, out)
            )
            work = f"{name}, {bench.rows(ROWS):,} rows"
            yield Result(work, ours.seconds, peer.seconds, target="3", note="ours also reports drift and fit")
            yield Result(f"{work}, peak memory", ours.megabytes, peer.megabytes, "MB")
            large = bench.process(*score, longer, "--out", out)
            note = f"{large.megabytes / ours.megabytes:.2f} times that of a tenth of the rows"
            work = f"{name}, {COPIES * bench.rows(ROWS):,} rows, peak memory"
            yield Result(work, large.megabytes, unit="MB", target="flat", note=note)
    finally:
        shutil.rmtree(folder)


def _repeat_rows(table: Path, longer: Path) -> None:
    with table.open("rb") as source, longer.open("wb") as copy:
        copy.write(header := source.readline())
        for _ in range(COPIES):
            source.seek(len(header))
            shutil.copyfileobj(source, copy)
