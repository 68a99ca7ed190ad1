"""The `nightgate` command."""
