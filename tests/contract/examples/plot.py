VARIANTS = [{}, {"chart": "scatter"}, {"x": "region", "y": "income"}, {"chart": "line", "x": "age", "y": "income"}]
TARGETS = ["buy"]
