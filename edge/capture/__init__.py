"""Frames from cameras, recordings and photo files."""
