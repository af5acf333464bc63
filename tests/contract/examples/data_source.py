TARGETS = ["buy"]


def add(flow, folder, settings):
    flow.add("subject", "data_source", **flow.nodes["data"].settings)
