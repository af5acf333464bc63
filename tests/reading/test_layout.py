"""Finding the rows and columns of a text file."""

import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flowminer.core.errors import DataError
from tests.reading.helpers import inspected, lines, read, saved, use_small_blocks, values, warnings

PLAIN = {"a": [1, 3, 5], "b": [2, 4, 6]}


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("a|b\r1|2\r3|4\r5|6", None),
        ("a   b\n 1  2\n3 4\n5 6\n", None),
        (" a , b \n\n1,2\n,\n3,4\n , \n5,6\n,\n\x1a", None),
        ("a,b,\n1,2,\n3,4,\n5,6,\n", None),
        (",a,b\n,1,2\n,3,4\n,5,6\n", None),
        ("a,b\n1,2,\n3,4,\n5,6,\n", None),
        ("'a','b'\n'1','2'\n'3','4'\n'5','6'\n", None),
        ('a, "b"\n1, "2"\n3, "4"\n5, "6"\n', None),
        ("Sales\n\na,b\n1,2\n3,4\n5,6\n", None),
        ("a,b\n1,2\0\n3,4\n5,6\n", None),
        ("# by me, today\na,b\n1,2\n3,4\n5,6\n", "titles_skipped"),
        ("a,b\r1,2\r\n3,4\n5,6\r", None),
        ("a,b\n(m),(kg)\n1,2\n3,4\n5,6\n", "units_skipped"),
        ("a,b\n1,2\na,b\n3,4\n5,6\n", "repeated_header"),
        ("a,b\n1,2\n3,4\n5,6\nTotal,12\n", "footer"),
        ("a,b\n1,2\n3,4\n5,6\n\nSource: us, them, 2020\n", "footer"),
    ],
)
def test_the_same_table_however_it_is_saved_and_again_from_its_guesses(tmp_path, text, warning):
    path = saved(tmp_path, text)
    table = read(path)
    assert values(table) == PLAIN
    assert list(warnings(table)) == [warning] * bool(warning)
    assert values(read(path, **table.guesses)) == PLAIN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1250"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_even_when_the_first_accent_is_deep(tmp_path, monkeypatch, encoding, pack):
    use_small_blocks(monkeypatch)
    towns = ["Praha"] * 300 + ["Žďár nad Sázavou", "České Budějovice", "Příbram", "Plzeň"] * 40
    path = saved(tmp_path, pack(lines("town;n", lambda i: f"{towns[i]};{i}", len(towns)).encode(encoding)))
    assert values(read(path))["town"] == towns


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n4.7,3.2,other\n", ["column_1", "column_2", "column_3"], 3),
        ("region,2021\nnorth,5\nsouth,7\n", ["region", "2021"], 2),
        (lines("Details,Values\nday,income", "{0},{0}".format), ["day", "income"], 30),
        (lines("time,mass\ns,kg", "{0},{0}".format), ["time", "mass"], 30),
        (",x\n0,5\n1,7\n", ["column_1", "x"], 2),
        ("x\n1,5\n2,5\n", ["x"], 2),
        ("name\nAnn Lee\nJo Ng\n", ["name"], 2),
        ("a,b", ["a", "b"], 0),
        ("x,x,x_2\n1,2,3\n", ["x", "x_3", "x_2"], 1),
        (lines("name,age\nBob,refused", lambda i: f"p{i},{i}"), ["name", "age"], 31),
        (lines("Report,Sales\nYear,2024\n\nregion,amount", lambda i: f"r{i},{i}"), ["region", "amount"], 30),
        (lines("city,v", lambda i: f"c{i},{i}") + "New York City,\n", ["city", "v"], 31),
    ],
)
def test_headers_are_told_from_data(tmp_path, text, names, rows):
    table = read(saved(tmp_path, text))
    assert (list(table.columns), table.rows) == (names, rows)


def test_currency_signs_alone_do_not_suggest_another_code_page(tmp_path):
    table = read(saved(tmp_path, lines("a;b", "£{0}.5;{0},5 €".format).encode("cp1252")))
    assert [column[1] for column in values(table).values()] == [1.5, 1.5]


def test_layout_settings(tmp_path):
    path = saved(tmp_path, "junk\ncontrol,,fire,\nX,Y,X,Y\n0,0,0,0\n1,2,3,4\n5,6,7,8\n")
    found = inspected(path, "skip_lines=1", "header_rows=2", "skip_after_header=1", "skip_footer=1")
    assert [column["name"] for column in found["columns"]] == ["control X", "control Y", "fire X", "fire Y"]
    assert found["data"] == [[1, 2, 3, 4]]
    assert read(saved(tmp_path, "a,b\n1,2\n3,4\nTotal,6\n"), skip_footer=0).rows == 3


@pytest.mark.parametrize("position", [0, 150, 299])
def test_an_extra_field_is_refused_wherever_it_is(tmp_path, monkeypatch, position):
    use_small_blocks(monkeypatch)
    path = saved(tmp_path, lines("name,age", lambda i: f"Lee, Ann,{i}" if i == position else f"p{i},{i}", 300))
    with pytest.raises(DataError, match=f"line {position + 2} has 3 fields.*extra_fields"):
        read(path)
    skipped = read(path, extra_fields="skip_row")
    assert skipped.rows == 299
    assert f"line {position + 2}" in warnings(skipped)["rows_skipped"]
    assert read(path, extra_fields="cut").rows == 300


def test_a_short_row_is_padded_and_reported(tmp_path):
    table = read(saved(tmp_path, "a,b,c\n1,2,3\n4,5\n6,7,8\n"))
    assert values(table)["c"] == [3, None, 8]
    assert "line 3" in warnings(table)["short_rows"]


@pytest.mark.parametrize("text", ['a,b\n1,"x\n2,y\n3,z\n', 'a,b\n1,"x\n2,y\n3,"z\n4,w\n'])
def test_an_open_quote_never_swallows_rows(tmp_path, text):
    with pytest.raises(DataError, match="opens on line 2"):
        read(saved(tmp_path, text))
    assert values(read(saved(tmp_path, text), quote="none"))["b"][:2] == ['"x', "y"]


def test_bare_and_escaped_quotes(tmp_path):
    assert values(read(saved(tmp_path, 'a,b\n1,5" nail\n2,"x, y"\n')))["b"] == ['5" nail', "x, y"]
    assert values(read(saved(tmp_path, 'a,b\n1,"say \\"hi\\", ok"\n2,"x"\n')))["b"] == ['say "hi", ok', "x"]


@settings(max_examples=20)
@given(
    st.lists(st.text('ab ,;"\nž', max_size=12).map(lambda text: f"<{text}>"), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_comes_back_across_blocks(tmp_path_factory, texts, delimiter, end, quoting):
    texts, file = texts * 25, io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator=end, quoting=quoting).writerows(
        [("n", "t"), *enumerate(texts)]
    )
    with pytest.MonkeyPatch.context() as patch:
        use_small_blocks(patch)
        table = read(saved(tmp_path_factory.getbasetemp(), file.getvalue()))
    assert values(table) == {"n": list(range(len(texts))), "t": texts}
