"""The state folder, what it holds, and the models."""

from __future__ import annotations

import os
import pwd
import shlex
import shutil
from contextlib import closing, suppress
from pathlib import Path

from edge.bundle.loader import Bundle
from edge.daemon.doctor.findings import Findings, Subject
from edge.errors import StoreError
from edge.operations import clock, latches
from edge.pipeline import Pipeline
from edge.store import commissions, modes, people, settings, templates, terms, vault
from edge.store.database import FILE_NAME, KEY_NAME
from edge.store.readonly import CHECK_S, blank, is_sound, read_database

FULL_MB, LOW_MB = 50, 500
_LIFTED_BY = {
    "lockdown": "When the lockdown should end, run `nightgate door release`.",
    "tamper": "Check and close the housing, then run `nightgate door clear-tamper`.",
    "restored": "Let it sync with its fleet, or run `nightgate restore --accept`.",
}


def state_folder(subject: Subject) -> Findings:
    state, quoted = subject.state, shlex.quote(str(subject.state))
    nearest = _nearest_existing(state)
    owner = _user(nearest.stat().st_uid)
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        fix = f"Run as {owner}, check that the disk is not read-only, or change terminal.state."
        yield "failed", f"{nearest} is no folder that this user can write in. {fix}"
    elif nearest != state:
        yield (
            "warning",
            f"{state} does not exist. First use makes it; if it should, check the path.",
        )
    elif stray := _strays(state):
        yield "failed", f"{stray[0]} is not {owner}'s. Run `sudo chown -R {owner} {quoted}`."
    elif state.stat().st_uid != os.geteuid():
        yield "warning", f"{state} is {owner}'s. Run this as {owner}, to test that user's rights."
    else:
        yield "ok", f"{state} belongs to {owner}."
    if state.is_dir() and state.stat().st_mode & 0o077:
        yield "failed", f"Other users can reach {state}. Run `chmod 700 {quoted}`."


def disk(subject: Subject) -> Findings:
    free_mb = shutil.disk_usage(_nearest_existing(subject.state)).free // 2**20
    if free_mb >= LOW_MB:
        yield "ok", f"{free_mb:,} MB are free."
    else:
        fix = "A full disk loses events and changes. Free some space, or set privacy.events_days."
        yield "failed" if free_mb < FULL_MB else "warning", f"Only {free_mb} MB are free. {fix}"


def database(subject: Subject) -> Findings:
    path = subject.state / FILE_NAME
    with read_database(subject.state) as stored:
        sound, count = is_sound(stored), len(templates.owners(stored))
    if sound is None:
        yield "skipped", f"{path} opens, but is too large to search for damage in {CHECK_S:g} s."
    elif not sound:
        yield "failed", f"{path} is damaged. Replace the card, and use `nightgate restore`."
    elif count:
        yield "ok", f"It is sound. People with photos: {count:,}."
    else:
        yield "warning", "Nobody is enrolled. Run `nightgate people add NAME PHOTO`."


def key(subject: Subject) -> Findings:
    with read_database(subject.state) as stored:
        owners = templates.owners(stored)
        is_needed = owners or commissions.models(stored) or settings.read(stored, "fleet_key")
        # `Vault` would make one.
        if not is_needed and not (subject.state / KEY_NAME).exists():
            yield "ok", "None is needed yet. The first enrolment makes it."
            return
        opener = vault.Vault(subject.state, stored)
        commissions.load(stored, opener)
        if owners and (listed := people.get(stored, min(owners))):
            templates.photos_of(stored, opener, listed.person)
    yield "ok", "It fits the database."


def models(subject: Subject) -> Findings:
    bundle = Bundle.of(subject.config)
    bundle.files()
    theirs = {role: e.hub_repo for role, e in bundle.manifest.models.items() if e.hub_repo}
    # Reading one would download it.
    missing = [role for role in theirs if not os.path.lexists(bundle.path(role))]
    for role in missing:
        fix = f"With no network, copy it there from https://huggingface.co/{theirs[role]}."
        yield "failed", f"{bundle.path(role)} is missing. First use downloads it. {fix}"
    if missing:
        return
    for role in theirs:
        bundle.content(role)
    # Loading them again would take a running terminal's processor and memory.
    with suppress(StoreError):
        if subject.running is None:
            Pipeline(subject.config)
            yield "ok", f"Those of {bundle.folder} pass their known-answer tests."
            return
    yield "ok", f"Those of {bundle.folder} have the right hashes."


def arming(subject: Subject) -> Findings:
    with read_database(subject.state) as stored:
        armed = modes.armed(stored)
    for mode in subject.config.cameras.modes:
        if mode not in armed:
            yield (
                "warning",
                f"Mode {mode} is not armed, and never unlocks. Run `nightgate commission`.",
            )
        elif armed[mode] == "forced":
            yield (
                "warning",
                f"Mode {mode} was armed by force, untested. Run `nightgate commission`.",
            )
        else:
            yield "ok", f"Mode {mode} is armed ({armed[mode]})."


def latched(subject: Subject) -> Findings:
    with read_database(subject.state) as stored:
        held = sorted(latches.in_force(stored))
    for latch in held:
        yield "failed", f"Nobody is let in ({latch}). {_LIFTED_BY[latch]}"
    if not held:
        yield "ok", "No lockdown, tamper alarm or restore stops entry."


def time_source(subject: Subject) -> Findings:
    config = subject.config
    with closing(blank()) as empty:
        source, matters = clock.trusted_by(empty, config), False
    # The database has its own check, and only adds to this one.
    with suppress(StoreError, OSError), read_database(subject.state) as stored:
        source, matters = clock.trusted_by(stored, config), terms.any_limited_in_time(stored)
    subject.take_faults("clock")
    if source:
        yield "ok", f"The time is trusted ({source})."
    elif clock.utc_now() < clock.EARLIEST:
        yield "failed", f"It is not {clock.utc_now():%Y} any more. Connect NTP, or set the date."
    else:
        yield (
            "failed" if matters else "warning",
            "Nothing vouches for the time, so anyone with hours or dates is denied. Connect NTP, "
            "list a battery in clock.trust, or check the time and run `nightgate clock trust`.",
        )


def time_zone(subject: Subject) -> Findings:
    now = clock.local_now(subject.config)
    told = f"It is {now:%Y-%m-%d %H:%M} in {now.tzinfo}."
    if not subject.config.clock.zone and now.tzname() == "UTC":
        yield "warning", f"{told} Hours and dates follow that. Set clock.zone to this site's."
    else:
        yield "ok", told


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.absolute().parents) if os.path.lexists(each))


def _strays(state: Path) -> list[Path]:
    """As a command leaves them that was run as root. A mounted disk has its own lost+found."""
    inside = (path for path in state.rglob("*") if path.name != "lost+found")
    return [path for path in inside if path.lstat().st_uid != state.stat().st_uid]


def _user(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
