import sqlite3
from contextlib import closing

import pandas as pd

VARIANTS = [{"table": "people"}, {"query": "select * from people", "sample_rows": 50}]
TARGETS = ["buy"]


def add(flow, folder, settings):
    source = flow.nodes["data"].settings
    with closing(sqlite3.connect(folder / "people.db")) as connection:
        pd.read_csv(source["path"]).to_sql("people", connection, index=False, if_exists="replace")
    flow.add("subject", "database", path=folder / "people.db", variables=source["variables"], **settings)
