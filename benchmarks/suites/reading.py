"""Reading and writing a million rows, against bare pandas, and the preview of a 1 GB file."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.harness import FLOWMINER, Bench, Result
from flowminer.core.reading.formats import open_file
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.table import Table, read_table
from flowminer.core.writing import write_table

_COPIES_IN_A_GIGABYTE = 6


def measure(bench: Bench) -> Iterator[Result]:
    path = bench.table(1_000_000)
    ours, peer = bench.calls(lambda: _read(path), lambda: pd.read_csv(path))
    yield Result("read a CSV, with roles", ours, peer, target="≥ 0.67", note="peer: pandas.read_csv")

    bare = (sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path)
    inspect, pandas = bench.processes((*FLOWMINER, "inspect", path), bare)
    yield Result("flowminer inspect, whole process", inspect.seconds, pandas.seconds)
    yield Result("flowminer inspect, peak memory", inspect.megabytes, pandas.megabytes, "MB")

    frame, saved = pd.DataFrame(_read(path).columns), bench.folder / "saved.csv"
    ours, peer = bench.calls(lambda: write_table(frame, saved), lambda: frame.to_csv(saved, index=False))
    yield Result("write a CSV", ours, peer, target="under 2 s", note="peer: DataFrame.to_csv")

    header, _, rows = path.read_bytes().partition(b"\n")
    with saved.open("wb") as file:
        file.writelines([header, b"\n", *[rows] * _COPIES_IN_A_GIGABYTE])
    (seconds,) = bench.calls(lambda: _read(saved, whole=False))
    yield Result("preview a CSV", seconds, target="under 1 s", note=f"{saved.stat().st_size / 1e9:.2f} GB")
    saved.unlink()


def _read(path: Path, *, whole: bool = True) -> Table:
    options = ReadOptions()
    return read_table(open_file(path, options), options, whole=whole)
