"""Setting up a node. Everything here is built from the schema of its settings."""

from flowminer.gui.properties.import_dialog import ImportDialog
from flowminer.gui.properties.panel import PropertyPanel

__all__ = ["ImportDialog", "PropertyPanel"]
