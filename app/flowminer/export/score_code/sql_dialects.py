"""How each function is written in each SQL dialect.

A formula is written once, with `a0`, `a1` and `a2` for its arguments, and sqlglot translates it. A dialect has its own
text where the translation would give another result than FlowMiner does, as with missing values, or an error.
"""

import math
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import sqlglot
from sqlglot import exp

from flowminer.core.errors import DataError, WorkflowError, suggestion

SOURCE, ROW = "flowminer_source", "flowminer_row"

_DATE_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "day_of_year": "%j", "hour": "%H", "minute": "%M"}
_COMPARISONS = {"equal": "=", "unequal": "<>", "less": "<", "at_most": "<=", "greater": ">", "at_least": ">="}
_FORMULAS = {
    **{name: f"a0 {sign} a1" for name, sign in _COMPARISONS.items()},
    **{name: f"{name}(a0)" for name in ("abs", "sin", "cos", "tan", "tanh", "trim", "lower")},
    **{name: f"CAST({name}(a0) AS DOUBLE)" for name in ("floor", "ceil", "sign", "length")},
    **{name: f"CAST(EXTRACT({name.upper()} FROM a0) AS DOUBLE)" for name in (*_DATE_PARTS, "quarter")},
    "day_of_year": "CAST(EXTRACT(DOY FROM a0) AS DOUBLE)",
    "weekday": "CAST(EXTRACT(ISODOW FROM a0) AS DOUBLE)",
    "days_between": "CAST(EXTRACT(EPOCH FROM a1 - a0) AS DOUBLE) / 86400",
    "negate": "0 - a0",
    "divide": "a0 / NULLIF(a1, 0)",
    "not": "NOT a0",
    "is_missing": "a0 IS NULL",
    "if": "CASE a0 WHEN TRUE THEN a1 WHEN FALSE THEN a2 END",
    "sqrt": "CASE WHEN a0 >= 0 THEN SQRT(a0) END",
    "log": "CASE WHEN a0 > 0 THEN LN(a0) END",
    "log10": "CASE WHEN a0 > 0 THEN LOG10(a0) END",
    "log2": "CASE WHEN a0 > 0 THEN LOG2(a0) END",
    # PostgreSQL stops with an error where a result is too small or too large for a double.
    "exp": "CASE WHEN a0 < -700 THEN 0 WHEN a0 < 709.78 THEN EXP(a0) END",
    "logistic": "1 / (1 + EXP(CASE WHEN a0 < -700 THEN 700 WHEN a0 > 700 THEN -700 ELSE 0 - a0 END))",
    "power": "CASE WHEN a0 = 0 THEN CASE WHEN a1 > 0 THEN 0 WHEN a1 = 0 THEN 1 END "
    "WHEN a0 < 0 AND a1 <> FLOOR(a1) THEN NULL WHEN a1 * LN(ABS(a0)) < -700 THEN 0 "
    "WHEN a1 * LN(ABS(a0)) < 709.78 THEN POWER(a0, a1) END",
    "remainder": "a0 % NULLIF(a1, 0)",
    "with_sign_of": "CASE WHEN SIGN(a0) * SIGN(a1) < 0 THEN a0 + a1 ELSE a0 END",
    "scale_for": "POWER(10, SIGN(a0) * FLOOR(ABS(a0)))",
    "round_at": "CASE WHEN ABS(a0) >= 4.503599627370496e15 / a1 THEN a0 "
    "ELSE SIGN(a0) * FLOOR(ABS(a0) * a1 + 5.00000001e-1) / a1 END",
    "upper": "UPPER(REPLACE(a0, 'ß', 'SS'))",
    "contains": "STR_POSITION(a0, a1) > 0",
    "starts_with": "SUBSTRING(a0, 1, LENGTH(a1)) = a1",
    "substring": "SUBSTRING(a0, CAST(FLOOR(CASE WHEN a1 < 1 THEN 1 ELSE a1 END) AS INT), "
    "CAST(FLOOR(CASE WHEN a2 < 0 THEN 0 ELSE a2 END) AS INT))",
    "text": "CASE WHEN a0 = FLOOR(a0) AND ABS(a0) < 1e16 THEN CAST(CAST(a0 AS BIGINT) AS TEXT) ELSE a1 END",
    "fraction_text": "CAST(a0 AS TEXT)",
    # NaN sorts above infinity, so one test leaves out both.
    "number": "CASE WHEN ABS(TRY_CAST(a0 AS DOUBLE)) < 1.79e308 THEN TRY_CAST(a0 AS DOUBLE) END",
    "date": "TRY_CAST(a0 AS TIMESTAMP)",
    "read_text": "NULLIF(TRIM(CAST(a0 AS TEXT)), '')",
    "in_code_order": "a0",
    "as_number": "CAST(CAST(a0 AS INT) AS DOUBLE)",
    "as_test": "a0 <> 0",
    "missing_number": "CAST(NULL AS DOUBLE)",
    "missing_text": "CAST(NULL AS TEXT)",
    "missing_date": "CAST(NULL AS TIMESTAMP)",
}
_SAME_AS = {"read_number": "number", "read_date": "date"}


def _letter_pairs(change: str) -> tuple[str, str]:
    """The Latin, Greek and Cyrillic letters beyond ASCII that `upper` or `lower` changes, and what they become."""
    letters = map(chr, [*range(0xC0, 0x250), *range(0x370, 0x530), *range(0x1E00, 0x1F00)])
    pairs = {old: new for old in letters if len(new := getattr(old, change)()) == 1 and new != old}
    return "".join(pairs), "".join(pairs.values())


def _sqlite_case(change: str, argument: str) -> str:
    """SQLite changes the case of ASCII only, so other text is taken a letter at a time."""
    old, new = _letter_pairs(change)
    letter = f"COALESCE(NULLIF(SUBSTR('{new}', INSTR('{old}', SUBSTR(rest, 1, 1)), 1), ''), SUBSTR(rest, 1, 1))"
    return (
        f"CASE WHEN a0 GLOB '*[^ -~]*' THEN (WITH RECURSIVE letters(rest, done) AS (SELECT {change}({argument}), '' "
        f"UNION ALL SELECT SUBSTR(rest, 2), done || {letter} FROM letters WHERE rest <> '') "
        f"SELECT done FROM letters WHERE rest = '') ELSE {change}(a0) END"
    )


_SQLITE = {
    **{name: f"CAST(STRFTIME('{code}', a0) AS REAL)" for name, code in _DATE_PARTS.items()},
    "quarter": "CAST((STRFTIME('%m', a0) + 2) / 3 AS REAL)",
    "weekday": "CAST((STRFTIME('%w', a0) + 6) % 7 + 1 AS REAL)",
    "days_between": "(ROUND((JULIANDAY(a1) - JULIANDAY(a0)) * 86400000) / 86400000)",
    "remainder": "MOD(a0, NULLIF(a1, 0))",
    "upper": _sqlite_case("upper", "REPLACE(a0, 'ß', 'SS')"),
    "lower": _sqlite_case("lower", "a0"),
    "fraction_text": "CASE WHEN CAST(PRINTF('%.15g', a0) AS REAL) = a0 THEN PRINTF('%.15g', a0) "
    "WHEN CAST(PRINTF('%!.16g', a0) AS REAL) = a0 THEN PRINTF('%!.16g', a0) "
    "WHEN a0 IS NOT NULL THEN PRINTF('%!.17g', a0) END",
    # A plain cast would turn empty or other text into 0.
    "number": "CASE WHEN CAST(a0 AS NUMERIC) = a0 AND ABS(CAST(a0 AS REAL)) < 1.79e308 THEN CAST(a0 AS REAL) END",
    "date": "CASE WHEN DATE(SUBSTR(a0, 1, 10), '+0 days') = SUBSTR(a0, 1, 10) "
    "THEN STRFTIME('%Y-%m-%d %H:%M:%f', a0) END",
    "missing_date": "NULL",
    # QUOTE keeps every digit of a number, where JSON_QUOTE keeps 15.
    "as_json": "CASE TYPEOF(a0) WHEN 'real' THEN QUOTE(a0) ELSE JSON_QUOTE(a0) END",
}
_POSTGRES = {
    "remainder": "(a0 - a1 * TRUNC(a0 / NULLIF(a1, 0)))",
    "log10": "CASE WHEN a0 > 0 THEN LOG(a0) END",
    "log2": "CASE WHEN a0 > 0 THEN LN(a0) / LN(2::float8) END",
    # Which letters UPPER and LOWER know depends on the database's locale.
    "upper": "TRANSLATE(UPPER(REPLACE(a0, 'ß', 'SS')), '{}', '{}')".format(*_letter_pairs("upper")),
    "lower": "TRANSLATE(LOWER(a0), '{}', '{}')".format(*_letter_pairs("lower")),
    "read_number": "CASE WHEN ABS(a0::float8) < 'Infinity' THEN a0::float8 END",
    "number": "CASE WHEN a0 ~ '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$' THEN a0::text::float8 END",
    "read_date": "a0::timestamp",
    "date": "CASE WHEN a0 ~ '^[0-9]{4}-[0-9]{2}-[0-9]{2}' THEN a0::text::timestamp END",
    "in_code_order": '(a0 COLLATE "C")',
}
_SPARK = {
    "weekday": "CAST(WEEKDAY(a0) + 1 AS DOUBLE)",
    "days_between": "(TIMESTAMPDIFF(MICROSECOND, a0, a1) / 864e8)",
    "date": "TRY_CAST(a0 AS TIMESTAMP_NTZ)",
    "missing_date": "CAST(NULL AS TIMESTAMP_NTZ)",
    "fraction_text": "CASE WHEN ABS(a0) >= 1e-4 AND ABS(a0) < 1e16 "
    "THEN TRIM(TRAILING '0' FROM CAST(CAST(a0 AS DECIMAL(38, 21)) AS STRING)) "
    "ELSE REGEXP_REPLACE(REGEXP_REPLACE(REGEXP_REPLACE(CAST(a0 AS STRING), '([.]0)?E', 'e'), "
    "'e([0-9])', 'e+$1'), 'e-([0-9])$', 'e-0$1') END",
}


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    """As sqlglot knows it."""
    own: Mapping[str, str]
    double: str = "{}"
    """Makes a number a double, where it would be read as a decimal; empty to add an exponent."""
    extremes: tuple[str, str] = ("LEAST", "GREATEST")
    fence: str = ""
    """Keeps the planner from pasting a stage's expressions into each place that uses them."""
    pack: str = ""
    """The source row as one value. With none, the stages are a subquery that runs for each row."""
    unpack: str = ""
    most_columns: int = sys.maxsize

    @property
    def fills_in_variables(self) -> bool:
        """Spark replaces ${...} before it reads a query, even between quotes."""
        return self.own is _SPARK

    def formula(self, name: str) -> str:
        """Its text, with `{0}`, `{1}` and `{2}` for the arguments; safe to use as an operand."""
        return _formula(self, name)

    def identifier(self, name: str) -> str:
        if self.fills_in_variables and "${" in name:
            raise DataError(f"Spark would read the name '{name}' as a variable. Rename it, then export again.")
        return exp.to_identifier(_printable(name), quoted=True).sql(self.name)

    def text(self, text: str) -> str:
        written = exp.Literal.string(_printable(text)).sql(self.name)
        if self.name == "postgres" and "\\" in text:  # Whatever standard_conforming_strings is set to.
            return "E" + written.replace("\\", "\\\\")
        return written.replace("${", "$\\u007b") if self.fills_in_variables else written

    def number(self, number: float) -> str:
        number = max(min(float(number), sys.float_info.max), -sys.float_info.max)
        digits = repr(number)
        # SQLite rounds twice as it reads, so digits near the middle between two doubles could give the other one.
        if self.name == "sqlite" and abs(Fraction(digits) - Fraction(number)) > 0.49 * math.ulp(number):
            digits = f"{number:.17e}"
        if self.double:
            return self.double.format(digits)
        return digits if "e" in digits else f"{digits.removesuffix('.0')}e0"


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("sqlite", _SQLITE, extremes=("MIN", "MAX"), fence="LIMIT -1 OFFSET 0", most_columns=2000),
        Dialect(
            "postgres", _POSTGRES, "{}::float8", fence="OFFSET 0", pack=SOURCE, unpack=f"({ROW}).*", most_columns=1600
        ),
        Dialect("duckdb", {}, "", pack=SOURCE, unpack=f"{ROW}.*"),
        Dialect("spark", _SPARK, "", pack=f"STRUCT({SOURCE}.*)", unpack=f"{ROW}.*"),
        Dialect("databricks", _SPARK, "", pack=f"STRUCT({SOURCE}.*)", unpack=f"{ROW}.*"),
    )
}


def dialect_named(name: str) -> Dialect:
    key = {"postgresql": "postgres"}.get(name.lower(), name.lower())
    if key not in DIALECTS:
        raise WorkflowError(f"SQL score code is not written for the dialect '{name}'. {suggestion(name, DIALECTS)}")
    return DIALECTS[key]


@cache
def _formula(dialect: Dialect, name: str) -> str:
    name = name if name in dialect.own else _SAME_AS.get(name, name)
    if (text := dialect.own.get(name)) is None:
        tree = sqlglot.parse_one(_FORMULAS[name])
        text = tree.sql(dialect.name)
        text = f"({text})" if isinstance(tree, exp.Binary | exp.Not) else text
    return re.sub(r"\ba(\d)\b", r"{\1}", text.replace("{", "{{").replace("}", "}}"))


def _printable(text: str) -> str:
    if "\0" in text:
        raise DataError(f"{text!r} holds a null character, which SQL cannot. Export the model as Python instead.")
    return text
