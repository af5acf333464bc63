VARIANTS = [{"population": 20, "generations": 15}]
TARGETS = ["buy", "grade"]
