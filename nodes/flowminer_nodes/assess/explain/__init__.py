"""Showing what any model has learned, by asking it about altered rows."""
