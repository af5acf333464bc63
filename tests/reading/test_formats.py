"""Workbooks, statistical files, Parquet and ARFF, and files that are none of these."""

import datetime
import decimal
import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from flowminer.core.errors import DataError
from tests.reading.helpers import inspected, read, saved, values, warnings
from tests.support import flowminer_command


def workbook(folder, **sheets):
    with xlsxwriter.Workbook(folder / "book.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items():
                sheet.write_row(number - 1, 1, row)
    return folder / "book.xlsx"


def test_a_sheet_with_a_cover_titles_mixed_cells_and_a_total(tmp_path):
    day = datetime.datetime(2024, 1, 31)
    rows = {2: ["Sales"], 4: ["zip", "x", "day", 2024]}
    rows |= {5 + i: ["00501", x, day, i] for i, x in enumerate([1.234, "2.5", "n/a", 4, "oops"])}
    path = workbook(tmp_path, Cover={1: ["Read me"]}, Data=rows | {10: ["Total", 7.7, None, 10]})
    table = read(path)
    expected = {"zip": ["00501"] * 5, "x": [1.234, 2.5, None, 4, None], "day": [day] * 5, "2024": [0, 1, 2, 3, 4]}
    assert values(table) == expected
    assert "'oops' on row 9" in warnings(table)["stray_values"]
    assert (table.guesses["sheet"], table.choices["sheet"]) == ("Data", ["Cover", "Data"])
    assert inspected(path, "sheet=2")["rows"] == 5
    with pytest.raises(DataError, match="Did you mean 'Data'"):
        read(path, sheet="Date")


def test_a_sheet_that_reaches_the_far_corner_is_refused(tmp_path):
    path = workbook(tmp_path, Data={1: ["a"], 1_000_000: [None] * 16_000 + [1]})
    with pytest.raises(DataError, match="limit of 100,000,000 cells"):
        read(path)
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", 1, 2])
        sheet.write_blank(1_000_000, 16_000, None, book.add_format({"bold": True}))
    assert values(read(path)) == {"a": [1, 2]}


@pytest.mark.parametrize(("suffix", "kind"), [("sav", "sav"), ("dta", "dta"), ("xpt", "xport")])
def test_statistical_files_past_their_head_with_labels(tmp_path, monkeypatch, suffix, kind):
    monkeypatch.setattr("flowminer.core.reading.formats.statistical._HEAD_CELLS", 1)
    late = pd.to_datetime([None] * 150 + ["2020-01-31"] * 100)
    frame = pd.DataFrame({"x": np.arange(250.0), "t": ["a", ""] * 125, "d": late})
    getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / f"t.{suffix}", column_labels={"x": "Size"})
    table = read(tmp_path / f"t.{suffix}")
    assert values(table)["x"] == list(range(250))
    assert values(table)["t"] == ["a", None] * 125
    assert values(table)["d"][149:151] == [None, datetime.datetime(2020, 1, 31)]
    assert table.variables["x"].label == "Size"


def test_parquet_types_across_batches(tmp_path):
    columns = {
        "long": ([2**60 + 1, None], ["1152921504606846977", None]),
        "small": ([1, None], [1, None]),
        "money": ([decimal.Decimal("0.30"), None], [0.3, None]),
        "flag": ([True, False], [1, 0]),
        "digits": (["12", "NA"], ["12", "NA"]),
        "level": (["a", None], ["a", None]),
        "day": ([datetime.date(1500, 1, 2), None], [datetime.datetime(1500, 1, 2), None]),
        "clock": ([datetime.time(10, 30), None], ["10:30:00", None]),
        "list": ([[1], None], ["[1]", None]),
        "nothing": ([None, None], [None, None]),
    }
    stored = pa.table({name: cells * 1200 for name, (cells, _) in columns.items()})
    pq.write_table(stored.set_column(5, "level", stored["level"].dictionary_encode()), tmp_path / "t.parquet")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("flowminer.core.reading.formats.parquet._CELLS_PER_BATCH", 1)
        table = read(tmp_path / "t.parquet")
    assert values(table) == {name: expected * 1200 for name, (_, expected) in columns.items()}
    pq.write_table(stored[:0], tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet").rows == 0


ARFF = """% a comment
@RELATION t
@attribute 'the size' numeric
@attribute class{0, 1}
@attribute note string
@attribute day date "yyyy-MM-dd"
@data
1.5, 1, 'it\\'s, so', 2020-01-31
?,?,'?',?
{2 "a b", 3 2021-02-03}
"""


def test_arff_dense_and_sparse(tmp_path):
    assert inspected(saved(tmp_path, gzip.compress(ARFF.encode()), "t.arff.gz"))["data"] == [
        [1.5, "1", "it's, so", "2020-01-31"],
        [None, None, "?", None],
        [0, "0", "a b", "2021-02-03"],
    ]
    for row in ("1,1\n", "x,1,a,?\n"):
        with pytest.raises(DataError, match="line 11"):
            read(saved(tmp_path, ARFF + row, "t.arff"))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.csv", b"", "empty"),
        ("t.csv", bytes(range(256)) * 9, "not a kind of table"),
        ("t.csv", b'[{"a": 1}]', "JSON"),
        ("t.csv.gz", gzip.compress(b"a,b\n" * 999, mtime=0)[:-9], "cut short"),
        ("t.xlsx", b"PK\x03\x04 and no more", "workbook"),
        ("t.parquet", b"PAR1 and no more", "Parquet"),
        ("t.sas7bdat", b"not really", "SAS"),
        ("t.db", b"SQLite format 3\0", "Database node"),
    ],
)
def test_a_file_that_cannot_be_read_gets_a_sentence(tmp_path, name, content, words):
    call = flowminer_command("inspect", saved(tmp_path, content, name))
    assert (call.status, call.out) == (1, "")
    assert words in call.err


def test_inspect_for_people_and_wrong_calls(tmp_path):
    path = saved(tmp_path, "id;x\n001;\x1b[31mred\n002;blue\n003;blue\n")
    shown = flowminer_command("inspect", path).out
    assert all(part in shown for part in ("3 rows, 2 columns", 'delimiter=";"', "leading zeros"))
    assert "\x1b" not in shown
    assert flowminer_command("inspect", tmp_path / "absent.csv").status == 1
    for wrong in ("shet=1", "encoding=klingon", "delimiter=ab"):
        assert flowminer_command("inspect", path, "--set", wrong).status == 2
