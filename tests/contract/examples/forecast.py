import pandas as pd

VARIANTS = [{"order": [1, 0, 0], "trend": "none"}]
TARGETS = ["spend"]


def add(flow, folder, settings):
    """The table's rows become consecutive days."""
    source = flow.nodes["data"].settings
    table = pd.read_csv(source["path"])
    table.assign(day=pd.date_range("2020-01-01", periods=len(table))).to_csv(source["path"], index=False)
    flow.set("data", variables=source["variables"] | {"day": {"role": "time"}})
    flow.add("subject", "forecast", "split", **settings)
