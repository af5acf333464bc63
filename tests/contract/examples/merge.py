TARGETS = ["buy"]


def add(flow, folder, settings):
    flow.add("regions", "aggregate", "data", by=["region"])
    flow.add("subject", "merge", "split", "regions", keys=["region"])
