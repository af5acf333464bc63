"""The Plot node and its charts."""
