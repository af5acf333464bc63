VARIANTS = [{"indicators": True}, {"interval_method": "median", "class_method": "level"}]
TARGETS = ["buy"]
