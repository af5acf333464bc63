"""Printing a model as code that scores without FlowMiner. One printer for each language.

This module is free of heavy imports, so that the window can list the choices.
"""

EXPORT_KINDS = ("model", "python", "sql")
DIALECT_NAMES = ("postgres", "sqlite", "duckdb", "spark", "databricks")
DEFAULT_DIALECT, DEFAULT_TABLE = "postgres", "data"
