VARIANTS = [{}, {"kernel": "linear"}, {"kernel": "polynomial", "exact_rows": 0, "landmarks": 30}]
