"""Showing what a node has to say. Rows, answers and pictures all come from the worker."""

from flowminer.gui.results.export import export_all_charts
from flowminer.gui.results.view import ResultsView

__all__ = ["ResultsView", "export_all_charts"]
