"""The standard flow at ten times the rows."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Result
from benchmarks.suites.standard_flow import command_for


def measure(bench: Bench) -> Iterator[Result]:
    small, large = bench.processes(*([*command_for(bench, bench.table(rows)), "--no-cache"] for rows in (10**6, 10**7)))
    for name, more, less, unit in (
        ("time", large.seconds, small.seconds, "s"),
        ("memory", large.megabytes, small.megabytes, "MiB"),
    ):
        yield Result(f"10,000,000 rows, {name}", more, None, unit, "11 times a million's", f"{more / less:.1f} times")
