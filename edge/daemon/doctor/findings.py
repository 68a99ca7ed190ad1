"""What a check is given, and what it yields."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from edge.config import Config
from edge.errors import NotRunningError, StoreError
from edge.operations.control import ask
from edge.operations.status import Status
from edge.store.readonly import is_held

Level = Literal["ok", "warning", "failed", "skipped"]
Findings = Iterator[tuple[Level, str]]
"""A warning or a failure names its cause and its fix."""


@dataclass(frozen=True)
class Finding:
    check: str
    status: Level
    message: str


class Subject:
    """The terminal that is being checked."""

    def __init__(self, config: Config) -> None:
        self.config, self.state = config, config.terminal.state

    @property
    def running(self) -> Status | None:
        """None only if the devices are free to open. If that is unsure, it raises."""
        if isinstance(self._answer, Exception):
            raise self._answer
        if self._answer is None and is_held(self.state):
            raise StoreError(
                f"A terminal is starting on {self.state}, or a replay or commissioning runs "
                "there. Try again when that is over."
            )
        return self._answer

    def take_faults(self, *prefixes: str) -> list[str]:
        """The running terminal's, by the start of their reason. Each is handed out once."""
        faults = self._answer.faults if isinstance(self._answer, Status) else {}
        return [faults.pop(reason) for reason in list(faults) if reason.startswith(prefixes)]

    @cached_property
    def _answer(self) -> Status | Exception | None:
        try:
            return Status.model_validate(ask(self.config, "status"))
        except NotRunningError:
            return None
        except StoreError as error:
            return error
        except Exception:
            return StoreError(
                f"A door test, or a terminal of another version, is running on {self.state}. "
                "End the test, or restart the terminal."
            )
