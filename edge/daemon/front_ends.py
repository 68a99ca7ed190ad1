"""Starting all that talks to the outside."""

from __future__ import annotations

from edge.daemon.console.serving import serving_console
from edge.daemon.control import answering, door_actions
from edge.daemon.desk import Desk
from edge.daemon.link import Link
from edge.daemon.purge import Purger
from edge.daemon.terminal import Terminal


def open_front_ends(terminal: Terminal, replay: bool = False) -> None:
    """They close with the terminal. A replay only delivers its events."""
    config, stack, desk = terminal.config, terminal.front_ends, Desk(terminal)
    if config.mqtt:
        link = Link(config.mqtt, desk, terminal.pipeline, events_only=replay)
        link.start()
        stack.callback(link.close)
    if replay:
        return
    purger = Purger(desk)
    purger.start()
    stack.callback(purger.stop, 2.0)
    actions = {**door_actions(terminal.doorway), "status": desk.status}
    actions |= {"lockdown": desk.lock_down, "hold": desk.hold}
    actions |= stack.enter_context(serving_console(desk))
    stack.enter_context(answering(config.terminal.state, actions))
