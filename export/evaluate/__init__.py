"""Error rates of a bundle, through the terminal's own pipeline."""
