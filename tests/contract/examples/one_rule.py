TARGETS = ["buy", "grade"]
