"""The role that a column has until the user says otherwise. What no model could learn from is not an input."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from flowminer.core.columns import Column, Columns, is_missing, kind_of
from flowminer.core.dataset import PARTITION_COLUMN
from flowminer.core.roles import VariableChange, change_variables, count_distinct, default_level
from flowminer.core.variables import Kind, Role, Variable, Variables

MOST_LEVELS = 10_000
LEADING_ZEROS = "Kept as text for its leading zeros."
LONG_NUMBER = "Kept as text, since a number would lose digits."

_ID_WORDS = {"id", "uuid", "guid", "ид"}
_KEY_WORDS = {"key", "no", "nr", "num", "number", "code", "row", "ref", "číslo", "kód", "номер", "код"}
_KEY_NAMES = re.compile(
    r"order|obs|case|seqn|serial|record|account|index|idx|#|№|unnamed: ?\d+|[cprsu]id|\w{3,}[^aeiou]id|row(num|names)"
)
_CODE_WORDS = {"zip", "zipcode", "postal", "postcode", "psč", "phone", "ssn", "isbn", "ean", "sku", "iban", "ičo"}
_FEWEST_ROWS = 10
"""In fewer rows, values differ by chance."""
_REASON = re.compile(r"Not an input: [^.]*\. ?")


def default_variables(columns: Columns, unnamed: Collection[str] = ()) -> dict[str, Variable]:
    """`unnamed` are the columns whose names were made up."""
    variables, earlier = {}, _earlier_results(columns)
    for name, column in columns.items():
        role, reason = _role(name, column, unnamed=name in unnamed and len(unnamed) < len(columns))
        if name in earlier:
            role, reason = Role.REJECTED, "by its name, it is a prediction or partition from an earlier run"
        note = f"Not an input: {reason}." if reason else ""
        variables[name] = Variable(name, kind_of(column), role, default_level(column), note=note)
    dated = [variable for variable in variables.values() if variable.role == Role.TIME]
    return variables | {v.name: replace(v, role=Role.REJECTED) for v in dated if len(dated) > 1}


def with_chosen_roles(defaults: Variables, changes: Mapping[str, VariableChange], columns: Columns | None) -> Variables:
    """The user's changes, with the defaults that they overrule taken back."""
    chosen = {name: change.role for name, change in changes.items() if change.role}
    variables = dict(defaults)
    for name, variable in defaults.items():
        if chosen.get(name, variable.role) != variable.role:
            variables[name] = replace(variable, note=_REASON.sub("", variable.note))
        elif variable.role == Role.TIME and Role.TIME in chosen.values():
            variables[name] = replace(variable, role=Role.REJECTED)
    return change_variables(variables, changes, columns)


def is_code_name(name: str) -> bool:
    words = _words(name)
    return _is_id_name(words) or _is_key_name(name, words) or not _CODE_WORDS.isdisjoint(words)


def _earlier_results(names: Collection[str]) -> set[str]:
    """What saving or scoring added to a table. A model that was fitted on these rows would give their target away."""
    found, is_saved = {PARTITION_COLUMN}, PARTITION_COLUMN in names
    chances = [name for name in names if name.startswith("P_")]
    for target in {name[2:] for name in names if name.startswith("I_")}.intersection(names):
        if by_class := [name for name in chances if name.startswith(f"P_{target}") and name != f"P_{target}"]:
            found.update(by_class, [f"I_{target}", f"D_{target}"])
    # Alone, a name such as P_total beside total could be anything.
    return found.union(name for name in chances if is_saved and name[2:] in names)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _is_id_name(words: list[str]) -> bool:
    return bool(words) and not _ID_WORDS.isdisjoint([words[0], words[-1]])


def _is_key_name(name: str, words: list[str]) -> bool:
    """A name that an id may have, but so may a count or a measure."""
    return bool(_KEY_WORDS.intersection(words[-1:]) or _KEY_NAMES.fullmatch(name.lower()))


def _role(name: str, column: Column, *, unnamed: bool) -> tuple[Role, str]:
    kind = kind_of(column)
    if len(column) and (distinct := count_distinct(column, 2)) < 2:
        if not distinct:
            return Role.REJECTED, "it is empty"
        # One value among blanks is a flag, such as Y or nothing.
        if len(column) > 1 and not is_missing(column).any():
            return Role.REJECTED, "it is constant"
    if kind == Kind.DATE:
        return Role.TIME, "it holds dates, from which a Transform node can derive numbers"
    if isinstance(column, pd.Categorical):
        return _text_role(name, column)
    return (Role.ID, "it is an id, by its name and values") if _is_id(name, column, unnamed) else (Role.INPUT, "")


def _is_id(name: str, numbers: np.ndarray, unnamed: bool) -> bool:
    words = _words(name)
    head = numbers[:1000][~np.isnan(numbers[:1000])]
    long = len(head) >= _FEWEST_ROWS and head.min() >= 1e13 and head.max() < 10 * head.min()
    if not (_is_id_name(words) or _is_key_name(name, words) or unnamed or long):
        return False
    known = numbers[~np.isnan(numbers)]
    if len(known) < 2 or (known % 1).any():
        return False
    if unnamed:
        return bool((np.diff(known) > 0).all() or len(pd.unique(known)) == len(known) >= _FEWEST_ROWS)
    distinct = len(pd.unique(known))
    return _is_spread(distinct, len(known)) if _is_id_name(words) else distinct >= 0.98 * len(known) and distinct > 4


def _is_spread(distinct: int, rows: int) -> bool:
    """Whether a column named as an id names things one by one, and not a few groups such as stores."""
    return distinct > 100 or distinct > max(rows / 2, 2)


def _text_role(name: str, column: pd.Categorical) -> tuple[Role, str]:
    rows, distinct = int(np.count_nonzero(~is_missing(column))), len(column.categories)
    if _is_id_name(_words(name)) and _is_spread(distinct, rows):
        return Role.ID, "it is an id, by its name and values"
    unique = rows >= _FEWEST_ROWS and distinct >= 0.95 * rows
    crowded = distinct > MOST_LEVELS or (distinct > 20 and distinct > rows / 2)
    if not (unique or crowded or distinct > 100):
        return Role.INPUT, ""
    texts = column.categories[:200].tolist()
    words = np.mean([len(text.split()) for text in texts])
    if words >= (4 if unique or crowded else 8):
        return Role.REJECTED, "it is free text"
    if unique:
        return Role.ID, "nearly every row has its own value, as with an id"
    if all(text.isdecimal() and len(text) > 15 for text in texts):
        return Role.ID, "its long numbers look like ids"
    return (Role.REJECTED, f"it has {distinct:,} levels in {rows:,} rows") if crowded else (Role.INPUT, "")
