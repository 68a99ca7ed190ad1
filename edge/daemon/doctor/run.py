"""Running every check, so that none hides another."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from edge.config import DEFAULT_FILE, load_config
from edge.daemon.doctor import devices, services, stored
from edge.daemon.doctor.findings import Finding, Findings, Subject
from edge.daemon.worker import describe
from edge.errors import ConfigError

Checks = dict[str, Callable[[], Findings]]


def examine(file: Path | None) -> Iterator[Finding]:
    try:
        subject = Subject(load_config(file))
    except ConfigError as error:
        yield Finding("configuration", "failed", str(error))
        yield from _without_configuration()
    else:
        yield from run_checks(_checks(subject, file))


def run_checks(checks: Checks) -> Iterator[Finding]:
    """A cause that stops several checks is told once."""
    first_told: dict[str, str] = {}
    for name, check in checks.items():
        try:
            for status, message in check():
                yield Finding(name, status, message)
        except Exception as error:
            is_path = isinstance(error, OSError)
            message = f"{error}. Check that path and its owner." if is_path else describe(error)
            if (first := first_told.setdefault(message, name)) == name:
                yield Finding(name, "failed", message)
            else:
                yield Finding(name, "skipped", f"It needs the fix under `{first}`.")


def _checks(subject: Subject, file: Path | None) -> Checks:
    cameras = {f"camera {b}": partial(devices.camera, b) for b in subject.config.cameras.fitted}
    of_subject: dict[str, Callable[[Subject], Findings]] = {
        "configuration": partial(_configuration, file),
        "state": stored.state_folder,
        "disk": stored.disk,
        "database": stored.database,
        "key": stored.key,
        "models": stored.models,
        **cameras,
        "gpio": devices.pins,
        "door": devices.door,
        "arming": stored.arming,
        "latches": stored.latched,
        "clock": stored.time_source,
        "time zone": stored.time_zone,
        "broker": services.broker,
        "fleet": services.fleet,
        "console": services.console,
        "terminal": services.terminal,
    }
    checks: Checks = {name: partial(check, subject) for name, check in of_subject.items()}
    return checks | {"heat": devices.heat, "service": services.service}


def _configuration(file: Path | None, subject: Subject) -> Findings:
    if file or DEFAULT_FILE.exists():
        yield "ok", f"{file or DEFAULT_FILE} is valid."
    else:
        yield "failed", f"There is no {DEFAULT_FILE}. Run `nightgate init`, or use --config."
        return
    if not subject.config.cameras.fitted:
        yield "failed", "It names no camera. Run `nightgate init`, or add [cameras.nir]."


def _without_configuration() -> Iterator[Finding]:
    """Defaults would check another terminal. An installed one's folder is known all the same."""
    known = {"heat", "service"}
    if os.environ.get("NIGHTGATE_STATE"):
        known |= {"state", "disk", "database", "key", "latches", "terminal"}
    checks = _checks(Subject(load_config(Path(os.devnull))), None)
    yield from run_checks({name: check for name, check in checks.items() if name in known})
    yield Finding("the rest", "skipped", "It needs the fix under `configuration`.")
