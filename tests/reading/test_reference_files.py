"""Real files, against the readings stated beside them."""

import datetime
import json

import pytest

from tests.reading.helpers import inspected, read
from tests.support import SHARED, flowminer_command, shared


def stated(relative):
    path = SHARED / relative
    document = json.loads(path.read_text(encoding="utf-8")) if path.exists() else []
    return document if isinstance(document, list) else next(v for v in document.values() if isinstance(v, list))


def assert_same(found, expected):
    if isinstance(expected, str) and expected[4:5] == "-" and expected[:4].isdigit():
        gap = datetime.datetime.fromisoformat(found) - datetime.datetime.fromisoformat(expected)
        assert abs(gap.total_seconds()) <= 0.001
    else:
        assert found == (pytest.approx(expected, rel=1e-6) if isinstance(expected, int | float) else expected)


@pytest.mark.parametrize("entry", stated("data/formats/expected.json"), ids=lambda entry: entry["file"])
def test_every_format_reads_as_stated_with_no_setting_but_the_sheet(entry):
    found = inspected(shared("data/formats") / entry["file"], *[f"sheet={entry.get('sheet')}"] * ("sheet" in entry))
    assert (found["rows"], len(found["columns"])) == (entry["rows"], entry["columns"])
    names = entry["column_names"] or []
    for index, (column, name) in enumerate(zip(found["columns"], names, strict=False)):
        assert column["name"] == (f"{name}_2" if name in names[:index] else name) or not name
        assert column["value_labels"] == entry.get("value_labels", {}).get(name, {})
    for row, column, value in entry.get("cells", []):
        assert_same(found["data"][row][column], value)
    if "answer_file" in entry:
        answer = json.loads((shared("data/formats") / entry["answer_file"]).read_text())
        as_text = [["" if cell is None else str(cell) for cell in row] for row in found["data"]]
        assert as_text == [list(row.values()) for row in answer]


@pytest.mark.parametrize("entry", stated("data/tables/index.json"), ids=lambda entry: entry["file"])
def test_every_modeling_table_loads_with_no_setting(entry):
    table = read(shared("data/tables") / entry["file"])
    assert (table.rows, len(table.columns)) == (entry["rows"], entry["columns"])
    assert not table.messages
    target = table.columns[entry["target"]]
    if "target_mean" in entry:
        assert target.mean() == pytest.approx(entry["target_mean"])
    if "event_count" in entry:
        event = float(entry["event"]) if entry["event"].isdigit() else entry["event"]
        assert (target == event).sum() == entry["event_count"]
    left_out = {name for name, reason in entry["reject"].items() if reason in ("id", "constant")}
    left_out |= {entry["time"]} if "time" in entry else set()
    assert {name for name, variable in table.variables.items() if variable.role != "input"} == left_out


EVERYDAY = {
    "01_semicolon_deccomma.csv": {"age": 21, "income": 1037.11, "buy": "no"},
    "02_cp1250.csv": {"město": "České Budějovice", "věk": 21, "příjem": 1037},
    "03_cp1251.csv": {"город": "Санкт-Петербург", "возраст": 21, "доход": 1037},
    "04_utf16.txt": {"city": "České Budějovice", "age": 21, "buy": "no"},
    "04b_utf16.csv": {"city": "České Budějovice", "age": 21, "buy": "no"},
    "05_title_rows.csv": {"age": 21, "income": 1037, "buy": "no"},
    "06_thousands.csv": {"age": 21, "income": 12937, "buy": "no"},
    "07_currency.csv": {"age": 21, "income": 12937.5, "rate": 0.015},
    "08_dmy.csv": {"date": "2023-02-02", "amount": 3.5, "buy": "no"},
    "09_leading_zero.csv": {"id": "000002", "zip": "00538", "buy": "no"},
    "10_dup_headers.csv": {"x": 1, "x_2": 2, "buy": "no"},
    "11_namibia.csv": {"country": "US", "amount": 3.5, "buy": "no"},
    "12_missing_tokens.csv": {"sasdot": None, "na": None, "null": None, "xl": None},
    "13_big_ids.csv": {"card": "9007199254740994", "amount": 3.5},
    "14_bom_sepline.csv": {"age": 21, "income": 1037, "buy": "no"},
    "16_de_thousands.csv": {"alter": 21, "umsatz": 1000, "buy": "no"},
    "17_bom_quoted.csv": {"age": 21, "note": 'line one, 1\nline "two"', "buy": "no"},
    "18_hash_header.csv": {"C#skill": 1, "# orders": 1, "m#rev": 2, "i#d": 3},
    "19_year_headers.csv": {"region": "r1", "2021": 1, "2022": 2, "2023": 3},
}


@pytest.mark.parametrize("name", EVERYDAY)
def test_everyday_files(name):
    found = inspected(shared("data/everyday") / name)
    columns = {column["name"]: column for column in found["columns"]}
    assert found["rows"] == 60
    assert dict(zip(columns, found["data"][1], strict=True)) == EVERYDAY[name]
    assert all(columns[key]["role"] == "id" for key in ("id", "card") if key in columns)
    assert all(column["missing"] == 0 for column in columns.values()) or "missing" in name


def test_the_ragged_file_is_refused_by_line():
    call = flowminer_command("inspect", shared("data/everyday/15_ragged.csv"))
    assert call.status == 1
    assert all(part in call.err for part in ("line 32", "extra field", "extra_fields"))


def test_the_textbook_arff_files():
    weather = inspected(shared("data/textbook/weather.numeric.arff"))
    assert (weather["rows"], weather["data"][0]) == (14, ["sunny", 85, 85, "FALSE", "no"])
    assert read(shared("data/textbook/contact-lenses.arff")).rows == 24
