VARIANTS = [{"condition": "income > 9000", "outliers": "deviations", "rare_percent": 1}]
TARGETS = ["buy"]
