import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowminer.core.columns import kind_of, to_column
from flowminer.core.errors import FormulaError
from flowminer.core.expressions.evaluator import evaluate
from flowminer.core.expressions.kinds import result_kind
from flowminer.core.expressions.parser import MAX_DEPTH, parse, written_name, written_value
from flowminer.core.expressions.tree import Constant, Name

TABLE = {
    "x": [1, 4, None],
    "y": [0, 2, 3],
    "city": ["Brno", None, "Plzeň"],
    "unit price": [10, 20, 30],
    "day": pd.to_datetime(["2024-02-29", None, "2023-12-31"]),
}


def values(formula):
    columns = {name: to_column(pd.Series(column)) for name, column in TABLE.items()}
    expression = parse(formula)
    result_kind(expression, {name: kind_of(column) for name, column in columns.items()})
    return [None if pd.isna(value) else value for value in evaluate(expression, columns, 3)]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 + 2 * 3 - 4 / 8", [6.5] * 3),
        ("-2 ^ 2 + 2 ** -1 + 2 ^ 3 ^ 2", [508.5] * 3),
        ("12 / 2 / 3 * 5 % 4", [2] * 3),
        ("x >= 4", [0, 1, None]),
        ("x != y", [1, 1, None]),
        ("0 < x < 4", [1, 0, None]),
        ("x > 0 and y = 0", [1, 0, 0]),
        ("x > 9 or y == 3", [0, 0, 1]),
        ("x > 0 AND y <> 0", [0, 1, None]),
        ("not x = 1", [0, 1, None]),
        ("if(x > 1, y, -1)", [-1, 2, None]),
        ("if (x > 1) then 'big' else if y = 0 then 'none' else 'small'", ["none", "big", None]),
        ("if(is_missing(x), missing, city)", ["Brno", None, None]),
        ("x / y", [None, 2, None]),
        ("log(y)", [None, math.log(2), math.log(3)]),
        ("sqrt(y - 2)", [None, 0, 1]),
        ("x ^ 0", [1, 1, None]),
        ("round(2.5) + round(-0.5) + round(1.005, 2)", [3.01] * 3),
        ("round(2 ^ 52 + 1) - 2 ^ 52", [1] * 3),
        ("round(1e308, 2)", [1e308] * 3),
        ("coalesce(x, y) + max(y, 1) + min(y, 1)", [2, 7, 7]),
        ("`unit price` / 10", [1, 2, 3]),
        ('city in ("Brno", "Praha")', [1, None, 0]),
        ("y not in (0, 3)", [0, 1, 0]),
        ('city < "C"', [1, None, 0]),
        ('concat(upper(city), "-", text(y))', ["BRNO-0", None, "PLZEŇ-3"]),
        ('length(city) + contains(city, "rn") + number("1.5")', [6.5, None, 6.5]),
        ("substring(city, 2, y)", ["", None, "lze"]),
        ("upper(missing)", [None] * 3),
        ("year(day) + month(day) / 100 + weekday(day)", [2028.02, None, 2030.12]),
        ('days_between(date("2024-01-01"), day)', [59, None, -1]),
        ('day > date("2024-01-01")', [1, None, 0]),
    ],
)
def test_formulas_give_what_they_say(formula, expected):
    assert values(formula) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("", "ends where a value"),
        ("(x + 1", "ends where"),
        ("unit price", "backticks"),
        ("'open", "never closed"),
        ("X + 1", "Did you mean 'x'"),
        ("sqr(x)", "Did you mean 'sqrt'"),
        ("sqrt(x, y)", r"Write sqrt\(x\)"),
        ("city + 1", "'city' is of kind text"),
        ("x = 'one'", "needs number"),
        ("day - day", "days_between"),
        ("1e999", "too large"),
        ("__import__('os').system('true')", "no function"),
        ("(" * 5000 + "1" + ")" * 5000, "nests"),
        ("-" * 5000 + "1", "nests"),
        ("x" + " / 2" * 5000, "nests"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_formula_is_explained(formula, words):
    with pytest.raises(FormulaError, match=words):
        values(formula)


def test_long_sums_and_the_deepest_nesting_work():
    assert values(" + ".join(["y"] * 5000)) == [0, 10_000, 15_000]
    assert values("if(y = 9, 1, " * (MAX_DEPTH - 1) + "y" + ")" * (MAX_DEPTH - 1)) == [0, 2, 3]


@given(st.text())
def test_any_name_and_any_text_can_be_written(text):
    assert parse(written_name(text)) == Name(text)
    assert parse(written_value(text)) == Constant(text)


@given(st.text("xy12 +-*/^()<=,'`ifandot.", max_size=12))
def test_any_input_parses_or_is_explained(text):
    try:
        assert len(values(text)) == 3
    except FormulaError as error:
        assert str(error).endswith((".", "?"))  # noqa: PT017


def test_arithmetic_agrees_with_numpy():
    a, b = np.random.default_rng(0).normal(size=(2, 100))
    result = evaluate(parse("a - b - 2 * a / (1 + b ^ 2) + exp(-abs(a)) * tanh(b)"), {"a": a, "b": b}, 100)
    np.testing.assert_allclose(result, a - b - 2 * a / (1 + b**2) + np.exp(-abs(a)) * np.tanh(b), rtol=1e-12)
