"""Judging models on folds."""
