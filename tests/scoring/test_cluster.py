"""A real Dask scheduler and two worker processes, all on loopback."""

import json
import os
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

import flowminer
from flowminer.core.errors import DataError
from flowminer.engine import cluster as cluster_module
from flowminer.engine.batch_scoring import score_files
from flowminer.engine.cluster import stream_map_at
from tests.support import flowminer_command, mixed_table

distributed = pytest.importorskip("distributed")
ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Dask:
    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], []
        self._start("scheduler", "--port", "0")
        self.add_worker()
        self.add_worker()

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--scheduler-file", "scheduler.json"]
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        self.processes.append(
            subprocess.Popen(
                [*command, *ON_LOOPBACK, *options], cwd=self.folder, env=environment, stderr=subprocess.DEVNULL
            )
        )

    def add_worker(self):
        self._start("worker", "--no-nanny", "--nthreads", "1")
        self.workers.append(self.processes[-1])

    def ready(self, workers=2):
        """The scheduler's address, once it has this many workers."""
        if len(self.workers) < workers:
            self.add_worker()
        file, deadline = self.folder / "scheduler.json", time.monotonic() + 60
        while not (file.exists() and file.read_text().rstrip().endswith("\n}")) and time.monotonic() < deadline:
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=60)
        return address

    def tasks_run_by(self, action):
        with distributed.Client(self.ready(), set_as_default=False) as client:
            count = lambda: client.run(lambda dask_worker: dask_worker.state.executed_count)  # noqa: E731
            before = count()
            action()
            return [done - before[worker] for worker, done in count().items()]

    def kill_worker(self):
        worker = self.workers.pop(0)
        worker.kill()
        worker.wait()


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    cluster = Dask(tmp_path_factory.mktemp("dask"))
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Twelve Parquet files of three row groups each, with a running row number."""
    folder = tmp_path_factory.mktemp("parts")
    table = mixed_table(3600, seed=3).assign(number=range(3600))
    for index in range(12):
        table[300 * index :][:300].to_parquet(folder / f"part{index:02}.parquet", index=False, row_group_size=100)
    return folder


def test_folds_and_tuning_trials_run_on_the_workers_and_equal_the_local_ones(dask, fitted, tmp_path):
    flow = flowminer.load(fitted / "flow.toml").add("folds", "cross_validation", "model", folds=4)
    flow.add("tuned", "tuning", "model").save(tmp_path / "flow.toml")
    command = ("run", tmp_path / "flow.toml", "--no-cache", "--charts", "none", "--out")
    assert flowminer_command(*command, tmp_path / "here").status == 0
    tasks = dask.tasks_run_by(lambda: flowminer_command(*command, tmp_path / "there", "--cluster", dask.ready()))
    assert sum(tasks) > 8
    tables = [path.relative_to(tmp_path / "here") for path in (tmp_path / "here").glob("*/*.csv")]
    assert {"folds", "tuned"} <= {table.parent.name for table in tables}
    for table in tables:
        here, there = (
            pd.read_csv(tmp_path / side / table).filter(regex="^(?!.*seconds)") for side in ("here", "there")
        )
        pd.testing.assert_frame_equal(here, there, check_exact=True)


def test_an_error_on_a_worker_arrives_as_its_sentence(dask, fitted, tmp_path):
    mixed_table(5).drop(columns="age").to_csv(tmp_path / "new.csv", index=False)
    arguments = (fitted / "model.json", tmp_path / "new.csv", "--out", f"{tmp_path}/out/")
    call = flowminer_command("score", *arguments, "--cluster", dask.ready())
    assert (call.status, "new.csv: The rows to score lack 'age'" in call.err) == (1, True)
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("out", ["all.parquet", "each/"])
def test_killing_a_worker_loses_and_repeats_no_row(out, dask, fitted, parts, tmp_path):
    model, address = flowminer.load_model(fitted / "model.json"), dask.ready()
    shares = []

    def kill_after_the_first_result(share, rows):
        if not shares:
            dask.kill_worker()
        shares.append(share)

    local = score_files(model, [parts], f"{tmp_path}/here/{out}")
    with stream_map_at(address) as stream_map:
        remote = score_files(
            model, [parts], f"{tmp_path}/there/{out}", stream_map=stream_map, progress=kill_after_the_first_result
        )
    here, there = (pd.read_parquet(tmp_path / side / out) for side in ("here", "there"))
    assert len(shares) >= 12
    assert there["number"].tolist() == list(range(3600))
    pd.testing.assert_frame_equal(here, there, check_exact=True)
    for name, table in local.tables.items():
        pd.testing.assert_frame_equal(table, remote.tables[name], check_exact=True)
    assert not list((tmp_path / "there").rglob(".*"))


def test_a_cluster_with_no_workers_or_no_scheduler_gets_a_sentence(dask, monkeypatch):
    address = dask.ready(workers=1)
    for process in dask.processes:
        if process.poll() is None:
            listening = [c.laddr.ip for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"]
            assert set(listening) == {"127.0.0.1"}
    monkeypatch.setattr(cluster_module, "WORKER_SECONDS", 0.2)
    while dask.workers:
        dask.kill_worker()
    with pytest.raises(DataError, match="no workers"), stream_map_at(address) as stream_map:
        list(stream_map(abs, [1]))
    dask.processes[0].kill()
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with pytest.raises(DataError, match="No Dask scheduler answers"), stream_map_at(address):
        pass


def test_without_the_flag_nothing_touches_a_socket(fitted, parts, tmp_path):
    flow = flowminer.load(fitted / "flow.toml").add("folds", "cross_validation", "model", folds=2)
    flow.save(tmp_path / "flow.toml")
    script = """
import contextlib, sys
events = []
sys.addaudithook(lambda event, _: event in ("socket.bind", "socket.connect") and events.append(event))
from flowminer.cli import main
for arguments in (["run", "flow.toml", "--out", "out", "--charts", "none"], ["score", *sys.argv[1:], "--out", "s.csv"]):
    with contextlib.suppress(SystemExit):
        main(arguments)
assert not events and "distributed" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, fitted / "model.json", parts], cwd=tmp_path, check=True)
    assert (tmp_path / "out/folds/folds.csv").exists()
    assert (tmp_path / "s.csv").exists()
