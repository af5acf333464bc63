VARIANTS = [{"method": "balance"}, {"percent": 50}]
TARGETS = ["buy"]
