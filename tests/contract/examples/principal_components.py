TARGETS = ["buy"]
