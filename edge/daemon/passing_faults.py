"""Faults that show in single frames, and are over once they have not shown for a while."""

from __future__ import annotations

from edge.daemon.journal import Journal
from edge.daemon.worker import describe

# So that a fault which comes and goes with the light is not logged at every frame.
LINGER_S = 60.0


class PassingFaults:
    def __init__(self, journal: Journal) -> None:
        self._journal, self._now_s = journal, 0.0
        self._seen_s: dict[str, float] = {}

    def pass_time(self, now_s: float) -> None:
        self._now_s = now_s
        for reason, seen_s in list(self._seen_s.items()):
            if now_s - seen_s > LINGER_S:
                del self._seen_s[reason]
                self._journal.clear_fault(reason)

    def note(self, reason: str, message: str) -> None:
        if reason not in self._seen_s:
            self._journal.report_fault(reason, message)
        self._seen_s[reason] = self._now_s

    def note_failure(self, error: Exception) -> None:
        self.note("decision", f"{describe(error)} Nobody is let in meanwhile.")
