VARIANTS = [{"outliers": "percentiles", "rare_percent": 24, "recode": {"region": {"east": "west"}}}]
TARGETS = ["buy"]
