"""Fitting the matcher to a site: the actions, what is stored, and the report."""
