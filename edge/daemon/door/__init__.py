"""The door's thread, and all that a terminal needs to work it."""
