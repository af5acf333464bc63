"""Read, split, impute, fit three models and compare them: whole processes, beside scikit-learn's."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.harness import FLOWMINER, SHARED, Bench, Result
from flowminer.engine.cache import Cache
from flowminer.engine.runner import Runner
from flowminer.engine.workflow_file import read_workflow

STANDARD = SHARED / "flows/standard.toml"
PEER = (sys.executable, SHARED / "peers/sklearn_flow.py")
HMEQ_TARGET = 'data.variables={ BAD = { role = "target", event = "1" } }'


def measure(bench: Bench) -> Iterator[Result]:
    yield from _beside_peer(bench, "1,000,000 rows", bench.table(1_000_000), "8 times", "half")
    yield from _beside_peer(bench, "100,000 rows", bench.table(100_000, seed=1), "2.5 times")
    yield from _beside_peer(bench, "hmeq.csv", SHARED / "data/tables/hmeq.csv", "no slower")

    yield from _after_a_change(bench)


def _after_a_change(bench: Bench) -> Iterator[Result]:
    command, record = command_for(bench, bench.table(1_000_000)), bench.folder / "out/run.json"
    shutil.rmtree(bench.folder / "cache/results", ignore_errors=True)
    bench.process(*command)
    extra = []
    for repeat in range(bench.repeats):
        seconds = bench.process(*command, "--set", f"tree.min_leaf={10 + repeat}").seconds
        extra.append(seconds - json.loads(record.read_text())["nodes"]["tree"]["seconds"])
    work = "1,000,000 rows, a new tree setting: time beyond the tree's own"
    yield Result(f"{work}, whole process", median(extra), target="0.5 s")

    # As the editor's worker does it: already started, and with the last run still in memory.
    flow, cache = (
        read_workflow(STANDARD).set("data", path=bench.table(1_000_000)),
        Cache(bench.folder / "cache/results"),
    )
    Runner(flow, cache).run()
    runs = (Runner(flow.set("tree", min_leaf=20 + repeat), cache).run() for repeat in range(bench.repeats))
    others = [sum(node.seconds for node in run.values() if node.id != "tree") for run in runs]
    yield Result(f"{work}, in the editor", median(others), target="0.5 s")


def command_for(bench: Bench, table: Path) -> list[object]:
    target = ["--set", HMEQ_TARGET] if table.name == "hmeq.csv" else []
    return [
        *FLOWMINER,
        "run",
        STANDARD,
        "--out",
        bench.folder / "out",
        "--charts",
        "none",
        "--set",
        f"data.path={table}",
        *target,
    ]


def _beside_peer(bench: Bench, name: str, table: Path, speed: str, memory: str = "") -> Iterator[Result]:
    target = ("BAD", "1") if table.name == "hmeq.csv" else ("y", "bad")
    ours, peer = bench.processes([*command_for(bench, table), "--no-cache"], [*PEER, table, *target])
    statistics = pd.read_csv(bench.folder / "out/compare/fit_statistics.csv").query("partition == 'validate'")
    theirs = json.loads(peer.output)["roc_index"]
    leads = ", ".join(f"{line.model} {line.roc_index - theirs[line.model]:+.3f}" for line in statistics.itertuples())
    yield Result(f"{name}, time", ours.seconds, peer.seconds, target=speed, note=f"ROC index lead: {leads}")
    yield Result(f"{name}, memory", ours.megabytes, peer.megabytes, "MiB", memory)
