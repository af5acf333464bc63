"""Scoring files of any size, a batch of rows at a time, here or on a cluster."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from flowminer.core.columns import Column, Columns
from flowminer.core.errors import DataError, WorkflowError, listed
from flowminer.core.model import Model
from flowminer.core.reading.formats import open_file
from flowminer.core.reading.options import ReadOptions
from flowminer.core.reading.stream import Rows, TableStream
from flowminer.core.reading.typed import is_text
from flowminer.core.results import Results
from flowminer.core.scoring import Tally, variables_to_read
from flowminer.core.writing import check_writable, table_writer, to_arrow
from flowminer.engine.cell_types import Types, WrongTypeError, bare_numbers, number_types, typed_cells
from flowminer.engine.streaming import StreamMap, staying_ahead, stream_locally

Progress = Callable[[float, int], None]
"""Told the share of the work that is done, and the rows scored so far."""

_TYPED_SUFFIXES = (".parquet", ".xlsx")


@dataclass(frozen=True)
class _File:
    path: Path
    names: list[str]
    untyped: bool
    """Its text may stand for numbers."""
    mark: str
    stream: Callable[[], TableStream]

    @classmethod
    def open(cls, path: Path, model: Model, options: ReadOptions) -> _File:
        source = open_file(path, options, [variable.name for variable in model.inputs])
        try:
            model.check_columns(source.names)
        except DataError as error:
            raise DataError(f"{path.name}: {error}") from None
        mark = source.usual_decimal if options.decimal == "auto" else options.decimal
        stream = partial(TableStream, path, variables_to_read(model, source.names), options)
        return cls(path, source.names, not source.declares_types, mark, stream)


@dataclass(frozen=True)
class Scorer:
    model: Model
    options: ReadOptions

    def to_file(self, sources: Sequence[Path], out: Path, stream_map: StreamMap, progress: Progress) -> Tally:
        """All the rows in one file. Reading and writing happen here, and `stream_map` scores the batches."""
        _check_not_overwritten(sources, [out])
        check_writable(out)
        files = [_File.open(source, self.model, self.options) for source in sources]
        _check_alike(files)
        if out.suffix.lower() not in _TYPED_SUFFIXES or not files[0].untyped:
            return self._write(files, {}, [], out, stream_map, progress)
        head, mark = files[0].stream().head(), files[0].mark

        def write_as(types: Types) -> Tally:
            return self._write(files, types, bare_numbers(head, mark, types), out, stream_map, progress)

        try:
            return write_as(number_types([(head, mark)]))
        except WrongTypeError:
            # The first batch nearly always shows the types, which spares most files this second reading.
            return write_as(number_types((batch, file.mark) for file in files for batch in file.stream()))

    def _write(
        self,
        files: Sequence[_File],
        types: Types,
        bare: Sequence[str],
        out: Path,
        stream_map: StreamMap,
        progress: Progress,
    ) -> Tally:
        tally, waiting = Tally(), deque[tuple[pa.Table, float]]()

        def batches() -> Iterator[tuple[Columns, int]]:
            schema = None
            for done, file in enumerate(files):
                for batch in (stream := file.stream()).batches(as_numbers=bare):
                    cells = typed_cells(batch, file.mark, types).select(files[0].names)
                    schema = schema or cells.schema
                    waiting.append((_with_schema(cells, schema, file.path), (done + batch.share) / len(files)))
                    yield self._respelled(batch), batch.rows
                tally.messages += [replace(note, text=f"{file.path.name}: {note.text}") for note in stream.messages]

        def tables() -> Iterator[pa.Table]:
            for added, part in stream_map(partial(_score_batch, self.model, self.model.with_flags()), batches()):
                cells, share = waiting.popleft()
                tally.add(part)
                yield self._beside(cells, added)
                progress(share, tally.rows)

        with threadpool_limits(1, "blas"), table_writer(out) as write, ThreadPoolExecutor(1) as writer:
            for written in staying_ahead((writer.submit(write, table) for table in tables()), 1):
                written.result()
        return tally

    def to_folder(self, sources: Sequence[Path], out: Path, stream_map: StreamMap, progress: Progress) -> Tally:
        """A file for each source. Each is one task, which reads and writes for itself."""
        names = [_scored_name(source) for source in sources]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise WorkflowError(f"Two files would both be written as {listed(repeated)}. Score them separately.")
        _check_not_overwritten(sources, [out / name for name in names])
        out.mkdir(parents=True, exist_ok=True)
        tally = Tally()
        # A worker that is killed cannot tidy up, so its unfinished file must be in a folder that we remove.
        with TemporaryDirectory(".partial", ".", out.absolute(), ignore_cleanup_errors=True) as staging:
            tasks = [(source.absolute(), Path(staging, name)) for source, name in zip(sources, names, strict=True)]
            with threadpool_limits(1, "blas"):
                for done, part in enumerate(stream_map(self._score_whole_file, tasks), start=1):
                    tally.add(part)
                    progress(done / len(tasks), tally.rows)
            for _, staged in tasks:
                staged.replace(out / staged.name)
        return tally

    def _score_whole_file(self, task: tuple[Path, Path]) -> Tally:
        source, out = task
        if not out.parent.is_dir():
            raise DataError(
                f"A worker cannot see {out.parent.parent}. Use storage that every worker shares, or one file for --out."
            )
        return self.to_file([source], out, map, lambda share, rows: None)

    def _respelled(self, batch: Rows) -> Columns:
        texts = {name: column for name, column in batch.columns.items() if isinstance(column, pd.Categorical)}
        converted = [name for name in texts if not is_text(batch.cells[name])]
        return batch.columns | {name: self.model.respelled(name, texts[name]) for name in converted}

    def _beside(self, cells: pa.Table, added: Columns) -> pa.Table:
        renamed = self.model.displaced(cells.column_names)
        kept = {renamed.get(name, name): cells[name] for name in cells.column_names}
        made = {name: to_arrow(column) for name, column in added.items()}
        return pa.table({name: values for name, values in kept.items() if name not in made} | made)


def score_files(
    model: Model,
    sources: Sequence[Path],
    out: str | os.PathLike[str],
    *,
    options: ReadOptions | None = None,
    stream_map: StreamMap = stream_locally,
    progress: Progress = lambda share, rows: None,
) -> Results:
    """Write the rows of `sources` to `out` with the model's columns added, and report on them.

    A source that is a folder stands for the files in it. If `out` is a folder, or ends in a slash, each source
    gets a file of its own there. Nothing gets its final name until every row is written.
    """
    options = options or ReadOptions()
    # No row is left out on a guess that it holds units or totals.
    kept = {name: getattr(options, name) or 0 for name in ("skip_after_header", "skip_footer")}
    scorer, files = (
        Scorer(model, options.model_copy(update=kept)),
        [file for path in sources for file in _files_at(path)],
    )
    is_folder = os.fspath(out).endswith(("/", os.sep)) or Path(out).is_dir()
    score = scorer.to_folder if is_folder else scorer.to_file
    return score(files, Path(out), stream_map, progress).report(model)


def _score_batch(model: Model, flagged: Model, batch: tuple[Columns, int]) -> tuple[dict[str, Column], Tally]:
    columns, rows = batch
    added = flagged.apply(columns, rows)
    return added, Tally.of(model, columns, added, rows)


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Spark and its kin leave markers such as _SUCCESS beside their data.
    files = sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith((".", "_")))
    if not files:
        raise DataError(f"There are no files in {path}. Name the files to score.")
    return files


def _scored_name(source: Path) -> str:
    is_text = source.name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".txt"))
    return source.name if is_text else f"{source.stem}.parquet"


def _check_not_overwritten(sources: Sequence[Path], outs: Sequence[Path]) -> None:
    for path in sorted({path.resolve() for path in sources} & {path.resolve() for path in outs}):
        raise WorkflowError(f"{path.name} is being scored, so it will not be overwritten. Choose another --out.")


def _check_alike(files: Sequence[_File]) -> None:
    first = files[0]
    for file in files[1:]:
        odd = sorted(set(file.names) ^ set(first.names))
        if odd or file.untyped != first.untyped:
            cause = f"only one has {listed(odd)}" if odd else "their formats differ"
            raise DataError(
                f"{first.path.name} and {file.path.name} cannot go in one file, since {cause}. "
                "Give a folder for --out, ending in a slash."
            )


def _with_schema(cells: pa.Table, schema: pa.Schema, source: Path) -> pa.Table:
    """A later file's cells in the types of the first, where that loses nothing."""
    for field, column in zip(schema, cells.columns, strict=True):
        if column.type == field.type:
            continue
        with suppress(pa.ArrowException):
            if column.null_count == len(column) or column.cast(field.type).cast(column.type).equals(column):
                continue
        raise DataError(
            f"'{field.name}' holds {column.type} in {source.name}, but {field.type} in the first file. "
            "Give a folder for --out, ending in a slash."
        )
    return cells if cells.schema == schema else cells.cast(schema)
