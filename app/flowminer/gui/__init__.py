"""The editor. The only package that imports Qt."""
