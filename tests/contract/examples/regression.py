VARIANTS = [{}, {"selection": "stepwise", "degree": 2, "interactions": True, "coding": "reference"}]
