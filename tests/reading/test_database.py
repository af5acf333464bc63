import sqlite3
import uuid
from contextlib import closing
from datetime import datetime

import pytest
import sqlalchemy

from flowminer.core.errors import WorkflowError
from flowminer.engine.cache import Cache
from flowminer.engine.inspection import preview
from flowminer.engine.outlook import outlooks
from flowminer.engine.runner import Runner
from flowminer.engine.workflow import Workflow
from tests.postgres import postgres  # noqa: F401
from tests.reading.helpers import values
from tests.support import flowminer_command, run


class Database:
    def __init__(self, url, **settings):
        self.engine, self.settings = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool), settings
        self.execute('create table "my people" (id integer primary key, card bigint, pay numeric(8, 2), born date)')
        self.execute(
            """insert into "my people" values (2, null, null, null), (1, 9007199254740993, 0.3, '2001-02-03')"""
        )

    def execute(self, statement):
        with self.engine.begin() as connection:
            connection.exec_driver_sql(statement)

    def flow(self, **settings):
        return Workflow().add("db", "database", **self.settings | settings)

    def read(self, **settings):
        return values(run(self.flow(**settings))["db"].dataset)


@pytest.fixture
def server(postgres):  # noqa: F811
    url = sqlalchemy.make_url(postgres)
    return Database(url, system="postgresql", host=url.query["host"], database=url.database, user=url.username)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    path = tmp_path / "my #1.db"
    is_file = request.param == "sqlite"
    return (
        Database(sqlalchemy.URL.create("sqlite", database=str(path)), path=path)
        if is_file
        else request.getfixturevalue("server")
    )


def test_a_table_comes_typed_and_in_key_order(database):
    assert database.read(table="my people") == {
        "id": [1, 2],
        "card": ["9007199254740993", None],
        "pay": [0.3, None],
        "born": [datetime(2001, 2, 3), None],
    }
    assert "Did you mean 'my people'" in database.flow(table="people").run(cache=False).errors[0]


def test_a_query_is_passed_as_written(database):
    query = """select id, id, '5%; :x' as t from "my people" order by 1 desc; -- done"""
    assert database.read(query=query) == {"id": [2, 1], "id_2": [2, 1], "t": ["5%; :x"] * 2}
    assert database.read(query="select 1 as a where 1 = 0") == {"a": []}
    assert "The database answered" in database.flow(query="select nothing from nowhere").run(cache=False).errors[0]


def test_samples_and_the_preview(database, monkeypatch):
    monkeypatch.setattr("flowminer.core.reading.formats.query._CELLS_PER_FETCH", 1)
    query = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 3000) select i from n"
    drawn = database.read(query=query, sample_rows=200)["i"]
    assert drawn == sorted(set(drawn)) == database.read(query=query, sample_rows=200)["i"]
    assert (len(drawn), sum(drawn) / 200) == (200, pytest.approx(1500, abs=200))
    assert drawn != database.read(query=query, sample_rows=200, seed=1)["i"]
    assert database.read(query=query, sample_rows=3, sample_method="first")["i"] == [1, 2, 3]
    head = preview(None, "database", database.settings | {"query": query}, 2)
    assert (head["complete"], head["data"]) == (False, [[1], [2]])


@pytest.mark.parametrize(
    "query",
    [
        'delete from "my people"',
        'select 1; commit; drop table "my people"',
        'with gone as (delete from "my people" returning id) select * from gone',
    ],
)
def test_nothing_can_be_changed(database, query):
    assert "single SELECT" in database.flow(query=query).run(cache=False).errors[0]
    assert database.read(table="my people")["id"] == [1, 2]


def test_the_server_refuses_a_change_hidden_in_a_function(server):
    server.execute("""create function wipe() returns int as 'delete from "my people"; select 1' language sql""")
    assert "read-only" in server.flow(query="select wipe()").run(cache=False).errors[0]


def test_a_changed_table_is_never_served_from_the_cache(database):
    flow = database.flow(table="my people").add("next", "metadata", "db")
    assert [flow.run()["next"].status for _ in range(2)] == ["ran", "cached"]
    database.execute('update "my people" set pay = 9')
    assert flow.run()["next"].data["pay"].tolist() == [9, 9]


def test_a_change_still_in_sqlites_log_is_seen_and_an_absent_file_is_not_made(tmp_path):
    flow = Workflow().add("db", "database", path=tmp_path / "t.db", table="t")
    assert "There is no file" in flow.run().errors[0]
    assert not list(tmp_path.iterdir())
    with closing(sqlite3.connect(tmp_path / "t.db", isolation_level=None)) as writer:
        writer.executescript("pragma journal_mode = wal; create table t (x); insert into t values (1)")
        assert flow.run()["db"].data["x"].tolist() == [1]
        writer.execute("insert into t values (1.234), ('n/a')")
        assert values(flow.run()["db"].dataset)["x"] == [1, 1.234, None]


def test_editing_never_contacts_the_server(server, monkeypatch):
    flow = server.flow(table="my people")
    assert outlooks(Runner(flow, Cache()))["db"].variables is None
    flow.run()
    monkeypatch.setattr(sqlalchemy, "create_engine", None)
    flow.set("db", variables={"pay": {"role": "target"}})
    assert outlooks(Runner(flow, Cache()))["db"].variables["pay"].role == "target"


@pytest.mark.parametrize("by_url", [False, True])
@pytest.mark.parametrize("is_right", [True, False])
def test_no_password_is_written_anywhere(server, tmp_path, monkeypatch, caplog, by_url, is_right):
    user, secret = f"reader_{uuid.uuid4().hex}", "s3cret-" + uuid.uuid4().hex
    server.execute(f"create role {user} login password '{secret if is_right else 'other'}' in role pg_read_all_data")
    url = server.engine.url.set(username=user, password=secret).render_as_string(hide_password=False)
    for name, value in {"DB_PASSWORD": secret, "DB_URL": url, "CACHE": str(tmp_path / "cache")}.items():
        monkeypatch.setenv(f"FLOWMINER_{name}", value)
    caplog.set_level("DEBUG")
    server.flow(table="my people", user=user, **{"system": "url"} if by_url else {}).save(tmp_path / "flow.toml")
    call = flowminer_command("run", tmp_path / "flow.toml", "--out", tmp_path / "out", "--report")
    assert call.status == (0 if is_right else 1)
    assert is_right or "password authentication failed" in call.err
    assert secret not in call.out + call.err + caplog.text
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]


@pytest.mark.parametrize("settings", [{"password_variable": "hunter2"}, {"host": "postgresql://me:hunter2@db/x"}])
def test_a_password_in_a_setting_is_refused_without_being_repeated(settings):
    with pytest.raises(WorkflowError) as refusal:
        Workflow().add("db", "database", system="postgresql", table="t", **settings).run()
    assert "hunter2" not in str(refusal.value)
