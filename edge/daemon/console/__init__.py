"""Serving the web console: its ports, its certificate and its heavy jobs."""
