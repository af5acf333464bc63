VARIANTS = [{"max_clusters": 3}]
TARGETS = ["buy"]
