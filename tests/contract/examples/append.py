TARGETS = ["buy"]


def add(flow, folder, settings):
    flow.add("subject", "append", "split", "data", source_column="source")
