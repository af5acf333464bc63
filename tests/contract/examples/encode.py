VARIANTS = [{}, {"method": "codes"}]
TARGETS = ["buy"]
