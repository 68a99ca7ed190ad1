"""Training data, and the split that keeps test people out of it."""
