"""A real PostgreSQL for tests. Import the fixture: `from tests.postgres import postgres`.

The server is the one that `.ci/postgres` names in FLOWMINER_TEST_POSTGRES. Without that, each test process starts a
throwaway server of its own, which listens on a Unix socket only.
"""

import atexit
import os
import subprocess
import uuid
from functools import cache
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / ".ci" / "postgres"


@cache
def _socket_folder():
    if folder := os.environ.get("FLOWMINER_TEST_POSTGRES"):
        return folder
    if not any(Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return None
    folder = _call("start_postgres")
    atexit.register(_call, "stop_postgres", folder)
    return folder


def _call(*command):
    shell = ["bash", "-ec", '. "$0"; "$@"', SCRIPT, *command]
    return subprocess.run(shell, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@pytest.fixture
def postgres():
    """The SQLAlchemy URL of a new, empty database. Its user is a superuser; any other role needs a password."""
    psycopg = pytest.importorskip("psycopg")
    if not (folder := _socket_folder()):
        pytest.skip("PostgreSQL is not installed; see .ci/postgres")
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(host=folder, user="postgres", autocommit=True) as connection:
        connection.execute(f"create database {name}")
    return f"postgresql+psycopg://postgres@/{name}?host={folder}"
