"""Nodes that bring rows in, choose among them and combine tables."""
