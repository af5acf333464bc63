VARIANTS = [{}, {"method": "exact"}]
TARGETS = ["buy", "grade"]
