VARIANTS = [{}, {"correlation": "spearman", "partition": "all", "columns": ["age", "income", "region"]}]
