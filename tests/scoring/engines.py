"""Every way to score with a model, and a check that they all agree."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import distribution, requires
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement

from flowminer.core.expressions.tree import Call, Constant, children
from flowminer.core.model_file import read_model
from flowminer.core.steps.derive import Derive
from flowminer.core.steps.trees import TreeEnsemble
from flowminer.export.score_code.python import python_code
from flowminer.export.score_code.sql import sql_code
from tests.postgres import _socket_folder

TABLE = "rows to 'score'"
DATABASES = ("sqlite", "duckdb", "postgres")


def _with_dependencies(name):
    yield name
    for requirement in map(Requirement, requires(name) or []):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield from _with_dependencies(requirement.name)


def _cells(series):
    return [None if pd.isna(value) else str(value) if series.dtype.kind == "M" else value for value in series.tolist()]


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'


def _definition(frame):
    types = {"f": "DOUBLE PRECISION", "i": "BIGINT", "M": "TIMESTAMP"}
    columns = ", ".join(f"{_quoted(name)} {types.get(series.dtype.kind, 'TEXT')}" for name, series in frame.items())
    return f"CREATE TEMPORARY TABLE {_quoted(TABLE)} ({columns})"


def _rows(frame):
    return list(zip(*(_cells(series) for _, series in frame.items()), strict=True))


def _fetched(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description], dtype=object)


class Engines:
    def __init__(self, folder):
        self.folder, self._duckdb = folder, duckdb.connect(config={"threads": 1})
        library = folder / "library"
        library.mkdir()
        for package in map(distribution, set(_with_dependencies("pandas"))):
            for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
                (library / top).symlink_to(package.locate_file(top))
        command = [sys.executable, "-I", "-S", Path(__file__).with_name("bare_python.py"), library]
        self._python = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._postgres = None
        if socket := _socket_folder():
            import psycopg

            self._postgres = psycopg.connect(host=socket, user="postgres", prepare_threshold=None, options="-c jit=off")
        self.databases = DATABASES if socket else DATABASES[:2]

    def close(self):
        self._python.communicate()
        if self._postgres:
            self._postgres.close()

    def file(self, model, frame):
        model.save(self.folder / "model.json")
        reopened = read_model(self.folder / "model.json")
        assert reopened == model
        return reopened.score(frame)

    def python(self, model, frame):
        path = self.folder / "score_code.py"
        path.write_bytes(python_code(model).encode())
        columns = [(name, str(series.dtype), _cells(series)) for name, series in frame.items()]
        print(json.dumps({"path": str(path), "columns": columns}), file=self._python.stdin, flush=True)
        answer = json.loads(self._python.stdout.readline())
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return pd.DataFrame(answer["columns"], dtype=object)

    def sqlite(self, model, frame):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.execute(_definition(frame))
            connection.executemany(
                f"INSERT INTO {_quoted(TABLE)} VALUES ({','.join('?' * frame.shape[1])})", _rows(frame)
            )
            return _fetched(connection.execute(sql_code(model, "sqlite", TABLE)))

    def duckdb(self, model, frame):
        with closing(self._duckdb.cursor()) as connection:
            connection.execute(_definition(frame))
            connection.from_df(frame.set_axis(range(frame.shape[1]), axis=1)).create_view("given")
            connection.execute(f"INSERT INTO {_quoted(TABLE)} SELECT * FROM given")
            return _fetched(connection.execute(sql_code(model, "duckdb", TABLE)))

    def postgres(self, model, frame):
        with self._postgres.transaction(force_rollback=True), self._postgres.cursor() as cursor:
            cursor.execute(_definition(frame))
            with cursor.copy(f"COPY {_quoted(TABLE)} FROM STDIN") as copy:
                for row in _rows(frame):
                    copy.write_row(row)
            return _fetched(cursor.execute(sql_code(model, "postgres", TABLE)))

    def check(self, model, frame, sql=True):
        """Each engine gives the frame's columns, then the model's, with the values that the app does."""
        frame = frame.reset_index(drop=True)
        expected = model.score(frame)
        for engine in ("file", "python", *(self.databases if sql else ())):
            scored = getattr(self, engine)(model, frame)
            # SQL cannot leave out a column that the path rewrites, so it gives both.
            assert_same(scored.loc[:, ~scored.columns.duplicated(keep="last")], expected, engine)
        return expected


def assert_same(scored, expected, engine=""):
    assert list(scored) == list(expected), engine
    for name, wanted in expected.items():
        found, where = scored[name], f"{name} in {engine}"
        if wanted.dtype.kind in "if":
            np.testing.assert_allclose(found.astype(float), wanted, rtol=1e-9, atol=1e-9, err_msg=where)
        elif wanted.dtype.kind == "M":
            assert _cells(pd.to_datetime(found, format="ISO8601")) == _cells(wanted), where
        else:
            assert _cells(found) == _cells(wanted), where


def cuts_of(model):
    """Every number that the model compares anything with."""
    cuts, parts = set(), []
    for bound in model.steps:
        step = bound.step
        if isinstance(step, TreeEnsemble):
            cuts |= {cut for tree in step.trees for node in tree.nodes if node.split for cut in node.split.cuts}
        else:
            parts += [step.expression] if isinstance(step, Derive) else step.features
    for part in parts:
        parts.extend(children(part))
        if isinstance(part, Call) and part.function in ("less", "at_most", "greater", "at_least", "bin", "min", "max"):
            cuts |= {side.value for side in part.arguments if isinstance(side, Constant)}
    return sorted(cut for cut in cuts if isinstance(cut, float))


def hard_rows(model, table, seed=0):
    """Some of the table, then rows with missing values, unseen levels, and values on and next to the model's cuts."""
    rng, cuts = np.random.default_rng(seed), np.array(cuts_of(model))
    names = [variable.name for variable in model.inputs]
    pieces = [table.head(40), table.head(1).assign(**dict.fromkeys(names))]
    for name in names:
        values = [None, "never seen"]
        if table[name].dtype.kind in "if":
            low, high = table[name].min(), table[name].max()
            near = rng.permutation(cuts[(cuts >= low) & (cuts <= high) & (cuts != 0)])[:25]
            values = [
                None,
                0.0,
                7.0,
                high * 50,
                -high,
                *near,
                *near,
                *np.nextafter(near, 0),
                *np.nextafter(near, np.inf),
            ]
        pieces.append(table.sample(len(values), replace=True, random_state=rng).assign(**{name: values}))
    types = {name: float if series.dtype.kind in "if" else "str" for name, series in table.items()}
    return pd.concat([piece.astype(object) for piece in pieces], ignore_index=True).astype(types)


_started = []


@pytest.fixture(scope="session")
def engines(tmp_path_factory, request):
    """One set for every module that imports this fixture."""
    if not _started:
        _started.append(Engines(tmp_path_factory.mktemp("engines")))
        request.config.add_cleanup(_started[0].close)
    return _started[0]
