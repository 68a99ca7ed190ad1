"""Returning freed memory to the system."""

import ctypes


def give_back_memory() -> None:
    """glibc would otherwise keep it."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
