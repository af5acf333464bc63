VARIANTS = [{"search": {"ridge": [30]}}]
