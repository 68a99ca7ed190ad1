"""Using the door's board where there may be no daemon."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager

from edge.config import Config
from edge.config.door import DoorConfig
from edge.daemon.control import answering, door_actions
from edge.daemon.door.boards import board_for
from edge.daemon.door.doorway import Doorway
from edge.errors import DoorError, NotRunningError
from edge.operations.control import ask
from edge.store.lock import sole_terminal
from firmware_bridge.errors import RelayError


@contextmanager
def door_at_hand(config: Config) -> Iterator[None]:
    """Inside it, the control socket answers for the door: the daemon's, or else our own."""
    try:
        ask(config, "door")
    except NotRunningError:
        pass
    else:
        yield
        return
    state, doorway = config.terminal.state, Doorway(config, lambda _: None, replayed=False)
    doorway.fitted_door()
    with (
        sole_terminal(state),
        doorway.running(patient=False),
        answering(state, door_actions(doorway)),
    ):
        yield


def switch_relay_off(config: DoorConfig) -> None:
    """Needs no store, which may be what the daemon died of."""
    try:
        with closing(board_for(config)) as board:
            board.open()
    except RelayError as error:
        raise DoorError(f"{error} The relay may still be on.") from error
