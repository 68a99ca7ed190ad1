"""What an operator and its terminals say to each other, and its cryptography. No I/O."""
