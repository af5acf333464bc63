"""Nodes for getting to know the data."""
