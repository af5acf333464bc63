"""The rows of a database table or query, fetched through SQLAlchemy without changing anything."""

import datetime
import decimal
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sql

from flowminer.core.errors import DataError, suggestion
from flowminer.core.reading.formats.workbook import cell_array
from flowminer.core.reading.limits import check_size
from flowminer.core.reading.source import Batch, Piece, Source
from flowminer.core.writing import as_texts

HEAD_ROWS = 1000
_CELLS_PER_FETCH = 500_000
_STREAMED = {"stream_results": True, "max_row_buffer": 20_000}
_SQLITE_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_WRITING_WORDS = {
    "INSERT",
    "UPDATE",
    "DELETE",
    "MERGE",
    "INTO",
    "CREATE",
    "DROP",
    "ALTER",
    "EXECUTE",
    "COMMIT",
    "GRANT",
}
_SQLGLOT_DIALECTS = {
    "postgresql": "postgres",
    "sqlite": "sqlite",
    "mysql": "mysql",
    "mssql": "tsql",
    "oracle": "oracle",
}


@dataclass(frozen=True)
class Request:
    table: str | None
    query: str | None
    most_rows: int | None = None
    seed: int | None = None
    """With a seed the rows are drawn at random; without, they are the first."""


def sqlite_engine(path: Path) -> sql.Engine:
    if not path.is_file():
        raise DataError(f"There is no file {path}. Set the path to where the database is now.")
    connect = partial(sqlite3.connect, f"{path.resolve().as_uri()}?mode=ro", uri=True)
    return sql.create_engine("sqlite://", creator=connect, poolclass=sql.NullPool)


def server_engine(url: sql.URL) -> sql.Engine:
    backend = url.get_backend_name()
    if backend == "sqlite":
        return sqlite_engine(Path(url.database or ""))
    try:
        waiting = {"connect_timeout": 10} if backend in ("postgresql", "mysql") else {}
        return sql.create_engine(url, poolclass=sql.NullPool, connect_args=waiting)
    except (ImportError, sql.exc.NoSuchModuleError) as error:
        remedy = f"Install {getattr(error, 'name', 'its package')}."
        if backend == "postgresql":
            remedy = 'In the folder of the FlowMiner checkout, run: pip install ".[postgresql]"'
        raise DataError(f"The driver for {url.drivername} is not installed. {remedy}") from None


class QueryResult(Source):
    """Fetched when it is made, in one transaction that is never committed."""

    def __init__(self, engine: sql.Engine, request: Request, *, whole: bool = True) -> None:
        super().__init__()
        # SQLite has no dates, and keeps whatever it is given in a column of any type.
        self.declares_types = engine.name != "sqlite"
        if request.query:
            _check_only_reads(request.query, engine.name)
        wanted = request.most_rows if request.seed is None else None
        limit = wanted if whole else min(wanted or HEAD_ROWS, HEAD_ROWS)
        try:
            with engine.connect() as connection:
                self.cells = self._fetch(_execute(connection, request, limit), request, limit)
        except (sql.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
            raise _refusal(error, engine.url) from None
        finally:
            engine.dispose()
        self._share = 1 if limit == wanted or self.total_rows < HEAD_ROWS else 0.5

    def pieces(self) -> Iterator[Piece]:
        yield partial(Batch, self.cells, np.arange(len(self.cells)) + 1, self._share)

    def _fetch(self, result: sql.CursorResult[Any], request: Request, limit: int | None) -> pa.Table:
        self.name_columns(list(result.keys()))
        self.total_rows, size = 0, max(_CELLS_PER_FETCH // len(self.names), 100)
        random = np.random.default_rng(request.seed)
        parts, draws, held, most = [], np.empty(0), 0, request.most_rows if request.seed else None
        remaining = islice(result, limit)
        while rows := list(islice(remaining, size)):
            self.total_rows += len(rows)
            parts.append(pa.table([_array(cells) for cells in zip(*rows, strict=True)], self.names))
            held += parts[-1].nbytes
            if most:
                # Every row draws a number and the lowest stay, so only the sample is ever held.
                draws = np.append(draws, random.random(len(rows)))
                if len(draws) > 2 * most:
                    kept = np.sort(np.argpartition(draws, most)[:most])
                    parts, draws = [self._joined(parts).take(kept)], draws[kept]
                    held = parts[0].nbytes
            check_size(len(draws) if most else self.total_rows, len(self.names), 2 * held)
        cells = self._joined(parts)
        return cells.take(np.sort(np.argsort(draws)[:most])) if most else cells

    def _joined(self, parts: Sequence[pa.Table]) -> pa.Table:
        """A column's type may differ from one fetch to the next, as from whole numbers to fractions."""
        columns = []
        for name in self.names:
            pieces = [part.select([name]) for part in parts] or [pa.table({name: pa.nulls(0)})]
            try:
                columns.append(pa.concat_tables(pieces, promote_options="permissive")[name])
            except (pa.ArrowInvalid, pa.ArrowTypeError):
                columns.append(cell_array([cell for piece in pieces for cell in piece[name].to_pylist()]))
        return pa.table(columns, self.names)


def _check_only_reads(query: str, backend: str) -> None:
    """The connection refuses changes too, where the database can; this also covers those that cannot."""
    import sqlglot

    try:
        kinds = [token.token_type.name for token in sqlglot.tokenize(query, _SQLGLOT_DIALECTS.get(backend))]
    except sqlglot.TokenError:
        raise DataError("The query has a quote or a comment that is not closed. Correct it.") from None
    while kinds[-1:] == ["SEMICOLON"]:
        kinds.pop()
    starts_well = kinds and kinds[0] in ("SELECT", "WITH", "VALUES", "TABLE", "L_PAREN")
    if not starts_well or "SEMICOLON" in kinds or _WRITING_WORDS.intersection(kinds):
        raise DataError(
            "The query must be a single SELECT, since this node only reads. "
            "Put a name that is also an SQL command, such as update, in quotes."
        )


def _execute(connection: sql.Connection, request: Request, limit: int | None) -> sql.CursorResult[Any]:
    backend = connection.dialect.name
    if backend == "postgresql":
        connection.execution_options(postgresql_readonly=True)
    elif backend in ("mysql", "mariadb", "oracle"):
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
    if not request.query:
        statement = _select_all(connection, request.table or "").limit(limit)
        return connection.execute(statement, execution_options=_STREAMED)
    if backend == "sqlite":
        connection.connection.set_authorizer(lambda action, *_: 0 if action in _SQLITE_READS else sqlite3.SQLITE_DENY)
    # With no parameters, a colon or a percent sign in the query is left alone.
    return connection.exec_driver_sql(request.query, execution_options=_STREAMED | {"no_parameters": True})


def _select_all(connection: sql.Connection, name: str) -> sql.Select[Any]:
    """In the order of the primary key, so that the same rows always fall in the same partition."""
    inspector = sql.inspect(connection)
    schema, _, table = name.rpartition(".")
    if not schema or inspector.has_table(name) or schema not in inspector.get_schema_names():
        schema, table = "", name
    if not inspector.has_table(table, schema or None):
        known = inspector.get_table_names(schema or None) + inspector.get_view_names(schema or None)
        remedy = suggestion(table, known) if known else "It has none that this user may see."
        raise DataError(f"The database has no table '{name}'. {remedy}")
    key = inspector.get_pk_constraint(table, schema or None)["constrained_columns"]
    return (
        sql.select(sql.text("*")).select_from(sql.table(table, schema=schema or None)).order_by(*map(sql.column, key))
    )


def _array(cells: Sequence[Any]) -> pa.Array:
    sample = next((cell for cell in cells if cell is not None), None)
    if isinstance(sample, decimal.Decimal):
        whole = all(cell is None or (cell.is_finite() and cell == cell.to_integral_value()) for cell in cells)
        cells = [None if cell is None else int(cell) if whole else float(cell) for cell in cells]
    with suppress(pa.ArrowException, OverflowError):
        if isinstance(sample, int | float | str | decimal.Decimal | datetime.date):
            return pa.array(cells)
        if isinstance(sample, bytes):
            return as_texts(pa.array(cells))
    return pa.nulls(len(cells)) if sample is None else cell_array(cells)


def _refusal(error: Exception, url: sql.URL) -> DataError:
    cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0].rstrip(".")
    for secret in filter(None, [url.password, *(url.query.get(key) for key in ("password", "pwd", "PWD"))]):
        cause = cause.replace(str(secret), "***")
    return DataError(f"The database answered: {cause}. Check the connection settings, and the table or query.")
