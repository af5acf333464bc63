"""Importing Enterprise Miner's diagrams. `components` is the table to extend; `conversion.convert` is the way in."""
