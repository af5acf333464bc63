"""Nodes that judge models and put them to use."""
