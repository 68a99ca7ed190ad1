"""The broker, the fleet, the console, and the terminal as a process."""

from __future__ import annotations

import subprocess
import time
from contextlib import closing
from pathlib import Path

from edge.config.fields import is_loopback
from edge.daemon.console.listener import Listener
from edge.daemon.doctor.findings import Findings, Subject
from edge.fleet import topics
from edge.mqtt.connection import Connection, read_credentials
from edge.operations.control import ask
from edge.operations.fleet.copy import read_membership

SYSTEMD = Path("/run/systemd/system")
SYSTEMCTL_S = 10
ECHO_S = 5.0


def broker(subject: Subject) -> Findings:
    if not (config := subject.config.mqtt):
        yield "skipped", "There is no [mqtt], so events stay in the log."
        return
    if not config.uses_tls and not is_loopback(config.host):
        yield "warning", "Names and the password travel unencrypted. Remove `tls = false`."
    terminal = subject.config.terminal.id
    # With no will and no session, so a running terminal's connection is not touched.
    with closing(Connection(config, read_credentials(config))) as connection:
        if not _may_publish(connection, topics.of(terminal, "answer")):
            rights = "write to" if connection.tells_refusals else "read and write"
            raise connection.error(
                f"refuses messages. Let this user {rights} nightgate/{terminal}/#"
            )
    how = "with" if config.uses_tls else "without"
    yield "ok", f"{config.host} takes this terminal's login and messages, {how} TLS."


def fleet(subject: Subject) -> Findings:
    if membership := read_membership(subject.config):
        yield "ok", f"The key is that of {membership.terminal}."


def console(subject: Subject) -> Findings:
    config = subject.config.console
    if not config.enabled:
        yield "skipped", "It is switched off."
    elif faults := subject.take_faults("console"):
        yield from (("failed", message) for message in faults)
    elif subject.running:
        yield "ok", f"It is served at {ask(subject.config, 'console')[0]}"
    else:
        tls = (config.cert_file, config.key_file) if config.cert_file and config.key_file else None
        Listener(lambda *_: [], config.host, [config.port or 0], tls).close()
        yield "ok", f"It can listen on {config.host}."


def terminal(subject: Subject) -> Findings:
    """With the faults that no other check took."""
    if not (running := subject.running):
        yield "skipped", f"None is running on {subject.state}."
        return
    yield "ok", f"{running.terminal} is running version {running.version}."
    yield from (("failed", message) for message in subject.take_faults(""))
    if running.backlog and subject.config.mqtt:
        yield "warning", f"{running.backlog:,} events wait for the broker. See that this falls."


def service() -> Findings:
    if not SYSTEMD.is_dir():
        yield "skipped", "systemd is not running."
        return
    command = ["systemctl", "show", "nightgate", "-p", "LoadState,UnitFileState,SubState"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=SYSTEMCTL_S)
    unit = dict(line.partition("=")[::2] for line in done.stdout.splitlines())
    if done.returncode:
        yield "warning", f"systemd does not answer ({done.stderr.strip()}). Run this with sudo."
        return
    if unit["LoadState"] == "not-found":
        yield "warning", "It is not installed, so nothing starts at boot. Run `make install`."
        return
    if unit["UnitFileState"] != "enabled":
        yield "failed", "It will not start at boot. Run `sudo systemctl enable nightgate`."
    if unit["SubState"] == "running":
        yield "ok", "It is running."
    elif unit["SubState"] == "dead":
        yield "warning", "It is stopped. Run `sudo systemctl start nightgate`."
    else:
        yield "failed", f"It is not up ({unit['SubState']}). `journalctl -u nightgate` says why."


def _may_publish(connection: Connection, topic: str) -> bool:
    """An empty answer is no event, is not retained, and answers no command."""
    if not connection.tells_refusals:
        connection.subscribe([topic])
    ticket = connection.publish(topic, b"")
    connection.flush()
    if connection.tells_refusals:
        return bool(ticket.accepted)
    deadline_s = time.monotonic() + ECHO_S
    while time.monotonic() < deadline_s:
        if any(connection.receive()):
            return True
    return False
