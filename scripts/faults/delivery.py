"""Events through a terminal and a mosquitto that are each killed, again and again, at random."""

from __future__ import annotations

import json
import random
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from rig import NIGHTGATE, SAVE_S, Process, join_fleet, options

from edge.simulate.people import COLLINS
from edge.store import events
from edge.store.database import open_database, transaction

STEP_S, STEPS_A_KILL = 0.05, 40
CAMERA = f'[cameras.vis]\ndriver = "recording"\npath = "{COLLINS.parent}"\nloop = true\n'


def first_deliveries(folder: Path, count: int, kills: int, seed: int) -> list[int]:
    heard, rng = folder / "heard", random.Random(seed)
    with ExitStack() as stack:
        *_, broker = join_fleet(stack, folder, CAMERA)
        database = stack.enter_context(open_database(folder / "gate/state"))
        listen = ("fleet", "events", "--json", "--resume=test", f"--config={folder}/nightgate.toml")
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
    asked = options(__doc__, events=10_000, kills=20)
    with tempfile.TemporaryDirectory() as scratch:
        numbers = first_deliveries(Path(scratch), asked.events, asked.kills, asked.seed)
    order = "in order" if numbers == sorted(numbers) else "OUT OF ORDER"
    print(f"{len(numbers)} of {asked.events} arrived, {order}. Kills of each: {asked.kills}.")
    sys.exit(numbers != list(range(asked.events)))


if __name__ == "__main__":
    main()
