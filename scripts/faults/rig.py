"""What the fault scripts share: their options, and the peers that a terminal talks to."""

from __future__ import annotations

import argparse
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from edge.config import Config, load_config
from edge.daemon.terminal import Terminal
from edge.demo.relay import VirtualRelay
from edge.operations.arming import arm_by_force
from edge.operations.enrol import enrol, read_templates
from edge.operations.fleet.setup import add_member, start_fleet
from edge.pipeline import Pipeline
from edge.simulate.people import COLLINS
from edge.values import Band, Image, Pair

NIGHTGATE = str(Path(sys.executable).with_name("nightgate"))
PATIENCE_S = 60.0
# The shipped 60 s and 120 s, shortened so that events both settle and are lost within a run.
SAVE_S, SETTLE_S = 1, 3

Found = TypeVar("Found")


def options(purpose: str | None, **defaults: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=purpose)
    for name, default in {**defaults, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    return parser.parse_args()


def wait_until(condition: Callable[[], Found | None], what: str) -> Found:
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"Waited in vain for {what}.")
        time.sleep(0.02)
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


def configure(folder: Path, sections: str = "") -> Config:
    """Writes `nightgate.toml` there."""
    file = folder / "nightgate.toml"
    file.write_text(f'[terminal]\nid = "gate"\nstate = "state"\n{sections}')
    return load_config(file)


def admit_ada(config: Config, pipeline: Pipeline) -> None:
    enrol(config, pipeline, "Ada", read_templates(pipeline, [COLLINS]))
    arm_by_force(config)


def visit(terminal: Terminal, film: Iterable[dict[Band, Image]], clock: Iterator[float]) -> bool:
    """Returns whether it was granted."""
    before = terminal.gauges.decisions["match"]
    for images in film:
        terminal.handle(Pair(images, next(clock)))
    terminal.end_visit()
    return terminal.gauges.decisions["match"] > before


class Process:
    def __init__(self, stack: ExitStack, *command: str, **options: Any) -> None:
        self._start: Callable[[], subprocess.Popen[bytes]] = lambda: subprocess.Popen(
            command, **{"stderr": subprocess.DEVNULL, **options}
        )
        self.running = self._start()
        stack.callback(self.kill)

    def kill(self) -> None:
        self.running.kill()
        self.running.communicate()

    def restart(self) -> None:
        self.kill()
        self.running = self._start()


def start_broker(stack: ExitStack, folder: Path) -> tuple[Process, str]:
    """A mosquitto on loopback, and the section that names it."""
    port, file = free_port(), folder / "mosquitto.conf"
    file.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    section = f'[mqtt]\nhost = "127.0.0.1"\nport = {port}\n'
    return Process(stack, "mosquitto", "-c", str(file)), section


def join_fleet(
    stack: ExitStack, folder: Path, sections: str = "", state: Path | None = None
) -> tuple[Config, Config, Process]:
    """An operator, its terminal `gate`, and their mosquitto, which saves every second.

    They are configured in `nightgate.toml` and `gate/nightgate.toml`. The gate gets the `sections`.
    """
    operator, port, settings = configure(folder), free_port(), folder / "gate/nightgate.toml"
    home = start_fleet(operator, ["127.0.0.1"], port)
    add_member(operator, "gate", settings.parent, is_viewer=False)
    _replace(home / "mosquitto.conf", "autosave_interval 60", f"autosave_interval {SAVE_S}")
    _replace(settings, "[mqtt]", f"{sections}[mqtt]\nsettle_s = {SETTLE_S}")
    _replace(settings, "[terminal]", f'[terminal]\nstate = "{state or "state"}"')
    _replace(settings, "commands = []", 'commands = ["lockdown", "release"]')
    broker = Process(stack, "mosquitto", "-c", "mosquitto.conf", cwd=home)
    wait_until(lambda: _is_listening(port), "the broker")
    return operator, load_config(settings), broker


def _replace(path: Path, old: str, new: str) -> None:
    path.write_text(path.read_text().replace(old, new))


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Relay:
    """A pseudo-terminal behind a stable name, as udev gives a USB relay board."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self._port, self._pulses, self.is_on = folder / "relay", 0, False
        self._board: VirtualRelay | None = None
        self.section = f'[door]\ndriver = "lcus"\nport = "{self._port}"\nunlock_s = 0.1\n'
        self.plug_in()
        stack.callback(self.unplug)

    def plug_in(self) -> None:
        self._board = VirtualRelay()
        self._port.symlink_to(self._board.port)

    def unplug(self) -> None:
        self.pulses()
        if self._board:
            self._port.unlink()
            self._board.close()
            self._board = None

    def pulses(self) -> int:
        """How often it has been told to switch on. This brings `is_on` up to date too."""
        if self._board and (commands := self._board.received()) != "nothing":
            self._pulses += commands.count("(on)")
            self.is_on = commands.endswith("(on)")
        return self._pulses
