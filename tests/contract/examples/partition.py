VARIANTS = [{}, {"train": 50, "validate": 25, "test": 25, "stratify": False}]
