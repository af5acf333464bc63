"""What nodes are made of: data, settings, expressions, fitted steps and results."""
