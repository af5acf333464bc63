VARIANTS = [
    {"by": ["region"], "statistics": ["mean", "median", "max", "distinct"]},
    {"method": "pivot", "by": ["region"], "pivot_column": "member"},
    {"method": "remove_duplicates"},
]
TARGETS = ["buy"]
