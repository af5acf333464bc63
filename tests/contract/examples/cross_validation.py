VARIANTS = [{"folds": 2}]
