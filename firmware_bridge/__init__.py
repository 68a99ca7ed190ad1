"""Door hardware. Knows nothing of faces."""
