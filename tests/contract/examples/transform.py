VARIANTS = [
    {"formulas": {"ratio": "income / age", "where": 'if(region = "north", "up", lower(region))'}},
    *({"method": method} for method in ("log", "sqrt", "standardize", "range")),
]
TARGETS = ["buy"]
