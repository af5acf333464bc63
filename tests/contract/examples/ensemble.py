VARIANTS = [{}, {"method": "vote"}, {"method": "stack", "folds": 2}]
