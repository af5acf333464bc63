VARIANTS = [{"max_rules": 6}]
TARGETS = ["buy", "grade"]
