"""Workflows and how they run: the graph, its file, the cache, replay and the worker process."""
