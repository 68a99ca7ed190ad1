"""Starting all that talks to the outside."""

from __future__ import annotations

from contextlib import closing

from edge.daemon.control import answering, door_actions
from edge.daemon.delivery import Delivery
from edge.daemon.desk import Desk
from edge.daemon.terminal import Terminal


def open_front_ends(terminal: Terminal, replay: bool = False) -> None:
    """They close with the terminal. A replay only delivers its events."""
    config, stack, desk = terminal.config, terminal.front_ends, Desk(terminal)
    if config.mqtt:
        delivery = Delivery(config.mqtt, config.terminal.id, config.terminal.state)
        delivery.start()
        stack.enter_context(closing(delivery))
    if replay:
        return
    actions = {**door_actions(terminal.doorway), "status": desk.status, "lockdown": desk.lock_down}
    stack.enter_context(answering(config.terminal.state, actions))
