"""What runs on the terminal. Nothing here imports torch."""
