import csv
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowminer.core.errors import DataError
from flowminer.core.writing import table_writer, write_table
from flowminer.engine.workflow import Workflow
from tests.reading.helpers import read, saved, values
from tests.support import mixed_table, run, source_flow

COLUMNS = {
    "=name": ["=1+1", "@SUM(A1)", "'=x", 'a, "b"\nc', "+44 (20) 79"],
    "markup": ["<r><b></r>", "http://x.test", "{=1}", "a&b", "ž"],
    "card": ["9007199254740993", "9007199254740994", None, "0000000000000001", "9007199254740995"],
    "x": [0.1, 12345678901.0, None, -1e-300, 3.0],
    "day": [datetime(2024, 1, 31), datetime(2024, 1, 2, 3, 4, 5), None, datetime(1850, 1, 1), datetime(2000, 1, 1)],
}


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.csv.gz", "t.xlsx", "t.parquet"])
def test_every_format_reads_back_unchanged_from_batches(tmp_path, name):
    frame = pd.DataFrame(COLUMNS)
    with table_writer(tmp_path / name) as write:
        for rows in (frame[:0], frame[:2], frame[2:]):
            write(rows)
    assert values(read(tmp_path / name)) == COLUMNS
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_formulas_stay_text_in_a_spreadsheet(tmp_path):
    frame = pd.DataFrame(COLUMNS)
    for guard, expected in ((True, ["'=name", "'=1+1", "'@SUM(A1)"]), (False, ["=name", "=1+1", "@SUM(A1)"])):
        write_table(frame, tmp_path / "t.csv", guard_formulas=guard)
        with (tmp_path / "t.csv").open(newline="") as file:
            rows = list(csv.reader(file))
        assert [row[0] for row in rows[:3]] == expected
        assert (rows[5][0], rows[2][3], rows[1][4]) == ("+44 (20) 79", "12345678901", "2024-01-31")
    write_table(frame, tmp_path / "t.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "t.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<t>=1+1</t>" in sheet
    assert "<f>" not in sheet


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=30))
def test_csv_numbers_keep_every_digit(tmp_path_factory, numbers):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    write_table(pd.DataFrame({"x": numbers}), path)
    cells = path.read_text().splitlines()[1:]
    np.testing.assert_array_equal([np.nan if cell == '""' else float(cell) for cell in cells], numbers)


@pytest.mark.parametrize("frame", [pd.DataFrame({"t": ["x" * 40_000]}), pd.DataFrame({"x": np.zeros(2**20)})])
def test_what_excel_cannot_hold_is_refused_and_the_old_file_stays(tmp_path, frame):
    path = saved(tmp_path, "old", "t.xlsx")
    with pytest.raises(DataError, match="Save as"):
        write_table(frame, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def saving(source, path):
    return Workflow().add("data", "data_source", path=source).add("save", "save_data", "data", path=path)


def test_two_nodes_cannot_save_to_one_file(tmp_path):
    flow = source_flow(tmp_path, mixed_table(30)).add("all", "save_data", "data", path=tmp_path / "out.csv")
    flow.add("few", "filter", "data", condition="age < 30").add("some", "save_data", "few", path=tmp_path / "out.csv")
    assert "'all' also writes out.csv" in flow.run(cache=False)["some"].error
    assert len(pd.read_csv(tmp_path / "out.csv")) == 30


def test_the_node_saves_rows_with_their_partition(tmp_path):
    run(saving(saved(tmp_path, "id,x\n007,1.5\n008,\n"), tmp_path / "new" / "out.csv"))
    assert (tmp_path / "new" / "out.csv").read_text() == "id,x,_PARTITION_\n007,1.5,train\n008,,train\n"


def test_the_node_never_overwrites_what_the_workflow_reads(tmp_path):
    source = saved(tmp_path, "x\n1\n")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in ("table.csv", "soft.csv", "hard.csv"):
        assert "not be overwritten" in saving(source, tmp_path / name).run(cache=False).errors[0]
    assert ".parquet" in saving(source, tmp_path / "out.xls").run(cache=False).errors[0]
    assert source.read_text() == "x\n1\n"
