"""The `nightgate-export` command."""
