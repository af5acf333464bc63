VARIANTS = [{"trees": 5}]
