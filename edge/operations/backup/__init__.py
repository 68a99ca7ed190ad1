"""Backing a terminal up in one encrypted file, and restoring it."""
