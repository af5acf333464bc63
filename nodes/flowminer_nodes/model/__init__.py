"""Nodes that learn to predict the target."""
