def add(flow, folder, settings):
    flow.add("model", "regression", "split").add("subject", "score", "model", "data")
