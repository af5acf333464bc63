"""The diagram: its items, the scene that mirrors the document, and the gestures and commands that edit it."""
