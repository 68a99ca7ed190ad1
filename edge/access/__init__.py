"""Evidence and rules. Pure logic: no I/O, and time is passed in."""
