"""All of a terminal that needs no face: its log, its conditions and its door."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager

from edge.access.rules import Terms
from edge.config import Config
from edge.daemon.conditions import ConditionsKeeper
from edge.daemon.door.thread import Admission, Door
from edge.daemon.journal import DOOR_ANSWER_S, Journal
from edge.daemon.orders import Orders
from edge.errors import DoorError
from edge.operations.admission import card_of
from edge.operations.audit import actor
from edge.store.events import Event
from edge.validation import revised

JOURNAL_FINISH_S = 15.0


class Doorway:
    def __init__(self, config: Config, on_event: Callable[[Event], None], replayed: bool) -> None:
        self.journal = Journal(config, on_event, replayed)
        self.orders = Orders(self.journal)
        self.keeper = ConditionsKeeper(self.journal, self.orders)
        self.door = self._door_for(config)

    @contextmanager
    def running(self, patient: bool) -> Iterator[None]:
        """If `patient`, a missing board is a fault, and no reason not to start."""
        if self.door and not patient:
            self.door.connect()
        with ExitStack() as stack:
            self.journal.start()
            stack.callback(self.journal.stop, JOURNAL_FINISH_S)
            for worker in (self.orders, self.keeper):
                worker.start()
                stack.callback(worker.stop, 1.0)
            if self.door:
                self.door.start()
            stack.callback(self._close_door)
            yield

    def reconfigure(self, config: Config) -> None:
        """A door whose settings are the same carries on untouched."""
        if config.door != self.journal.config.door:
            new = self._door_for(config)
            self._close_door()
            self.journal.clear_fault("relay")
            self.door = new
            if new:
                new.start()
        self.journal.config = config

    def fitted_door(self) -> Door:
        if self.door is None:
            raise DoorError("This terminal has no door. Add [door] to its configuration.")
        return self.door

    def unlock(self, card: str | None = None) -> None:
        """For an operator. With a `card`, its number goes to the panel instead."""
        door, config = self.fitted_door(), self.journal.config
        if "lockdown" in self.keeper.latest.latches:
            raise DoorError("The door is locked down. Release it first.")
        admission = Admission(card=card_of(config, revised(Terms(), {"card": card})))
        if admission.card is None and (card or door.config.card_bits):
            raise DoorError("A panel needs a card number that fits its format, and a relay none.")
        done = door.admit(admission)
        self.journal.record("door", None, done, reason="unlock", by=actor(), unlocked=False)
        if not (wait([done], DOOR_ANSWER_S).done and any(done.result().values())):
            fault = self.journal.faults.get("relay", "Check its cable.")
            raise DoorError(f"The door's board did not take it. {fault}")

    def _close_door(self) -> None:
        if self.door:
            self.door.close()

    def _door_for(self, config: Config) -> Door | None:
        return Door(config.door, self.journal, self.keeper) if config.door else None
