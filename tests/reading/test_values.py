"""What the cells of a text file mean."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowminer.core.reading.table import frame_table
from flowminer.engine.workflow import Workflow
from tests.reading.helpers import inspected, lines, read, saved, values, warnings
from tests.support import message_codes, run


def column_of(folder, cells, delimiter=";", **settings):
    text = f"x{delimiter}k\n" + "".join(f'"{cell}"{delimiter}1\n' for cell in cells)
    return read(saved(folder, text), **settings)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "2"], [1234.5, 2]),
        (["1,234.5", "1,000"], [1234.5, 1000]),
        (["1 234,5", "1\u00a0000", "1'000'000"], [1234.5, 1000, 1e6]),
        (["12,34,567.5", "1"], [1234567.5, 1]),
        (["1.250", "0.125"], [1.25, 0.125]),
        (["1,250", "2,500"], [1.25, 2.5]),
        (["($1,200.50)", "-$3", "$-4"], [-1200.5, -3, -4]),
        (["1 200 Kč", "15,- Kč"], [1200, 15]),
        (["5-", "−3", "+2"], [-5, -3, 2]),
        (["0.7%", "12.3 %"], [0.007, 0.123]),
        ([" 1e3 ", "-.5", "n/a", "#DIV/0!", "."], [1000, -0.5, None, None, None]),
        (["007", "12"], ["007", "12"]),
        (["+420123456789", "+420123456780"], ["+420123456789", "+420123456780"]),
        (["4111111111111111", "NA"], ["4111111111111111", None]),
        (["NA", "US", "?", " US "], ["NA", "US", None, "US"]),
        (["0", "1", "2", "3+"] * 3, ["0", "1", "2", "3+"] * 3),
        (["1.2.10", "1.3.4"], ["1.2.10", "1.3.4"]),
        (["1/2/24 3:05 PM", "3/14/24 12:00 AM"], [datetime(2024, 1, 2, 15, 5), datetime(2024, 3, 14)]),
        (["1. 2. 2024", "14. 3. 2024"], [datetime(2024, 2, 1), datetime(2024, 3, 14)]),
        (["05JAN2020", "March 6, 2021"], [datetime(2020, 1, 5), datetime(2021, 3, 6)]),
        (["2024-03-30T12:00+01:00", "2024-03-31T12:00+02:00"], [datetime(2024, 3, 30, 11), datetime(2024, 3, 31, 10)]),
    ],
)
def test_values_as_people_write_them(tmp_path, cells, expected):
    table = column_of(tmp_path, cells)
    assert values(table)["x"] == expected
    assert not warnings(table)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20), st.sampled_from(".,"))
def test_numbers_are_parsed_exactly(tmp_path_factory, numbers, mark):
    numbers = [*numbers, 0.5]
    table = column_of(tmp_path_factory.getbasetemp(), [repr(number).replace(".", mark) for number in numbers])
    assert values(table)["x"] == numbers


@given(
    st.lists(st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)), max_size=10),
    st.sampled_from(["%d/%m/%Y %H:%M:%S.%f", "%m-%d-%Y %I:%M:%S.%f %p", "%Y/%m/%d %H:%M:%S.%f", "%d%b%Y:%H:%M:%S.%f"]),
)
def test_dates_come_back_as_they_were_printed(tmp_path_factory, moments, form):
    moments = [*moments, datetime(2020, 1, 31)]
    table = column_of(tmp_path_factory.getbasetemp(), [moment.strftime(form) for moment in moments])
    assert values(table)["x"] == moments


def test_a_mark_taken_for_thousands_is_reported_and_can_be_overridden(tmp_path):
    guessed = column_of(tmp_path, ["950", "1.050"])
    assert values(guessed)["x"] == [950, 1050]
    assert "'1.050' on line 3" in warnings(guessed)["thousands_guessed"]
    assert values(column_of(tmp_path, ["950", "1.050"], decimal="."))["x"] == [950, 1.05]
    assert values(column_of(tmp_path, ["950", "1.050"], delimiter=","))["x"] == [950, 1.05]


def test_an_open_column_follows_the_others(tmp_path):
    table = read(saved(tmp_path, "a;b;c;d\n1.050;0.5;01/02/2024;01/31/2024\n"))
    assert values(table)["a"] == [1.05]
    assert values(table)["c"] == [datetime(2024, 1, 2)]


@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024"]])
def test_ambiguous_dates_stay_text_until_the_order_is_given(tmp_path, cells):
    table = column_of(tmp_path, cells)
    assert (values(table)["x"], table.variables["x"].role) == (cells, "rejected")
    assert all(part in warnings(table)["ambiguous_dates"] for part in ("'x'", "line 2", "date_order"))
    assert values(column_of(tmp_path, cells, date_order="dmy", types={"x": "date"}))["x"][0].month == 2
    flow = Workflow().add("data", "data_source", path=tmp_path / "table.csv", variables={"x": {"role": "time"}})
    assert "date_order" in flow.run(cache=False).errors[0]


def test_mixed_marks_units_and_letter_case_are_reported(tmp_path):
    assert "'3.5' on line 4" in warnings(column_of(tmp_path, ["1,5", "2,5", "3.5"]))["mixed_decimal_marks"]
    assert "mixed_units" in warnings(column_of(tmp_path, ["$1", "€2"]))
    assert "'7' on line 3" in warnings(column_of(tmp_path, ["5%", "7"]))["mixed_units"]
    for twin in ("Café", "café.", "cafe\u0301", "ｃａｆé"):
        assert "levels_look_alike" in warnings(column_of(tmp_path, ["café", twin, "tea"]))


def test_types_and_missing_values_override_the_guess(tmp_path):
    path = saved(tmp_path, "a,b,c,d,e\n007,1,20240131,-999.0,NA\n8,2,45322,5,US\n")
    found = inspected(path, 'types={a="number",b="text",c="date"}', 'missing_values=[-999,"NA"]')
    assert found["data"] == [[7, "1", "2024-01-31", None, None], [8, "2", "2024-01-31", 5, "US"]]


def test_default_roles_and_levels():
    rows = np.arange(200)
    expected = {
        "customerID": (rows + 1000, "id", "interval"),
        "invoice_no": (rows, "id", "interval"),
        "salary": (rows * 37 + 1000, "input", "interval"),
        "paid": (rows * 3, "input", "interval"),
        "room_number": (rows % 9, "input", "interval"),
        "store_id": (rows % 2, "input", "binary"),
        "name": ([f"n{row}" for row in rows], "id", "nominal"),
        "comment": ([f"this is remark number {row}" for row in rows], "rejected", "nominal"),
        "street": ([f"s{row % 150}" for row in rows], "rejected", "nominal"),
        "county": ([f"c{row % 40}" for row in rows], "input", "nominal"),
        "constant": (7, "rejected", "interval"),
        "empty": (np.nan, "rejected", "interval"),
        "flag": (np.where(rows % 3, None, "Y"), "input", "nominal"),
        "day": (pd.date_range("2020", periods=200), "time", "interval"),
        "few": (pd.Categorical(["a", "b"] * 100, [*"ab", *map(str, rows)]), "input", "binary"),
    }
    _, variables = frame_table(pd.DataFrame({name: entry[0] for name, entry in expected.items()}))
    assert {name: (v.role, v.level) for name, v in variables.items()} == {n: e[1:] for n, e in expected.items()}
    assert all(bool(variable.note) == (variable.role != "input") for variable in variables.values())


def test_the_node_shows_variables_guesses_and_warnings_and_obeys_chosen_roles(tmp_path):
    path = saved(
        tmp_path, lines("id;a;b;x", lambda i: f"{i};2020-01-{i + 1:02};2021-01-{i + 1:02};{i},5") + "99;;;oops\n"
    )
    chosen = {"id": {"role": "input"}, "b": {"role": "time"}}
    node = run(Workflow().add("data", "data_source", path=path, variables=chosen))["data"]
    variables = node.tables["variables"].set_index("variable")
    assert variables["role"].tolist() == ["input", "rejected", "time", "input"]
    assert (variables.loc["id", "note"], variables.loc["x", "missing"]) == ("", 1)
    assert dict(node.tables["guesses"].to_numpy())["decimal"] == ","
    assert message_codes(node) == {"stray_values"}
