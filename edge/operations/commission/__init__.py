"""Commissioning: adapt liveness to this site, test it, and arm the mode if it passes."""
