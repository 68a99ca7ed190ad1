"""Keeping one list of people across many terminals."""
