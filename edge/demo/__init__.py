"""The whole terminal, with no hardware."""
