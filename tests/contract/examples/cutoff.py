VARIANTS = [{}, {"cutoff": 0.3}]
TARGETS = ["buy"]
