VARIANTS = [{}]
TARGETS = ["buy", "spend"]
