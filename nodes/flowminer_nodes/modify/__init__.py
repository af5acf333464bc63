"""Nodes that add or change columns."""
