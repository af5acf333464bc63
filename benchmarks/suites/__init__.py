"""One module for each suite. Its `measure(bench)` yields a `Result` for each thing it times."""
