"""Enrolling and updating many people, from a spreadsheet or a folder."""
