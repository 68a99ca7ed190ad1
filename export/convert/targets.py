"""The machines that a bundle can be made for."""

from __future__ import annotations

from enum import Enum

from edge.values import Runtime


class Target(str, Enum):
    ANY = "any"
    """Holds no copy of the published detector and recogniser: a terminal converts those itself."""
    PI4 = "pi4"
    PI5 = "pi5"
    JETSON = "jetson"
    X86 = "x86"

    @property
    def runtime(self) -> Runtime:
        return "cuda" if self is Target.JETSON else "litert"
