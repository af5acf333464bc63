"""The built-in nodes, one package for each tab of the palette."""
