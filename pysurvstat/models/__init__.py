"""The model families, and what their model and results classes share."""
