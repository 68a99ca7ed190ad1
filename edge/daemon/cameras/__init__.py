"""The cameras' threads: reading, watching and reopening them, and their light."""
