from __future__ import annotations

import hashlib
import os
import re
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, field_validator, model_validator

from flowminer.core.default_roles import with_chosen_roles
from flowminer.core.errors import DataError
from flowminer.core.files import atomic_path, cache_folder, file_identity
from flowminer.core.reading.node import TableReader
from flowminer.core.reading.options import CellOptions, ReadOptions
from flowminer.core.reading.table import Table, read_table
from flowminer.core.results import Message
from flowminer.core.roles import VariableChange, variables_setting
from flowminer.core.settings import NodeSettings, seed_setting, setting
from flowminer.core.variables import Variable, Variables

if TYPE_CHECKING:
    import sqlalchemy

_DRIVERS = {"postgresql": "postgresql+psycopg", "mysql": "mysql+pymysql", "oracle": "oracle+oracledb"}
_ON_SERVER = {"system": list(_DRIVERS)}
_LastRead = tuple[str, dict[str, Variable]]
"""A digest of the rows, and their default variables."""


class _Connection(NodeSettings):
    system: Literal["sqlite", "postgresql", "mysql", "oracle", "url"] = setting(
        "sqlite", "The kind of database. With url, any that SQLAlchemy knows."
    )
    path: Path | None = setting(None, "The SQLite file.", editor="open_file", shown_when={"system": ["sqlite"]})
    host: str = setting("localhost", "The server's name, or the folder of its socket.", shown_when=_ON_SERVER)
    port: int | None = setting(None, "The server's port, if not the usual one.", shown_when=_ON_SERVER, ge=1, le=65535)
    database: str = setting("", "The database's name on the server.", shown_when=_ON_SERVER)
    user: str = setting("", "The name to log in with.", shown_when=_ON_SERVER)
    password_variable: str = setting(
        "FLOWMINER_DB_PASSWORD",
        "The name of the environment variable that holds the password; never the password itself.",
        shown_when=_ON_SERVER,
    )
    url_variable: str = setting(
        "FLOWMINER_DB_URL",
        "The name of the environment variable that holds the SQLAlchemy URL.",
        shown_when={"system": ["url"]},
    )
    table: str = setting("", "The table or view to read, as name or schema.name.")
    query: str = setting("", "A SELECT to read, in place of a table.", editor="text")
    sample_rows: int | None = setting(None, "Keep at most this many rows. Unset, all are read.", ge=1)
    sample_method: Literal["random", "first"] = setting(
        "random", "Draw the sample from all rows, or take the first, which is quicker on a huge table.", advanced=True
    )
    seed: int = seed_setting()
    variables: dict[str, VariableChange] = variables_setting()

    @field_validator("password_variable", "url_variable")
    @classmethod
    def _own_variable(cls, name: str) -> str:
        # Otherwise someone else's workflow could send any secret of yours to a server of theirs.
        if not re.fullmatch(r"FLOWMINER_\w+", name):
            raise ValueError("Give the name of an environment variable that starts with FLOWMINER_, not its value.")
        return name

    @field_validator("host", "database")
    @classmethod
    def _no_url(cls, name: str) -> str:
        if "://" in name or "@" in name:
            raise ValueError('Give the name alone. For a URL, set system = "url" and put it in the url_variable.')
        return name

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.system == "sqlite" and self.path is None:
            raise ValueError("Set path to an SQLite file, or choose another system.")
        if bool(self.table) == bool(self.query.strip()):
            raise ValueError("Give either a table or a query.")
        return self


class Database(TableReader):
    """Read a table or a query from a database, without changing anything in it.

    SQLite needs only the file's path. A server's password comes from an environment variable, so it is never part
    of the workflow. A server is asked again on every run; later nodes run again only if the rows have changed.
    """

    icon = "mdi6.database-outline"
    keywords = ("sql", "query", "table", "sqlite", "postgresql", "mysql", "oracle", "library", "input data")

    # The last base's settings come first.
    class Settings(CellOptions, _Connection):
        pass

    settings: Settings
    _fresh: Table | None = None

    def files_read(self) -> list[Path]:
        return [self.settings.path] if self.settings.system == "sqlite" and self.settings.path else []

    def table_identity(self) -> str:
        return self.settings.model_dump_json(exclude={"variables"})

    def refresh(self) -> None:
        if not self.files_read():
            self._fresh = None
            table = self._fresh = self.read(whole=True, progress=lambda share: None)
            with suppress(OSError), atomic_path(self._record()) as scratch:
                scratch.write_bytes(TypeAdapter(_LastRead).dump_json((_digest(table), table.variables)))

    def fingerprint(self) -> str:
        for path in self.files_read():
            # SQLite may hold the latest changes in a log beside the file.
            log = Path(f"{path.resolve()}-wal")
            return file_identity(path) + (file_identity(log) if log.exists() and log.stat().st_size else "")
        if self._fresh:
            return _digest(self._fresh)
        return last[0] if (last := self._last_read()) else uuid.uuid4().hex

    def describe(self, inputs: Sequence[Variables]) -> Variables | None:
        """Opening or editing a workflow never contacts a server."""
        if self.files_read():
            return super().describe(inputs)
        return with_chosen_roles(last[1], self.settings.variables, None) if (last := self._last_read()) else None

    def read(self, *, whole: bool, progress: Callable[[float], None]) -> Table:
        from flowminer.core.reading.formats.query import QueryResult, Request, server_engine, sqlite_engine

        if self._fresh:
            return self._fresh
        settings, files = self.settings, self.files_read()
        seed = settings.seed if settings.sample_rows and settings.sample_method == "random" else None
        request = Request(settings.table, settings.query.strip(), settings.sample_rows, seed)
        source = QueryResult(sqlite_engine(files[0]) if files else server_engine(self._url()), request, whole=whole)
        if whole and source.total_rows > len(source.cells):
            text = f"{len(source.cells):,} of {source.total_rows:,} rows were drawn at random."
            source.messages.append(Message("note", "sampled", text))
        options = ReadOptions(**settings.model_dump(include=set(CellOptions.model_fields)))
        return read_table(source, options, whole=whole)

    def _url(self) -> sqlalchemy.URL:
        import sqlalchemy

        settings = self.settings
        if settings.system == "url":
            try:
                return sqlalchemy.make_url(os.environ[settings.url_variable])
            except (KeyError, ValueError, sqlalchemy.exc.ArgumentError):
                raise DataError(
                    f"The environment variable {settings.url_variable} holds no database URL. "
                    "Set it, as in postgresql://user:password@host/name, and start FlowMiner again."
                ) from None
        password = os.environ.get(settings.password_variable)
        return sqlalchemy.URL.create(
            _DRIVERS[settings.system], settings.user or None, password, settings.host, settings.port, settings.database
        )

    def _record(self) -> Path:
        asked = self.table_identity()
        return cache_folder() / "databases" / f"{hashlib.sha256(asked.encode()).hexdigest()[:32]}.json"

    def _last_read(self) -> _LastRead | None:
        with suppress(OSError, ValueError):
            return TypeAdapter(_LastRead).validate_json(self._record().read_bytes())
        return None


def _digest(table: Table) -> str:
    digest = hashlib.sha256(repr((table.variables, table.messages)).encode())
    for column in table.columns.values():
        if isinstance(column, pd.Categorical):
            digest.update(repr(column.categories.tolist()).encode())
            column = column.codes
        digest.update(np.ascontiguousarray(column).view(np.uint8).data)
    return digest.hexdigest()
