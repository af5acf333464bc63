"""The Explore node: statistics, correlations and worth."""
