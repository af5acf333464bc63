VARIANTS = [{"bypass": True}]
