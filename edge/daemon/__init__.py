"""The running terminal. Only this package owns threads and devices."""
