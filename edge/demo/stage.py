"""A throwaway terminal: real models and daemon, a temporary store, and a virtual relay."""

from __future__ import annotations

import queue
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from edge.config import Config, ModelsConfig, TerminalConfig
from edge.config.door import DoorConfig
from edge.daemon.terminal import Terminal
from edge.demo.relay import VirtualRelay
from edge.operations.arming import arm_by_force
from edge.pipeline import Pipeline
from edge.store.events import Event

UNLOCK_S = 0.3


@dataclass(frozen=True)
class Stage:
    config: Config
    pipeline: Pipeline
    relay: VirtualRelay
    events: queue.SimpleQueue[Event]

    def terminal(self, replayed: bool) -> Terminal:
        return Terminal(self.config, self.pipeline, self.events.put, replayed)

    def decisions(self, wait_s: float) -> Iterator[Event]:
        """The access events since the last call."""
        while True:
            try:
                event = self.events.get(timeout=wait_s)
            except queue.Empty:
                return
            if event.type == "access":
                yield event


@contextmanager
def set_stage(models: ModelsConfig) -> Iterator[Stage]:
    with (
        tempfile.TemporaryDirectory(prefix="nightgate-demo-") as state,
        closing(VirtualRelay()) as relay,
    ):
        config = Config(
            terminal=TerminalConfig(id="demo", state=Path(state)),
            models=models,
            door=DoorConfig(driver="lcus", port=relay.port, unlock_s=UNLOCK_S),
        )
        arm_by_force(config)
        yield Stage(config, Pipeline(config), relay, queue.SimpleQueue())


def summary(event: Event) -> str:
    """Such as `granted: match, Ada`."""
    name = f", {event.person.name}" if event.person else ""
    return f"{event.details['decision']}: {event.details['reason']}{name}"
