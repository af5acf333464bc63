VARIANTS = [{"rounds": 8}]
