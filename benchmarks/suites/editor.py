"""The editor, in a real window on an X server of its own. Needs Xvfb."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import SHARED, Bench, Result
from flowminer.engine.workflow import Workflow
from flowminer.engine.workflow_file import read_workflow

_ORANGE = "Orange's figure is quoted, not measured here"


def measure(bench: Bench) -> Iterator[Result]:
    with _display() as display:

        def probe(*arguments: object) -> dict[str, float]:
            runs = [_probe(bench, display, *arguments) for _ in range(bench.repeats)]
            return {name: statistics.median(run[name] for run in runs) for name in runs[0]}

        _probe(bench, display, "launch")  # The very first launch also lists the nodes.
        for title, flow in (("the start screen", ()), ("ifj", ("ifj",))):
            launched = probe("launch", *flow)
            yield Result(f"launch to {title}", launched["launch"], 2.55, target="0.85 s", note=_ORANGE)
            memory = f"memory at {title}, with any worker"
            yield Result(memory, launched["mebibytes"], 353, "MiB", "176 MiB", f"summed resident sets; {_ORANGE}")
        yield Result(
            "open ifj, Run, both charts drawn", probe("ifj")["seconds"], target="2 s", note="no cached results"
        )
        large, rows = _standard_flow(bench), f"{bench.rows(1_000_000):,} rows"
        yield Result(f"longest stall, {rows}", probe("stall", large)["milliseconds"], unit="ms", target="100 ms")
        yield Result(f"slowest Stop, {rows}", probe("stop", large)["seconds"], target="1 s", note="each node in turn")
        rates = probe("drag", _many_nodes(bench))
        for name, work in (("one", "drag one of"), ("all", "drag all"), ("pan", "pan")):
            yield Result(f"{work} 300 nodes", rates[name], unit="frames/s", target="60 frames/s", note="all in view")


def _probe(bench: Bench, display: str, *arguments: object) -> dict[str, float]:
    home = bench.folder / "editor-home"
    for folder in (home, bench.folder / "cache" / "results"):
        shutil.rmtree(folder, ignore_errors=True)
    variables = (f"DISPLAY={display}", "QT_QPA_PLATFORM=xcb", f"XDG_CONFIG_HOME={home}", f"XDG_STATE_HOME={home}")
    started = time.time()
    usage = bench.process("env", *variables, sys.executable, "-m", "benchmarks.editor_probe", *arguments)
    figures = json.loads(usage.output)
    return figures | {"launch": figures.get("usable_at", started) - started}


@contextmanager
def _display() -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def _standard_flow(bench: Bench) -> Path:
    path = bench.folder / "editor-standard.toml"
    read_workflow(SHARED / "flows/standard.toml").set("data", path=bench.table(1_000_000)).save(path)
    return path


def _many_nodes(bench: Bench) -> Path:
    """One source, and 299 nodes in 23 chains."""
    workflow, path = Workflow().add("data", "data_source", path=bench.table(500)), bench.folder / "editor-300.toml"
    for chain in range(23):
        for place in range(13):
            workflow.add(f"step_{chain}_{place}", "metadata", f"step_{chain}_{place - 1}" if place else "data")
    workflow.save(path)
    return path
