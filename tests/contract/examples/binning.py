VARIANTS = [{"method": "supervised", "output": "weight_of_evidence", "class_inputs": True}, {}]
TARGETS = ["buy"]
