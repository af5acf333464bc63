"""Files of many blocks: the head against the whole, streaming for scoring, and the limits."""

import gzip
import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from flowminer.core.errors import DataError
from flowminer.core.reading import limits
from flowminer.core.reading.stream import TableStream, as_in_training
from flowminer.core.variables import Kind, Spelling, Variable
from flowminer.engine.inspection import file_reader, preview
from flowminer.engine.workflow import Workflow
from tests.reading.helpers import inspected, lines, read, saved, use_small_blocks, values, warnings

ROWS = 400


def with_deep_cell(folder, usual, deep, delimiter=","):
    """`deep` is on line 302."""
    return saved(
        folder, lines(f"x{delimiter}t", lambda i: f"{deep if i == 300 else usual(i)}{delimiter}w{i % 3}", ROWS)
    )


@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("usual", [str, "{}.5".format, '"{},5"'.format, "1{:04}".format, "".format, "1.{:03}".format])
@pytest.mark.parametrize("deep", ["oops", "NA", " 7 ", "00501", "1.250", '"1,250"', "2.5", "9007199254740993", "inf"])
def test_blocks_give_the_same_reading_as_one_piece(tmp_path, monkeypatch, delimiter, usual, deep):
    path = with_deep_cell(tmp_path, usual, deep, delimiter)
    whole = read(path)
    use_small_blocks(monkeypatch, 1024)
    in_blocks = read(path)
    assert values(in_blocks) == values(whole)
    assert warnings(whole).items() <= warnings(in_blocks).items()


def test_a_deep_stray_word_is_missing_and_named_by_its_line(tmp_path, monkeypatch):
    use_small_blocks(monkeypatch)
    path = with_deep_cell(tmp_path, str, "oops")
    path.write_text(path.read_text().replace("\n200,w2\n", '\n\n200,"two\nlines"\n'))
    table = read(path)
    assert values(table)["x"] == [None if i == 300 else i for i in range(ROWS)]
    assert "'oops' on line 304" in warnings(table)["stray_values"]


@pytest.mark.parametrize(("usual", "deep"), [("1{:04}".format, "00501"), ("1.{:03}".format, "0.5")])
def test_the_whole_never_differs_from_the_preview_in_silence(tmp_path, monkeypatch, usual, deep):
    use_small_blocks(monkeypatch)
    path = with_deep_cell(tmp_path, usual, deep, ";")
    head = preview(None, file_reader().type, {"path": path}, 3)
    assert not head["complete"]
    assert head["rows"] < ROWS
    whole = inspected(path, rows=3)
    assert head["data"] != whole["data"]
    assert "differs_from_preview" in [message["code"] for message in whole["messages"]]


def test_the_preview_of_a_small_file_is_its_inspection(tmp_path):
    path = saved(tmp_path, "Title\nd;x\n31.01.2024;1,5\n01.02.2024;\n")
    assert preview(None, "data_source", {"path": path}, 5) == inspected(path)


def streamed(path, *variables):
    stream = TableStream(path, variables)
    batches = list(stream)
    columns = {v.name: [value for batch in batches for value in batch.columns[v.name].tolist()] for v in variables}
    return stream, batches, columns


def test_a_stream_reads_columns_as_in_training_and_passes_cells_through(tmp_path, monkeypatch):
    use_small_blocks(monkeypatch)
    text = lines("code;x;d;other", lambda i: f"{i};{'oops' if i == 300 else '1.250'};01/02/2024; 007 ", ROWS)
    stream, batches, columns = streamed(
        saved(tmp_path, text + ";;;\n"),
        Variable("code", Kind.TEXT),
        Variable("x", spelling=Spelling(decimal=".")),
        Variable("d", Kind.DATE, spelling=Spelling(date_order="mdy")),
    )
    assert len(batches) > 5
    assert sum(batch.rows for batch in batches) == ROWS + 1
    assert [column[7] for column in columns.values()] == ["7", 1.25, datetime(2024, 1, 2)]
    assert batches[0].cells.to_pylist()[0] == {"code": "0", "x": "1.250", "d": "01/02/2024", "other": " 007 "}
    assert "'oops' on line 302" in warnings(stream)["stray_values"]


@pytest.mark.parametrize(
    ("usual", "deep", "variable", "first"),
    [
        ("1.250", "2,5", Variable("x", spelling=Spelling(decimal=".")), 1250),
        ("01/02/2024", "13/02/2024", Variable("x", Kind.DATE, spelling=Spelling("", "mdy")), datetime(2024, 2, 1)),
    ],
)
def test_what_a_streamed_file_shows_anywhere_outranks_training(tmp_path, monkeypatch, usual, deep, variable, first):
    use_small_blocks(monkeypatch)
    assert streamed(with_deep_cell(tmp_path, usual.format, deep, ";"), variable)[2]["x"][0] == first


def test_a_stream_names_what_it_cannot_do(tmp_path):
    path = saved(tmp_path, "d,k\n01/02/2024,1\n")
    with pytest.raises(DataError, match="lacks 'age'"):
        TableStream(path, [Variable("age")])
    with pytest.raises(DataError, match="date_order"):
        streamed(path, Variable("d", Kind.DATE))


def test_a_series_is_read_as_in_training():
    text = Variable("x", Kind.TEXT, spelling=Spelling(missing=("?",)))
    assert as_in_training(pd.Series([1.0, 2.5]), text).tolist() == ["1", "2.5"]
    assert as_in_training(pd.Series([" a", " ?"]), text).isna().tolist() == [False, True]
    np.testing.assert_array_equal(as_in_training(pd.Series(["1,5", "x", None]), Variable("x")), [1.5, np.nan, np.nan])
    np.testing.assert_array_equal(as_in_training(pd.Series(["True", "False"]), Variable("x")), [1, 0])


def test_too_many_columns_levels_or_bytes_in_a_row_are_refused(tmp_path, monkeypatch):
    with pytest.raises(DataError, match="20,001 columns, and the limit is 20,000"):
        read(saved(tmp_path, ("x," * limits.MAX_COLUMNS + "x\n") * 2))
    with pytest.raises(DataError, match="longer than 16 MB"):
        read(saved(tmp_path, gzip.compress(b"a,b\n1,2\n3," + b"x" * 40_000_000, 1)))
    monkeypatch.setattr("flowminer.core.roles.MAX_LEVELS", 20)
    path = saved(tmp_path, lines("x,k", "{},1".format))
    flow = Workflow().add("data", "data_source", path=path, variables={"x": {"level": "nominal"}})
    assert "over 20 levels" in flow.run(cache=False).errors[0]
    flow.set("data", variables={}).add("later", "metadata", "data", variables={"x": {"level": "nominal"}})
    assert "over 20 levels" in flow.run(cache=False)["later"].error


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_a_table_too_large_for_memory_is_refused_under_a_cap(tmp_path):
    """A small gzip file that unpacks to 3 GB."""
    rows = gzip.compress(b"1,2,3,4,5,6,7,8\n" * 2**18)
    path = saved(tmp_path, gzip.compress(b"a,b,c,d,e,f,g,h\n") + rows * 750, "huge.csv.gz")
    command = ["bash", "-c", 'ulimit -v 4000000; exec "$@"', "-", sys.executable, "-m", "flowminer", "inspect", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "The limit is half of the memory, here 1.9 GB" in done.stderr
