"""Each user action, written once for every front end."""
