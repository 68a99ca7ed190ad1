"""`nightgate run` on a small ext4 disk of its own that is full, or read-only.

It needs root, for a loop mount in a private mount namespace. Two simulated visitors come round
again and again: Ada is the terminal's own, and Ben is the fleet's. What happens to them is read
from the broker, and from the relay.
"""

from __future__ import annotations

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import cv2
from rig import NIGHTGATE, Process, Relay, admit_ada, free_port, join_fleet, options, wait_until

from edge.demo.visits import SCRIPTS, act_out
from edge.fleet import topics
from edge.mqtt.operator import as_operator, command
from edge.mqtt.sync import sync
from edge.operations import latches
from edge.operations.accounts import set_password
from edge.operations.enrol import enrol, read_templates
from edge.operations.people import list_people, remove_person
from edge.operations.rules import set_terms
from edge.pipeline import Pipeline
from edge.simulate.people import HOPPER
from edge.store import modes
from edge.store.database import now, open_database

# What befalls the disk, how the daemon last ended if it starts on it so, and who gives the orders.
CASES = (
    ("full", "stopped", "command line"),
    ("read-only", "killed", "console"),
    ("full", None, "console"),
    ("failed", None, "command line"),
    ("full", "killed", "console"),
    ("read-only", "stopped", "command line"),
    ("failed", "killed", "console"),
    ("failed", "stopped", "command line"),
)
ORDERS = {
    "lockdown": ("door lockdown", "/door/lockdown"),
    "release": ("door release", "/door/release"),
    "disarm": ("disarm vis", "/commission/disarm/vis"),
    "suspend": ("people set Ada --suspend", "/people/Ada/suspend"),
    "erase": ("people remove Ada", "/people/Ada/erase"),
}
UNSAVED = re.compile("not saved")
SIGN_IN = {"user": "admin", "password": "a made-up password"}
INSIDE = "NIGHTGATE_OWN_MOUNTS"

Outcome = tuple[str | None, str, bool]
"""The person, the reason, and whether the door was unlocked."""


class Disk:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self.path, image = folder / "disk", folder / "disk.img"
        self.path.mkdir()
        _run("mkfs.ext4", "-q", "-m0", image, "16M")
        _run("mount", "-o", "loop,errors=remount-ro", image, self.path)
        stack.callback(_run, "umount", "--lazy", self.path)

    def spoil(self, how: str) -> None:
        """A disk that has `failed` is one that ext4 made read-only itself, after an error."""
        os.sync()
        if how != "full":
            _run("mount", "-o", "remount,abort" if how == "failed" else "remount,ro", self.path)
            return
        for size in (2**16, 2**10):
            with suppress(OSError), (self.path / "filler").open("ab", buffering=0) as filler:
                while True:
                    filler.write(bytes(size))
            os.sync()

    def mend(self) -> None:
        _run("mount", "-o", "remount,rw", self.path)
        (self.path / "filler").unlink(missing_ok=True)


def _run(*words: str | Path) -> None:
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


class Gate:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self.disk, self._relay, self._port = Disk(stack, folder), Relay(stack, folder), free_port()
        camera = f'[cameras.vis]\ndriver = "recording"\npath = "{folder}/film"\nloop = true\n'
        sections = f"{camera}fps = 10\n{self._relay.section}[console]\nport = {self._port}\n"
        self.operator, self.config, _ = join_fleet(stack, folder, sections, self.disk.path / "s")
        pipeline = Pipeline(self.config)
        _film(folder / "film", pipeline)
        admit_ada(self.config, pipeline)
        set_password(self.config, SIGN_IN["user"], SIGN_IN["password"])
        enrol(self.operator, pipeline, "Ben", read_templates(pipeline, [HOPPER]))
        sync(self.operator)
        _, self._broker = stack.enter_context(as_operator(self.operator))
        self._broker.subscribe([topics.of("gate", "event"), topics.of("gate", "state")])
        self.events: list[dict[str, Any]] = []
        self.state: dict[str, Any] = {"faults": {}}
        self._option = f"--config={folder}/gate/nightgate.toml"
        self.daemon = Process(stack, NIGHTGATE, "run", self._option)

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        def has_come() -> bool:
            while heard := list(self._broker.receive(0.02)):
                for message in heard:
                    if message.topic.endswith("state"):
                        self.state = json.loads(message.payload)
                    else:
                        self.events.append(json.loads(message.payload))
            return bool(condition())

        try:
            wait_until(has_come, what)
        except TimeoutError as error:
            raise AssertionError(f"{error} The terminal's state: {self.state}") from None

    def wait_for_fault(self, reason: str) -> None:
        self.wait_for(lambda: reason in self.state["faults"], f"the fault {reason}")

    def expect(self, *wanted: Outcome) -> None:
        """From this moment, with no other unlocking."""
        since, pulses, seen = now(), self._relay.pulses(), set[Outcome]()

        def all_came() -> bool:
            visits = (e for e in self.events if e["type"] == "access" and e["time"] > since)
            seen.update((each["person"], each["reason"], each["unlocked"]) for each in visits)
            return seen >= set(wanted)

        self.wait_for(all_came, str(wanted))
        assert {each for each in seen if each[2]} <= set(wanted), seen
        assert (self._relay.pulses() > pulses) == any(each[2] for each in wanted), wanted

    def order(self, name: str, by: str) -> str:
        """Returns what the operator is told."""
        words, page = ORDERS[name]
        if by == "command line":
            done = subprocess.run([NIGHTGATE, *words.split(), self._option], capture_output=True)
            return (done.stdout + done.stderr).decode()
        _, cookie = self._ask("POST", "/sign-in", {}, urlencode(SIGN_IN))
        headers = {"Cookie": cookie.partition(";")[0]}
        (token,) = re.findall('csrf-token" content="(.+)"', self._ask("GET", "/door", headers)[0])
        return self._ask("POST", page, headers | {"X-CSRF-Token": token})[0]

    def _ask(self, how: str, page: str, headers: dict[str, str], form: str = "") -> tuple[str, str]:
        own = {"X-CSRF-Token": "", "Content-Type": "application/x-www-form-urlencoded"}
        with closing(http.client.HTTPConnection("127.0.0.1", self._port)) as line:
            line.request(how, page, form, own | headers)
            reply = line.getresponse()
            return reply.read().decode(), reply.headers.get("Set-Cookie", "")


def _film(folder: Path, pipeline: Pipeline) -> None:
    folder.mkdir()
    ada, ben = (list(act_out(SCRIPTS[each], pipeline.detector)) for each in (0, 2))
    images = [moment["vis"] for moment in ada[:5] + ben[:5]]
    for number, image in enumerate(images + [images[0] * 0 + 120] * 12):
        cv2.imwrite(str(folder / f"{number:02}.jpg"), image)


def live_through(gate: Gate, how: str, last_end: str | None, by: str) -> None:
    both_get_in = ("Ada", "match", True), ("Ben", "match", True)
    gate.expect(*both_get_in)
    if last_end:
        gate.daemon.running.send_signal(9 if last_end == "killed" else 15)
        gate.daemon.running.wait()
    gate.disk.spoil(how)
    if last_end:
        gate.daemon.restart()
    gate.wait_for_fault("disk")
    gate.wait_for_fault("log")
    gate.expect(*both_get_in)

    def order(name: str, *outcomes: Outcome) -> None:
        assert UNSAVED.search(told := gate.order(name, by)), told
        gate.expect(*outcomes)
        gate.wait_for_fault("unsaved")

    order("lockdown", ("Ada", "lockdown", False), ("Ben", "lockdown", False))
    gate.order("release", by)
    gate.expect(*both_get_in)
    order("disarm", ("Ada", "match", False), ("Ben", "match", False))
    order("suspend", ("Ada", "suspended", False), ("Ben", "match", False))
    order("erase", (None, "unknown_person", False), ("Ben", "match", False))
    set_terms(gate.operator, "Ben", {"suspended": True})
    sync(gate.operator)
    gate.wait_for_fault("fleet_unsaved")
    gate.expect(("Ben", "suspended", False))
    remove_person(gate.operator, "Ben")
    sync(gate.operator)
    count = len(gate.events)
    gate.wait_for(lambda: _ends_with_strangers(gate.events[count:]), "Ben to be a stranger")
    (answer,) = command(gate.operator, "lockdown", None).values()
    assert answer, "The terminal did not answer."
    assert UNSAVED.search(answer.message), answer
    gate.wait_for(lambda: gate.state["latches"] == ["lockdown"], "the lockdown")


def _ends_with_strangers(events: list[dict[str, Any]]) -> bool:
    return [e["reason"] for e in events if e["type"] == "access"][-3:] == ["unknown_person"] * 3


def recover(gate: Gate) -> None:
    """With the disk mended, the same daemon saves all that waited."""
    heard = {each["id"] for each in gate.events}
    gate.disk.mend()
    # Reopening the store can deny one frame, whose fault is shown for a minute.
    gate.wait_for(lambda: gate.state["faults"].keys() <= {"decision"}, "the faults to end")
    gate.wait_for(lambda: not list_people(gate.config), "both to be erased")
    with open_database(gate.config.terminal.state) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert latches.in_force(database) == {"lockdown"}
        assert "vis" not in modes.armed(database)
        assert heard <= {each for (each,) in database.execute("SELECT id FROM events")}


def main() -> None:
    asked = options(__doc__, first=0, cases=len(CASES))
    if INSIDE not in os.environ:
        again = ["unshare", "--mount", sys.executable, *sys.argv]
        os.execvpe(again[0], again, os.environ | {INSIDE: "1"})
    for how, last_end, by in CASES[asked.first :][: asked.cases]:
        with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
            gate = Gate(stack, Path(scratch))
            live_through(gate, how, last_end, by)
            # Only a check of the file system, unmounted, mends one that has failed.
            if how != "failed":
                recover(gate)
        when = f"at a start after being {last_end}" if last_end else "while running"
        print(f"{how}, {when}, orders from the {by}: passed", flush=True)


if __name__ == "__main__":
    main()
