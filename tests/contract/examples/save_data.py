TARGETS = ["buy"]


def add(flow, folder, settings):
    flow.add("subject", "save_data", "split", path=folder / "saved.csv")
