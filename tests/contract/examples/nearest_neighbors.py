VARIANTS = [{}, {"neighbors": 4, "weighting": "distance", "max_rows": 60}]
