"""The functions that Python score code calls. Each exported module gets a copy of those it needs.

They may use numpy, pandas and one another, and nothing else. Numbers are float64 with NaN for a
missing value, text is an object array with None, and dates are datetime64 with NaT.
"""

from typing import Any

import numpy as np
import pandas as pd


def score_in_blocks(frame: Any, inputs: Any, predict: Any) -> Any:
    absent = [name for name in inputs if name not in frame]
    if absent:
        raise ValueError(f"The rows to score lack {absent}, which the model needs. Add or rename the column.")
    columns = {name: read(frame[name]) for name, read in inputs.items()}
    blocks = []
    for start in range(0, max(len(frame), 1), 50_000):
        rows = min(len(frame) - start, 50_000)
        with np.errstate(all="ignore"):
            made = predict({name: values[start : start + rows] for name, values in columns.items()}, rows)
        blocks.append({name: np.broadcast_to(values, rows) for name, values in made.items()})
    scored = frame.copy()
    for name in blocks[0]:
        if name in scored and name not in inputs:
            previous = f"PREVIOUS_{name}"
            while previous in scored:
                previous = f"PREVIOUS_{previous}"
            scored = scored.rename(columns={name: previous})
    added = pd.DataFrame({name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}, frame.index)
    return pd.concat([scored.drop(columns=[name for name in added if name in scored]), added], axis=1)


def read_numbers(column: Any) -> Any:
    if not pd.api.types.is_numeric_dtype(column):
        texts = lookup(read_texts(column), {"True": "1", "False": "0"}, None, None, object)
        return converted(column, coalesce(texts, read_texts(column)), to_number)
    return finite(column.to_numpy(float, na_value=np.nan))


def read_texts(column: Any) -> Any:
    codes, values = pd.factorize(column)
    texts = [number_text(value) if isinstance(value, float) else str(value).strip() or None for value in values]
    return np.array([*texts, None], object)[codes]


def read_dates(column: Any) -> Any:
    if not pd.api.types.is_datetime64_any_dtype(column):
        return converted(column, read_texts(column), to_date)
    return column.dt.tz_localize(None).to_numpy("datetime64[us]")


def respelled(levels: Any) -> Any:
    """A reader for text that may arrive as numbers or Booleans, as when 007 has been read as 7."""

    def read(column: Any) -> Any:
        texts = read_texts(column)
        if pd.api.types.infer_dtype(column) in ("string", "categorical"):
            return texts
        return coalesce(lookup(texts, levels, None, None, object), texts)

    return read


def converted(column: Any, texts: Any, convert: Any) -> Any:
    """A word is a missing value, but digits in another notation must not pass for one."""
    values = convert(texts)
    for text in pd.unique(texts[pd.isna(values) & ~pd.isna(texts)]):
        if any(letter.isdigit() for letter in text):
            raise ValueError(f"Cannot read {text!r} in {column.name!r}. Convert the column to numbers or dates first.")
    return values


def finite(x: Any) -> Any:
    return np.where(np.isinf(x), np.nan, x)


def unless_missing(result: Any, *arguments: Any) -> Any:
    for argument in arguments:
        result = np.where(pd.isna(argument), np.nan, result)
    return result


def blank_like(*values: Any) -> Any:
    """A missing value of the same kind."""
    kind = np.result_type(*(np.asarray(value).dtype for value in values)).kind
    return np.datetime64("NaT", "us") if kind == "M" else None if kind in "OU" else np.nan


def lookup(x: Any, table: Any, default: Any, missing: Any, dtype: Any = float) -> Any:
    codes, levels = pd.factorize(np.atleast_1d(x))
    return np.array([*(table.get(level, default) for level in levels), missing], dtype)[codes]


def total(*terms: Any) -> Any:
    return finite(sum(terms))


def product(*factors: Any) -> Any:
    result = 1.0
    for factor in factors:
        result = result * factor
    return finite(result)


def divide(a: Any, b: Any) -> Any:
    return finite(np.divide(a, b))


def compare(test: Any, a: Any, b: Any) -> Any:
    """1 or 0; missing if either side is."""
    if blank_like(a, b) is None:
        return each(lambda left, right: test(np.array(left, object), np.array(right, object)), float, a, b)
    return unless_missing(test(a, b), a, b)


def all_of(*conditions: Any) -> Any:
    return np.where(sum(condition == 0 for condition in conditions), 0.0, unless_missing(1.0, *conditions))


def any_of(*conditions: Any) -> Any:
    return np.where(sum(abs(condition) > 0 for condition in conditions), 1.0, unless_missing(0.0, *conditions))


def negation(condition: Any) -> Any:
    return unless_missing(condition == 0, condition)


def choose(condition: Any, then: Any, otherwise: Any) -> Any:
    return np.where(np.isnan(condition), blank_like(then, otherwise), np.where(condition != 0, then, otherwise))


def is_missing(x: Any) -> Any:
    return np.where(pd.isna(x), 1.0, 0.0)


def coalesce(first: Any, *others: Any) -> Any:
    for other in others:
        first = np.where(pd.isna(first), other, first)
    return first


def least(first: Any, *others: Any) -> Any:
    for other in others:
        first = each(min, object, first, other) if blank_like(first, other) is None else np.minimum(first, other)
    return first


def greatest(first: Any, *others: Any) -> Any:
    for other in others:
        first = each(max, object, first, other) if blank_like(first, other) is None else np.maximum(first, other)
    return first


def mean(*values: Any) -> Any:
    return sum(values) / len(values)


def which_max(*values: Any) -> Any:
    """Where the first greatest stands, from 1."""
    return unless_missing(np.argmax(np.broadcast_arrays(*values), axis=0) + 1.0, *values)


def cuts_reached(x: Any, *cuts: Any) -> Any:
    return unless_missing(sum(((x >= cut) * 1.0 for cut in cuts), 0.0), x, *cuts)


def power(x: Any, y: Any) -> Any:
    return unless_missing(finite(np.power(x, y)), x, y)


def rounded(x: Any, digits: Any = 0.0) -> Any:
    """Halves go away from zero."""
    scale = np.power(10.0, np.trunc(digits))
    nearest = np.sign(x) * np.floor(np.abs(x) * scale + 0.500000001) / scale
    return finite(np.where(np.abs(x) >= 2**52 / scale, x, nearest)) + 0.0


def logistic(x: Any) -> Any:
    return 1 / (1 + np.exp(-np.maximum(x, -700)))


def relu(x: Any) -> Any:
    return np.maximum(x, 0)


def each(function: Any, dtype: Any, *arguments: Any) -> Any:
    """Apply a function to each row's values; missing where any of them is."""
    arrays = np.broadcast_arrays(*(np.atleast_1d(np.asarray(argument, object)) for argument in arguments))
    known = ~np.any([pd.isna(array) for array in arrays], axis=0)
    results = np.full(len(known), None, object)
    results[known] = [function(*values) for values in zip(*(array[known] for array in arrays), strict=True)]
    return results.astype(dtype)


def number_text(number: Any) -> Any:
    """1.0 is '1'."""
    number = float(number)
    return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)


def trim(text: Any) -> Any:
    return text.strip(" ")


def substring(text: Any, start: Any, length: Any) -> Any:
    return text[max(int(start), 1) - 1 :][: max(int(length), 0)]


def concat(*parts: Any) -> Any:
    return "".join(parts)


def to_number(texts: Any) -> Any:
    return finite(pd.to_numeric(np.atleast_1d(texts).astype(object), errors="coerce").astype(float))


def to_date(texts: Any) -> Any:
    dates = pd.to_datetime(np.atleast_1d(texts).astype(object), format="ISO8601", errors="coerce", utc=True)
    return dates.tz_localize(None).to_numpy("datetime64[us]")


def date_part(part: Any, dates: Any) -> Any:
    return np.asarray(getattr(pd.DatetimeIndex(np.atleast_1d(dates)), part), float)


def days_between(start: Any, end: Any) -> Any:
    return (end - start) / np.timedelta64(1, "D")


def tree_totals(trees: Any, outputs: Any, rows: Any, columns: Any) -> Any:
    """The sum of the leaves that each row reaches.

    A tree is (its first output, its nodes), the root first. A node is a leaf's values, or a split.
    """
    totals = np.zeros((outputs, rows))
    columns = {name: np.broadcast_to(values, rows) for name, values in columns.items()}
    for first, nodes in trees:
        waiting = [(0, np.arange(rows))]
        while waiting:
            position, here = waiting.pop()
            node = nodes[position]
            if not isinstance(node, dict):
                totals[first : first + len(node), here] += np.array(node)[:, None]
            elif len(here):
                branch = branch_taken(node, columns[node["on"]][here])
                waiting += [(child, here[branch == index]) for index, child in enumerate(node["to"])]
    return totals


def branch_taken(split: Any, x: Any) -> Any:
    """A value on one of the `below` cuts takes the next branch up; on an `up_to` cut, it stays."""
    if "groups" in split:
        branches = {level: index for index, group in enumerate(split["groups"]) for level in group}
        return lookup(x, branches, split["unseen"], split["missing"])
    passed = [x >= cut for cut in split.get("below", [])] + [x > cut for cut in split.get("up_to", [])]
    return np.where(pd.isna(x), split["missing"], sum(passed))


def feature_matrix(rows: Any, *features: Any) -> Any:
    """One line for each feature."""
    return np.array([np.broadcast_to(feature, rows) for feature in features], float).reshape(len(features), rows)


def layer(units: Any, signal: Any) -> Any:
    """Each unit is its bias followed by its weights."""
    units = np.array(units)
    return units[:, 1:] @ signal + units[:, :1]


def compare_with(references: Any, values: Any, weigh: Any, features: Any) -> Any:
    """For each row, the sum of the reference rows' values, each times the weight that `weigh` gives it."""
    references, values = np.array(references, float), np.array(values)
    pieces = np.array_split(features.T, 1 + features.shape[1] * len(references) // 1_000_000)
    return np.concatenate([weigh(points, references) @ values for points in pieces]).T


def squared_distances(points: Any, references: Any) -> Any:
    squares = (points**2).sum(axis=1)[:, None] + (references**2).sum(axis=1) - 2 * points @ references.T
    return np.maximum(squares, 0)


def kernel(shape: Any, gamma: Any, offset: Any, degree: Any) -> Any:
    def weigh(points: Any, references: Any) -> Any:
        if shape == "radial":
            return np.exp(-gamma * squared_distances(points, references))
        products = points @ references.T
        if shape == "linear":
            return products
        return np.tanh(gamma * products + offset) if shape == "sigmoid" else (gamma * products + offset) ** degree

    return weigh


def nearest(k: Any, weights: Any, by_distance: Any) -> Any:
    """The k nearest reference rows, and any tied with the last of them, share a weight of 1."""

    def weigh(points: Any, references: Any) -> Any:
        squares = squared_distances(points, references)
        reach = np.partition(squares, k - 1, axis=1)[:, k - 1 : k]
        votes = (squares <= reach + 1e-9 * (1 + reach)) * np.array(weights or 1.0)
        if by_distance:
            point, reference = np.nonzero(votes)
            votes[point, reference] /= np.maximum(np.linalg.norm(points[point] - references[reference], axis=1), 1e-6)
        return votes / votes.sum(axis=1, keepdims=True)

    return weigh
