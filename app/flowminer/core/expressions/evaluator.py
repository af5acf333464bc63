"""The one evaluator. A constant is computed as a column of one row, which numpy spreads over the rest."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
import pandas as pd

from flowminer.core.columns import (
    DATE_TYPE,
    MISSING,
    UNSEEN,
    Column,
    Columns,
    Floats,
    encode,
    kind_of,
    positions_in,
    relabeled,
    text_column,
)
from flowminer.core.errors import missing_column
from flowminer.core.expressions.functions import ANY, FUNCTIONS
from flowminer.core.expressions.kinds import lookup_kind
from flowminer.core.expressions.tree import Call, Constant, Expression, Lookup, Name
from flowminer.core.variables import Kind, Value


def evaluate(expression: Expression, columns: Columns, rows: int) -> Column:
    """The expression's value in each of `rows` rows. Check a user's formula with `result_kind` first."""
    with np.errstate(all="ignore"):
        result = _evaluate(expression, columns)
    return result if len(result) == rows else result[np.zeros(rows, np.intp)]


def _evaluate(expression: Expression, columns: Columns) -> Column:
    match expression:
        case Name(name):
            try:
                return columns[name]
            except KeyError:
                raise missing_column(name, columns) from None
        case Constant(str(text)):
            return text_column(np.zeros(1, np.int8), [text])
        case Constant(number):
            return np.array([number], np.float64)
        case Lookup():
            return _look_up(expression, _evaluate(expression.argument, columns))
        case Call("add", terms) if len(terms) > 2:
            # Term by term, so that a regression on thousands of inputs holds two columns at a time.
            return FUNCTIONS["add"].compute(reduce(np.add, (_evaluate(term, columns) for term in terms)))
        case Call(name, arguments):
            return _call(name, [_evaluate(argument, columns) for argument in arguments])


def _look_up(lookup: Lookup, column: Column) -> Column:
    # UNSEEN and MISSING are -2 and -1, so they index the last two entries.
    table = [*lookup.values, lookup.default, lookup.missing]
    if lookup_kind(lookup) == Kind.TEXT:
        labels = relabeled(np.arange(len(table)), table)  # type: ignore[arg-type]
        return labels.take(encode(column, lookup.keys))
    if table == [1, 0, 0]:
        return _indicator(column, lookup.keys[0])
    numbers = np.array(table, np.float64)
    if isinstance(column, pd.Categorical):
        return numbers[np.append(positions_in(column.categories, lookup.keys), MISSING)].take(column.codes)
    return numbers.take(encode(column, lookup.keys))


def _indicator(column: Column, level: Value) -> Floats:
    """Models ask for dozens of these for each class input, and a comparison is far quicker than a table."""
    if not isinstance(column, pd.Categorical):
        return (column == level).astype(np.float64)
    code = column.categories.get_loc(level) if level in column.categories else UNSEEN
    return (column.codes == code).astype(np.float64)


def _call(name: str, arguments: list[Column]) -> Column:
    function = FUNCTIONS[name]
    generic = []
    for position, argument in enumerate(arguments):
        wanted = function.kind_taken(position)
        if wanted is ANY:
            generic.append(position)
        elif wanted != kind_of(argument):
            arguments[position] = _missing_values(wanted, len(argument))
    if not generic:
        return function.compute(*arguments)
    numbers, restore = _as_numbers([arguments[position] for position in generic])
    for position, converted in zip(generic, numbers, strict=True):
        arguments[position] = converted
    result = function.compute(*arguments)
    return restore(result) if function.gives is ANY else result


def _missing_values(kind: Kind, rows: int) -> Column:
    """The bare `missing`, which is computed as a number, as the kind that a function wants."""
    return np.full(rows, "NaT", DATE_TYPE) if kind == Kind.DATE else text_column(np.full(rows, MISSING), [])


def _as_numbers(columns: Sequence[Column]) -> tuple[Sequence[Floats], Callable[[Floats], Column]]:
    """Columns of one kind as numbers that compare as the values do, and the way back."""
    kinds = set(map(kind_of, columns))
    if Kind.TEXT in kinds:
        texts = [column for column in columns if isinstance(column, pd.Categorical)]
        levels = reduce(pd.Index.union, (text.categories for text in texts)).sort_values()

        def ranks(column: Column) -> Floats:
            if not isinstance(column, pd.Categorical):
                return column
            return np.append(levels.get_indexer(column.categories), np.nan).take(column.codes)

        return list(map(ranks, columns)), lambda x: text_column(np.nan_to_num(x, nan=MISSING).astype(np.intp), levels)
    if Kind.DATE in kinds:
        ticks = [np.where(np.isnan(column), np.nan, column.astype(np.float64)) for column in columns]
        return ticks, lambda x: x.astype(DATE_TYPE)
    return columns, lambda x: x
