VARIANTS = [{}, {"smoothing": 0, "missing": "skip"}]
TARGETS = ["buy", "grade"]
