"""A feed-forward neural network."""
