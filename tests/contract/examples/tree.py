VARIANTS = [{}, {"preset": "enterprise_miner", "max_branches": 3}, {"preset": "c45"}]
