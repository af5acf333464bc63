import os
from pathlib import Path

import pandas as pd
import pytest

from flowminer.core.errors import DataError
from flowminer.engine.cache import Cache
from flowminer.engine.runner import Runner
from tests.support import mixed_table, source_flow


@pytest.fixture
def flow(tmp_path):
    flow = source_flow(tmp_path, mixed_table(), "buy").add("split", "partition", "data")
    return (
        flow.add("tree", "tree", "split")
        .add("line", "regression", "split")
        .add("compare", "assessment", "tree", "line")
    )


@pytest.fixture
def rerun(flow, tmp_path):
    """Runs the flow as a new process would, with only the disk to remember by."""
    return lambda *targets: Runner(flow, Cache(tmp_path / "cache")).run(targets)


def ran(outcome):
    return [name for name, node in outcome.items() if node.status == "ran"]


def test_only_stale_nodes_run(flow, rerun):
    assert ran(rerun("tree")) == ["data", "split", "tree"]
    assert ran(rerun()) == ["line", "compare"]
    assert ran(rerun()) == []
    flow.set("tree", max_depth=2)
    assert ran(rerun()) == ["tree", "compare"]
    flow.set("tree", max_depth=None).set("split", seed=12345)
    assert ran(rerun()) == []


def test_a_changed_file_is_noticed_even_with_its_old_size_and_time(flow, rerun):
    rerun()
    path = Path(flow.nodes["data"].settings["path"])
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"north", b"nOrth"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert len(ran(rerun())) == 5


def test_a_written_file_comes_back_when_it_is_gone(flow, rerun, tmp_path):
    flow.add("save", "save_data", "compare", path=tmp_path / "out.csv")
    rerun()
    assert ran(rerun()) == []
    (tmp_path / "out.csv").unlink()
    assert ran(rerun()) == ["save"]
    assert {"_PARTITION_", "P_buyyes", "P_buyno", "I_buy"} <= set(pd.read_csv(tmp_path / "out.csv"))


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9, 0.999])
def test_damaged_entries_are_recomputed(rerun, tmp_path, share):
    first = rerun()["compare"]
    for entry in (tmp_path / "cache").iterdir():
        content = bytearray(entry.read_bytes())
        content[int(share * len(content))] ^= 0xFF
        entry.write_bytes(content)
    second = rerun()["compare"]
    pd.testing.assert_frame_equal(second.data, first.data)
    pd.testing.assert_frame_equal(second.tables["lift"], first.tables["lift"])


def test_the_cache_is_bounded(flow, tmp_path):
    Runner(flow, Cache(tmp_path / "cache", max_bytes=30_000)).run()
    assert sum(path.stat().st_size for path in (tmp_path / "cache").iterdir()) <= 30_000


def test_a_failed_node_stops_only_what_depends_on_it(flow, rerun):
    flow.set("tree", criterion="variance")
    outcome = rerun()
    assert [node.status for node in outcome.values()] == ["ran", "ran", "failed", "ran", "skipped"]
    with pytest.raises(DataError, match=r"Node 'tree'.*variance does not suit"):
        _ = outcome["tree"].tables
