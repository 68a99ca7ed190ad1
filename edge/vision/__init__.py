"""Finding, following, aligning and vetting faces."""
