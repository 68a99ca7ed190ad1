"""What can go wrong with door hardware."""


class RelayError(Exception):
    """The relay board cannot be reached. The message names the cause and the fix."""
