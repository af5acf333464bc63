"""One cache entry: a zip archive, whose checksums catch damage, of JSON and Arrow members."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import ConfigDict, TypeAdapter

from flowminer.core.charts import Chart
from flowminer.core.columns import Column, text_column
from flowminer.core.dataset import Dataset
from flowminer.core.lineage import Lineage
from flowminer.core.prediction import Prediction
from flowminer.core.results import Action, Form, Message, Results, Slider
from flowminer.core.variables import Variable
from flowminer.engine.states import Summary


@dataclass(frozen=True)
class _StoredResults:
    tables: list[str]
    charts: dict[str, Chart]
    texts: dict[str, str]
    messages: list[Message]
    headline: str
    champion: str
    size: int
    actions: list[Action]
    sliders: list[Slider]
    forms: list[Form]


@dataclass(frozen=True)
class _StoredDataset:
    variables: dict[str, Variable]
    shared: dict[str, tuple[int, str]]
    """The input, and the name there, of each column that is not stored again."""
    prediction: Prediction | None


@cache
def _adapter(stored: Any) -> TypeAdapter[Any]:
    # Wrapped in a list, since a dataclass cannot be given a configuration from outside.
    return TypeAdapter(list[stored], config=ConfigDict(ser_json_inf_nan="constants"))


def _write(archive: ZipFile, member: str, value: Any) -> None:
    archive.writestr(member, _adapter(value.__class__).dump_json([value], warnings=False))


def _read(archive: ZipFile, member: str, stored: type) -> Any:
    return _adapter(stored).validate_json(archive.read(member))[0]


def write_entry(archive: ZipFile, summary: Summary, results: Results, data: Dataset, inputs: Sequence[Dataset]) -> None:
    _write(archive, "summary", summary)
    _write(archive, "results", replace(_StoredResults(**vars(results)), tables=list(results.tables)))
    for index, table in enumerate(results.tables.values()):
        archive.writestr(f"table{index}", _arrow_bytes(table))
    if passed_on := [index for index, source in enumerate(inputs) if source is data]:
        archive.writestr("same_as_input", str(passed_on[0]))
        return
    known = {
        id(column): (index, name) for index, source in enumerate(inputs) for name, column in source.columns.items()
    }
    shared = {name: known[id(data[name])] for name in data.variables if id(data[name]) in known}
    _write(archive, "dataset", _StoredDataset(dict(data.variables), shared, data.prediction))
    _write(archive, "lineage", data.lineage)
    own = {f"column{index}": data[name] for index, name in enumerate(data.variables) if name not in shared}
    for member, column in (own | {"row_ids": data.row_ids, "partition": data.partition}).items():
        _write_column(archive, member, column)


def read_summary(archive: ZipFile) -> Summary:
    return _read(archive, "summary", Summary)


def read_results(archive: ZipFile) -> Results:
    stored = _read(archive, "results", _StoredResults)
    tables = {
        name: pa.ipc.deserialize_pandas(archive.read(f"table{index}")) for index, name in enumerate(stored.tables)
    }
    return replace(Results(**vars(stored)), tables=tables)


def read_dataset(archive: ZipFile, input_at: Callable[[int], Dataset]) -> Dataset:
    if "same_as_input" in archive.NameToInfo:
        return input_at(int(archive.read("same_as_input")))
    stored = _read(archive, "dataset", _StoredDataset)
    columns = {
        name: input_at(place[0])[place[1]]
        if (place := stored.shared.get(name))
        else _read_column(archive, f"column{index}")
        for index, name in enumerate(stored.variables)
    }
    row_ids, partition = _read_column(archive, "row_ids"), _read_column(archive, "partition")
    return Dataset(columns, stored.variables, row_ids, partition, _read(archive, "lineage", Lineage), stored.prediction)


def _arrow_bytes(frame: pd.DataFrame) -> memoryview:
    table, sink = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return memoryview(sink.getvalue())


def _write_column(archive: ZipFile, member: str, column: Column) -> None:
    if isinstance(column, pd.Categorical):
        archive.writestr(f"{member}.levels", json.dumps(column.categories.tolist()))
        column = column.codes
    archive.writestr(f"{member}.type", column.dtype.str)
    archive.writestr(member, np.ascontiguousarray(column).view(np.uint8).data)


def _read_column(archive: ZipFile, member: str) -> Column:
    values = np.frombuffer(archive.read(member), archive.read(f"{member}.type").decode())
    if f"{member}.levels" in archive.NameToInfo:
        return text_column(values, json.loads(archive.read(f"{member}.levels")))
    return values
