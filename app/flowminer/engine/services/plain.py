"""Stripping numpy and pandas from what is sent to the window, which imports neither."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from flowminer.engine.services.views import Cell


def plain(value: Any) -> Any:
    if type(value) in (float, int, str):
        return value
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    if isinstance(value, Mapping):
        return {plain(key): plain(inner) for key, inner in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{field.name: plain(getattr(value, field.name)) for field in fields(value)})
    return value


def plain_rows(frame: pd.DataFrame) -> list[list[Cell]]:
    return [list(map(_cell, row)) for row in frame.to_numpy(object)]


def _cell(value: Any) -> Cell:
    if pd.isna(value) is True:
        return None
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | float | np.number):
        return plain(value)
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
