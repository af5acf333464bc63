"""The printers, on every function and on models of awkward size. Each node is checked in the contract suite."""

import ast
import itertools
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sqlglot

from flowminer.core.errors import DataError, WorkflowError
from flowminer.core.expressions.functions import FUNCTIONS
from flowminer.core.expressions.tree import Call, Name, call, children, lookup
from flowminer.core.model import Provenance
from flowminer.core.steps.dense import DenseLayers, Layer
from flowminer.core.steps.derive import Derive
from flowminer.core.steps.reference import Kernel, Nearest, ReferenceSet
from flowminer.core.steps.trees import Split, Tree, TreeEnsemble, TreeNode
from flowminer.export.score_code import DIALECT_NAMES
from flowminer.export.score_code.python import python_code
from flowminer.export.score_code.sql import sql_code
from flowminer.export.score_code.sql_dialects import DIALECTS
from tests.scoring.models import formula_model, model_of

NUMBERS = [np.nan, 0, 1, -1, 2.5, -2.5, 1.005, 3, 800, -800, 1e-5, 0.1 + 0.2]
TEXTS = [None, "a", "B", "Věk Ž", "it's", "12", "-1.5e2", "2024-02-29", "2023-12-31 23:59:30", "straße", "%_\\", "Жук"]
DATES = [None, "2024-02-29", "2023-12-31 23:59:30", "1969-07-20 20:17", "2021-01-03 12:00:00.5", "2024-02-29"] * 2
VALUES = pd.DataFrame(
    [
        (NUMBERS[i], NUMBERS[j], TEXTS[i], TEXTS[j], DATES[i], DATES[j])
        for i, j in itertools.product(range(12), repeat=2)
    ],
    columns=["x", "y", "s", "t", "d", "e"],
).astype({"d": "datetime64[us]", "e": "datetime64[us]"})
PAIRS = ("x, y", "s, t", "d, e")
FORMULAS = [
    *(f"x {sign} y" for sign in "+-*/^"),
    *(pair.replace(",", f" {sign}") for pair in PAIRS for sign in ("=", "!=", "<", "<=", ">", ">=")),
    *(f"{name}({pair})" for pair in PAIRS for name in ("min", "max", "coalesce")),
    *(f"if(x, {pair})" for pair in PAIRS),
    *(f"is_missing({name})" for name in "xsd"),
    *(f"{name}(x)" for name in "floor ceil abs sign sqrt exp log log10 log2 sin cos tan tanh logistic".split()),  # noqa: SIM905
    *(f"{name}(s)" for name in ("upper", "lower", "length", "number", "date")),
    *(f"{name}(d)" for name in ("year", "quarter", "month", "day", "day_of_year", "weekday", "hour", "minute")),
    *("-x", "- -x", "x and y", "x or y", "not x", "x > 0 and not y > 0 or s = 'a'", "(x > 0) + (y > 0) * 2"),
    *("mean(x, y, 1)", "which_max(x, y, 1)", "bin(x, -1, 1, 2.5)", "bin(x, y)", "bin(x)", "mod(x, round(y * 2) / 2)"),
    *("round(4503599627370497 + 0 * x) - 4503599627370496", "round(1e308 + x, 2) = 1e308"),
    *("round(x)", "round(x, 2)", "round(x * 100, -2)", "round(x, min(max(y, -3), 3))", "text(x)", "text(x / 3)"),
    *("trim(concat('  ', s, ' '))", "contains(s, t)", "starts_with(s, t)", "contains(s, '')", "substring(s, x, y)"),
    *("concat(s, '-', t)", "days_between(d, e)", "days_between(date('2020-01-01'), d)", "d > date('2024-01-01')"),
    *("1 / 2", "x / 0", "x / 2", "log(-1) + x", "missing", "x + missing", "if(x > 0, missing, s)", "upper('é')"),
    *("if(x > 0, d, missing)", "coalesce(missing, s, 'none')", "concat(s, missing)", "min(s, 'B')", "s < 'a'", "'k'"),
    *("s in ('a', \"it's\")", "x in (1, 2.5)", "if(x > 0, 'up', 'down')", "(x > 0) = (y > 0)", "max(x > 0, y)"),
]
HOSTILE = [
    "it's", 'say "x"', "back\\", "\\'; DROP TABLE t; --", "`tick`", "two\nlines", "{0} {name} %s :p ?", "${HOME}",
    '"""\nraise SystemExit', "*/ a0 /*", "class", "np", "věk",
]  # fmt: skip


def functions_in(expression):
    own = {expression.function} if isinstance(expression, Call) else set()
    return own.union(*map(functions_in, children(expression)))


def test_every_function_agrees_everywhere(engines):
    model = formula_model(VALUES, FORMULAS)
    assert set().union(*(functions_in(bound.step.expression) for bound in model.steps)) == set(FUNCTIONS)
    engines.check(model, VALUES)


@pytest.mark.parametrize("dialect", DIALECT_NAMES)
def test_each_dialect_gives_one_query_that_sqlglot_can_read(dialect):
    assert set(DIALECT_NAMES) == set(DIALECTS)
    (query,) = sqlglot.parse(sql_code(formula_model(VALUES, FORMULAS), dialect, "shop.new rows"), dialect)
    assert ("shop", "new rows") in {(table.db, table.name) for table in query.find_all(sqlglot.exp.Table)}


def hostile_model():
    frame = pd.DataFrame({name: [*HOSTILE, None, "other"] for name in HOSTILE if "$" not in name})
    steps = [Derive(f"{name}!", lookup(Name(name), {level: f"<{level}>" for level in HOSTILE})) for name in frame]
    split = Split(HOSTILE[3], groups=(tuple(HOSTILE[:6]), tuple(HOSTILE[6:])))
    tree = Tree((TreeNode(split=split, children=(1, 2)), TreeNode((1.0,)), TreeNode((2.0,))))
    model = model_of(frame, *steps, TreeEnsemble((tree,), ("leaf",)))
    breakout = "coding: utf-7\nraise SystemExit\rDROP TABLE t;\\"
    steps = tuple(replace(bound, node=breakout) for bound in model.steps)
    return frame, replace(model, steps=steps, provenance=Provenance(breakout, breakout, breakout, 1, {breakout: "x"}))


def test_names_and_levels_stay_text(engines):
    frame, model = hostile_model()
    scored = engines.check(model, frame)
    assert scored["np!"].tolist()[: len(HOSTILE)] == [f"<{level}>" for level in HOSTILE]
    (query,) = sqlglot.parse(sql_code(model, "spark"), "spark")
    assert set(HOSTILE) - {"${HOME}"} <= {literal.name for literal in query.find_all(sqlglot.exp.Literal)}
    assert "${" not in sql_code(model, "spark")


def test_a_sum_of_more_terms_than_a_database_takes_at_once(engines):
    rng = np.random.default_rng(0)
    frame, weights = pd.DataFrame(rng.normal(size=(3, 150))).add_prefix("x"), rng.normal(size=(8, 150))
    total = call("add", *(Name(name) * w for line in weights for name, w in zip(frame, line, strict=True)))
    scored = engines.check(model_of(frame, Derive("sum", total), Derive("most", call("max", *map(Name, frame)))), frame)
    np.testing.assert_allclose(scored["sum"], frame @ weights.sum(axis=0))


def test_deep_formulas_and_long_lookups(engines):
    frame = pd.DataFrame({"x": [np.nan, 0.5, 30, 59.5, 99], "s": ["level 9999", "level 0", None, "new", "level 77"]})
    chain, nested = Name("x"), Name("x")
    for depth in range(60):
        chain = call("if", call("less", Name("x"), 60 - depth), depth, chain)
        nested = call(("log", "abs", "logistic", "sqrt")[depth % 4], nested + 1)
    levels = lookup(Name("s"), {f"level {index}": index % 2500 for index in range(10_000)}, default=-1)
    model = model_of(frame, Derive("chain", chain), Derive("nested", nested), Derive("level", levels))
    assert engines.check(model, frame)["level"].tolist()[:2] == [2499, 0]


def random_tree(rng, splits, width, first_output=0, deepen=False):
    nodes, leaves = [None], [0]
    for _ in range(splits):
        if rng.random() < 0.6:
            cuts = tuple(np.sort(rng.choice(20, rng.integers(0, 4), replace=False) / 10).tolist())
            split, branches = Split(str(rng.choice(["x", "y"])), cuts, bool(rng.integers(2))), len(cuts) + 1
        else:
            groups = tuple(tuple(group.tolist()) for group in np.array_split(rng.permutation(list("abcde")), 3))
            split, branches = Split("s", groups=groups, unseen=int(rng.integers(3))), 3
        missing = int(rng.integers(branches + 1))
        below = tuple(range(len(nodes), len(nodes) + max(branches, missing + 1)))
        position = leaves.pop(-1 if deepen else rng.integers(len(leaves)))
        nodes[position] = TreeNode(split=replace(split, missing=missing), children=below)
        nodes, leaves = nodes + [None] * len(below), [*leaves, *below]
    return Tree(tuple(node or TreeNode(tuple(rng.random(width).tolist())) for node in nodes), first_output)


def test_trees_of_every_shape_on_their_cuts(engines):
    rng = np.random.default_rng(0)
    grid = np.append(np.arange(20) / 10, np.nan)
    frame = pd.DataFrame(
        {"x": rng.choice(grid, 300), "y": rng.choice(grid, 300), "s": rng.choice([*"abcdez", None], 300)}
    )
    trees = [random_tree(rng, 150, 3), random_tree(rng, 120, 1, deepen=True), random_tree(rng, 0, 3)]
    trees += [random_tree(rng, 3, 1, index % 3) for index in range(130)]
    engines.check(model_of(frame, TreeEnsemble(tuple(trees), ("a", "b", "c"))), frame)


def test_layers_with_each_activation(engines):
    rng = np.random.default_rng(0)
    sizes, activations = [2, 5, 4, 3, 1], ["relu", "tanh", "logistic", "identity"]
    layers = [
        Layer(rng.normal(size=(units, inputs)).tolist(), rng.normal(size=units).tolist(), activation)
        for (inputs, units), activation in zip(itertools.pairwise(sizes), activations, strict=True)
    ]
    engines.check(model_of(VALUES, DenseLayers((Name("x"), Name("y") / 100), tuple(layers), ("out",))), VALUES)


@pytest.mark.parametrize(
    "rule",
    [
        *(Kernel(shape, 0.3, 0.5, 2) for shape in ("linear", "polynomial", "radial", "sigmoid")),
        Nearest(1),
        Nearest(3, tuple(map(float, range(1, 31))), by_distance=True),
    ],
    ids=str,
)
def test_reference_rows_are_disclosed_and_sql_names_the_alternative(rule, engines):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 4, (50, 2)) * 1.0, columns=["x", "y"])
    step = ReferenceSet(
        (Name("x"), Name("y")), frame[:30].to_numpy().tolist(), rng.random((30, 2)).tolist(), rule, ("a", "b")
    )
    model = model_of(frame, step)
    engines.check(model, frame, sql=False)
    assert python_code(model).splitlines()[2].startswith("# This model contains 30 training rows")
    with pytest.raises(DataError, match=r"cannot be written in SQL.*Python"):
        sql_code(model)


def test_a_model_that_reads_no_column_and_a_table_with_no_rows(engines):
    engines.check(formula_model(VALUES, ["2 + 3"]), VALUES.head(3))
    engines.check(formula_model(VALUES, FORMULAS), VALUES.head(0), sql=False)
    engines.check(formula_model(VALUES, FORMULAS), VALUES.head(1), sql=False)


def test_python_imports_only_numpy_and_pandas_and_holds_only_the_helpers_it_uses(engines):
    model = formula_model(VALUES, ["x + 1"])
    module = ast.parse(python_code(model))
    assert {node.names[0].name for node in module.body if isinstance(node, ast.Import)} == {"numpy", "pandas"}
    assert "tree_totals" not in {node.name for node in module.body if isinstance(node, ast.FunctionDef)}
    with pytest.raises(RuntimeError, match=r"lack \['x'\]"):
        engines.python(model, VALUES.drop(columns="x"))


def test_python_reads_columns_in_their_training_kinds_and_keeps_earlier_predictions(engines):
    model = formula_model(VALUES, ["x * 2", "concat(s, '!')", "year(d)"])
    frame = pd.DataFrame({"x": ["1.5", "n/a", None], "s": [7, 8.5, None], "d": ["2020-05-01", None, "soon"], "f0": 9})
    scored = engines.check(model, frame, sql=False)
    assert scored.iloc[0, 3:].tolist() == [9, 3, "7!", 2020]


def test_sqlite_scores_a_view_of_text_and_names_a_missing_column():
    model = formula_model(VALUES, ["coalesce(x, -1) / 2"])
    connection = sqlite3.connect(":memory:")
    connection.executescript(
        "CREATE TABLE t (x TEXT); INSERT INTO t VALUES ('1'), (''), ('n/a'), ('1'); "
        "CREATE VIEW data AS SELECT x FROM t; CREATE TABLE other (y);"
    )
    assert connection.execute(sql_code(model, "sqlite")).fetchall() == [
        ("1", 0.5),
        ("", -0.5),
        ("n/a", -0.5),
        ("1", 0.5),
    ]
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        connection.execute(sql_code(model, "sqlite", "other"))
    connection.close()


def test_sqlite_does_the_same_work_for_each_row_however_many_there_are():
    query, steps = sql_code(formula_model(VALUES, ["log(x + 1) * 2"]), "sqlite"), []
    for rows in (200, 2000):
        with closing(sqlite3.connect(":memory:")) as connection:
            pd.DataFrame({"x": range(rows)}).to_sql("data", connection)
            connection.set_progress_handler(lambda rows=rows: steps.append(rows), 100)
            assert len(connection.execute(query).fetchall()) == rows
    assert steps.count(2000) < 11 * steps.count(200)


def test_every_database_reads_a_number_as_the_very_same_double(engines):
    rng = np.random.default_rng(0)
    numbers = np.concatenate([rng.normal(size=4000) * 10.0 ** rng.integers(-6, 9, 4000), rng.random(4000).round(6)])
    frame = pd.DataFrame({"x": numbers})
    model = model_of(frame, Derive("found", lookup(Name("x"), dict.fromkeys(numbers, 1.0), default=0.0)))
    assert engines.check(model, frame)["found"].all()


def test_what_sql_cannot_hold_is_refused():
    model = formula_model(VALUES, ["x + 1"])
    with pytest.raises(WorkflowError, match="Did you mean 'duckdb'"):
        sql_code(model, "duck")
    with pytest.raises(WorkflowError, match="not a table's name"):
        sql_code(model, "sqlite", "shop.")
    wide = pd.DataFrame(np.zeros((1, 1700))).add_prefix("x")
    with pytest.raises(DataError, match=r"limit of 1,600.*Python"):
        sql_code(model_of(wide, Derive("sum", call("add", *map(Name, wide)))), "postgres")
