"""A DataFrame that stands in for a source node's own table."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from flowminer.core.errors import WorkflowError, listed
from flowminer.core.reading.node import TableReader
from flowminer.core.reading.table import Table, frame_table
from flowminer.core.roles import VariableChange, variables_setting
from flowminer.core.settings import NodeSettings

if TYPE_CHECKING:
    from flowminer.engine.workflow import NodeEntry


class Feed:
    """A snapshot of a frame, so that later changes to the frame cannot make it differ from its digest."""

    def __init__(self, frame: pd.DataFrame) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise WorkflowError(f"A {type(frame).__name__} cannot be fed to a node. Give a pandas DataFrame.")
        names = pd.Index(map(str, frame.columns))
        if names.has_duplicates:
            raise WorkflowError(f"The frame has more than one column {listed(names[names.duplicated()])}. Keep one.")
        columns, variables = frame_table(frame.copy())
        self.table = Table(columns, variables, len(frame), True, {}, {}, [], {})
        digest = hashlib.sha256(json.dumps([len(frame), *columns]).encode())
        for column in columns.values():
            values, levels = (column.codes, column.categories) if isinstance(column, pd.Categorical) else (column, None)
            values = np.ascontiguousarray(values)
            digest.update(json.dumps([values.dtype.str, None if levels is None else levels.tolist()]).encode())
            digest.update(values.view(np.uint8).data)
        self.digest = digest.hexdigest()


class FedSource(TableReader):
    """Of the source's settings, only its variables still apply."""

    class Settings(NodeSettings):
        variables: dict[str, VariableChange] = variables_setting()

    feed: Feed

    @classmethod
    def in_place_of(cls, node_id: str, entry: NodeEntry, feed: Feed) -> FedSource:
        named = (name for name, field in entry.spec.settings.items() if field.get("editor") == "variables")
        spec = replace(entry.spec, location=f"{cls.__module__}:{cls.__name__}", schema={})
        node = spec.create(node_id, {"variables": entry.settings.get(next(named, ""), {})})
        assert isinstance(node, cls)
        node.feed = feed
        return node

    def fingerprint(self) -> str:
        return self.feed.digest

    def table_identity(self) -> str:
        return self.feed.digest

    def read(self, *, whole: bool, progress: Callable[[float], None]) -> Table:
        return self.feed.table
