"""`nightgate init`: from what is plugged in to a configuration file."""
