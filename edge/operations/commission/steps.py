"""Commissioning on the terminal's own cameras: its steps, for the console and the command line."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from pydantic import BaseModel

from edge.config import Config
from edge.errors import ConfigError
from edge.values import Band, Mode

_POSES = (
    "straight on",
    "a step nearer",
    "a step further back",
    "a little to the left",
    "a little to the right",
    "close up",
    "a little higher",
    "a little lower",
)
_PEOPLE = (("First person: stand", "live", 8), ("Second person: stand", "live", 8))
_NO_EDGES = "Hold a laser print with a small face and wide margins, its edges far out"
_BY_DAY = (
    ("Hold a printed face", "print", 5),
    (_NO_EDGES, "print", 3),
    ("Hold a face on a screen", "screen", 8),
)
# A screen shows nothing in NIR, and neither does most inkjet colour, so they would prove nothing.
_AT_NIGHT = (("Hold a black-and-white laser print of a face", "print", 12), (_NO_EDGES, "print", 4))


class Step(NamedTuple):
    prompt: str
    kind: str


class Progress(BaseModel, frozen=True):
    mode: Mode
    phase: Literal["waiting", "looking", "testing", "passed", "failed", "stopped"] = "waiting"
    done: int = 0
    """How many steps are behind."""
    advice: str = ""
    """Why the step is asked for again, or why all has stopped."""
    report: str = ""
    path: Path | None = None

    @property
    def is_over(self) -> bool:
        return self.phase in ("passed", "failed", "stopped")


class Guide(Protocol):
    """Leads one commissioning at a time. No call waits for the cameras or the test."""

    def begin(self, mode: Mode) -> None:
        """Faces unlock nothing from now until it is over."""

    def look(self, step: int) -> None:
        """All is set for that step, counted from 0. Any but the awaited one is ignored."""

    def progress(self) -> Progress | None: ...

    def cancel(self) -> None: ...


def steps_of(mode: Mode) -> list[Step]:
    return [
        Step(f"{action}, {_POSES[number % len(_POSES)]}.", kind)
        for action, kind, count in (*_PEOPLE, *(_AT_NIGHT if mode == "nir" else _BY_DAY))
        for number in range(count)
    ]


def modes_for(config: Config, band: Band | None) -> list[Mode]:
    """Each mode that the fitted cameras have, or only `band`'s."""
    fitted = config.cameras.fitted
    if not fitted or (band and band not in fitted):
        raise ConfigError(
            f"No {band + ' ' if band else ''}camera is configured. Add it under [cameras], or "
            "commission from recordings with --live and --attack."
        )
    possible = config.cameras.modes
    return [mode for mode in possible if band is None or (mode == "nir") == (band == "nir")]


def last_report(config: Config, mode: Mode) -> str | None:
    """In Markdown."""
    paths = (config.terminal.state / "reports").glob(f"commission-{mode}-*.md")
    with suppress(ValueError, OSError):
        return max(paths, key=lambda path: path.stat().st_mtime).read_text(encoding="utf-8")
    return None
