"""What the suites share: tables, timers and the shape of a result."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).parents[2] / "shared"
FLOWMINER = (sys.executable, "-m", "flowminer")

# A child starts with its parent's peak memory, so a small process stands between this one and the one measured.
_METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("\\n", time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory."""
    output: str


@dataclass(frozen=True)
class Result:
    work: str
    ours: float
    peer: float | None = None
    unit: str = "s"
    target: str = ""
    note: str = ""

    def as_row(self) -> str:
        peer, ratio = (f"{self.peer:.4g} {self.unit}", f"{self.peer / self.ours:.2f}") if self.peer else ("", "")
        return f"| {self.work} | {self.ours:.4g} {self.unit} | {peer} | {ratio} | {self.target} | {self.note} |"


@dataclass(frozen=True)
class Bench:
    folder: Path
    """Scratch space, kept between runs so that tables are made once."""
    repeats: int
    quick: bool
    """Use a hundredth of the rows, to check that the suites work."""

    def rows(self, wanted: int) -> int:
        return max(wanted // 100, min(wanted, 500)) if self.quick else wanted

    def table(self, rows: int, seed: int = 0, numeric: int = 20, nominal: int = 8) -> Path:
        """A synthetic CSV with the target `y` and the event `bad`."""
        path = self.folder / f"table-{self.rows(rows)}-{seed}-{numeric}-{nominal}.csv"
        if not path.exists():
            partial = path.with_suffix(".partial")
            self.process(
                sys.executable, SHARED / "peers/make_table.py", self.rows(rows), partial, seed, numeric, nominal
            )
            partial.rename(path)
        return path

    def process(self, *command: object) -> Usage:
        """Run one whole process, with a cache of the benchmark's own."""
        environment = os.environ | {"FLOWMINER_CACHE": str(self.folder / "cache")}
        metered = [sys.executable, "-c", _METER, *map(str, command)]
        printed = subprocess.run(metered, stdout=subprocess.PIPE, env=environment, text=True, check=True).stdout
        output, _, figures = printed.rstrip().rpartition("\n")
        return Usage(*map(float, figures.split()), output)

    def processes(self, *commands: Sequence[object]) -> list[Usage]:
        """Each command's median run, taking them in turn."""
        rounds = [[self.process(*command) for command in commands] for _ in range(self.repeats)]
        return [statistics.median_low(usages) for usages in zip(*rounds, strict=True)]

    def calls(self, *functions: Callable[[], object]) -> list[float]:
        """Each function's median seconds in this process, taking them in turn."""
        rounds = [[_seconds(function) for function in functions] for _ in range(self.repeats)]
        return [statistics.median_low(seconds) for seconds in zip(*rounds, strict=True)]


def _seconds(function: Callable[[], object]) -> float:
    started = time.perf_counter()
    function()
    return time.perf_counter() - started
