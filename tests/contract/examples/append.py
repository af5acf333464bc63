TARGETS = ["buy"]


def add(flow, folder, settings):
    flow.add("some", "sample", "split", method="first", percent=50)
    flow.add("subject", "append", "split", "some", source_column="source")
