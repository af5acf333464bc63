VARIANTS = [{"max_iterations": 10}]
