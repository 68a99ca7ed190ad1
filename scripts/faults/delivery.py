"""Events through a terminal and a mosquitto that are each killed, again and again, at random."""

from __future__ import annotations

import argparse
import json
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from edge.config import Config, TerminalConfig
from edge.operations.fleet.setup import add_member, start_fleet
from edge.simulate.people import COLLINS
from edge.store import events
from edge.store.database import open_database, transaction

NIGHTGATE = str(Path(sys.executable).with_name("nightgate"))
# The shipped 60 s and 120 s, shortened so that events both settle and are lost within the run.
SAVE_S, SETTLE_S = 1, 3
STEP_S, STEPS_A_KILL = 0.05, 40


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


def set_up(folder: Path) -> Path:
    """Returns the broker's folder."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    operator = Config(terminal=TerminalConfig(state=folder / "operator"))
    broker = start_fleet(operator, ["127.0.0.1"], port)
    add_member(operator, "gate", folder / "gate", is_viewer=False)
    _replace(broker / "mosquitto.conf", "autosave_interval 60", f"autosave_interval {SAVE_S}")
    settings = folder / "gate/nightgate.toml"
    _replace(settings, "[mqtt]", f"[mqtt]\nsettle_s = {SETTLE_S}")
    camera = f'[cameras.vis]\ndriver = "recording"\npath = "{COLLINS.parent}"\nloop = true\n'
    _replace(settings, "[terminal]", f'{camera}[terminal]\nstate = "state"')
    (folder / "operator.toml").write_text('[terminal]\nstate = "operator"\n')
    return broker


def _replace(path: Path, old: str, new: str) -> None:
    path.write_text(path.read_text().replace(old, new))


def first_deliveries(folder: Path, count: int, kills: int, seed: int) -> list[int]:
    broker_folder, heard, rng = set_up(folder), folder / "heard", random.Random(seed)
    with ExitStack() as stack, open_database(folder / "gate/state") as database:
        broker = Process(stack, "mosquitto", "-c", "mosquitto.conf", cwd=broker_folder)
        listen = ("fleet", "events", "--json", "--resume=test", f"--config={folder}/operator.toml")
        output = stack.enter_context(heard.open("w"))
        reader = Process(stack, NIGHTGATE, *listen, stdout=output, stderr=subprocess.PIPE)
        terminal = Process(stack, NIGHTGATE, "run", f"--config={folder}/gate/nightgate.toml")
        next(line for line in reader.running.stderr or () if b"Listening" in line)
        # Until the broker has saved that subscription, a kill would make it forget.
        time.sleep(2.5 * SAVE_S)
        steps = 2 * kills * STEPS_A_KILL
        victims = dict(
            zip(rng.sample(range(steps), 2 * kills), [broker, terminal] * kills, strict=True)
        )
        for step in range(steps):
            with transaction(database):
                for number in range(count * step // steps, count * (step + 1) // steps):
                    event = events.Event("alert", {"reason": "test", "count": number})
                    events.append(database, event, to_send=True)
            if step in victims:
                victims[step].restart()
            time.sleep(STEP_S)
        deadline_s = time.monotonic() + 60
        while len(_numbers(heard)) < count and time.monotonic() < deadline_s:
            time.sleep(0.2)
        return _numbers(heard)


def _numbers(heard: Path) -> list[int]:
    lines = map(json.loads, heard.read_text().split("\n")[:-1])
    return [event["count"] for event in lines if event["reason"] == "test"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in ("events", 10_000), ("kills", 20), ("seed", 0):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        numbers = first_deliveries(Path(scratch), options.events, options.kills, options.seed)
    order = "in order" if numbers == sorted(numbers) else "OUT OF ORDER"
    print(f"{len(numbers)} of {options.events} arrived, {order}. Kills of each: {options.kills}.")
    sys.exit(numbers != list(range(options.events)))


if __name__ == "__main__":
    main()
