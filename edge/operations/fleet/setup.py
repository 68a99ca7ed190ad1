"""Starting a fleet, and letting terminals in and out of it."""

from __future__ import annotations

import os
import re
import secrets
import time
from collections.abc import Sequence
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from edge.config import Config
from edge.config.mqtt import MqttConfig
from edge.errors import InputError
from edge.files import write_folder
from edge.fleet import certificates, mosquitto
from edge.fleet.messages import Index, Membership
from edge.operations import latches
from edge.operations.audit import audit
from edge.operations.fleet.broker import (
    Plan,
    certificates_for,
    make_folder,
    read_plan,
    write_access_list,
)
from edge.operations.fleet.master import Master, change_key
from edge.operations.fleet.place import (
    AUTHORITY,
    BROKER_PLAN,
    BROKER_SETTINGS,
    SIGNING_KEY,
    folder_of,
    is_operator,
)
from edge.operations.people import erase
from edge.operations.rules import change_terms
from edge.store import fleet_master, people
from edge.store.database import Database, open_database, transaction
from edge.store.fleet_master import Member
from edge.store.wipe import wipe
from edge.validation import revised
from edge.values import Person

# A certificate's name has room for 64 characters, and ours ends in a random part.
_NAME_LENGTH = 50


def start_fleet(
    config: Config, hosts: Sequence[str], port: int, folder: Path | None = None
) -> Path:
    """`hosts` are the broker's names, the first being the one to use. Returns the broker's folder.

    In a store that has a fleet, it only makes that folder again.
    """
    if config.fleet:
        raise InputError("This is a fleet's terminal. Keep the operator's store on a workstation.")
    for host in hosts:
        revised(MqttConfig(host="localhost"), {"host": host, "port": port})
    state = config.terminal.state.absolute()
    folder = folder.absolute() if folder else state.with_name(f"{state.name}-broker")
    if folder.exists() and is_operator(config):
        raise InputError(f"{state} has a fleet already, whose broker is in {folder}.")
    if folder.exists() or not os.access(next(filter(Path.exists, folder.parents)), os.W_OK):
        raise InputError(f"Cannot make {folder} for the broker. Name a new folder with --broker.")
    with open_database(state) as database:
        if not is_operator(config):
            _make_keys(database, config, Plan(folder=folder, hosts=list(hosts), port=port))
        make_folder(database, config, read_plan(config).model_copy(update={"folder": folder}))
    return folder


def _make_keys(database: Database, config: Config, plan: Plan) -> None:
    with transaction(database):
        change_key(database, config.terminal.state)
        audit(database, config, "fleet_started")
    authority = certificates.new_authority()
    files = {
        SIGNING_KEY: Ed25519PrivateKey.generate().private_bytes_raw(),
        AUTHORITY: authority,
        "ca.pem": certificates.certificate_of(authority),
        "client.pem": certificates.issue(authority, mosquitto.OPERATOR),
        BROKER_SETTINGS: _mqtt_section(plan.hosts[0], plan.port).encode(),
        BROKER_PLAN: plan.model_dump_json().encode(),
    }
    write_folder(folder_of(config), files, private=True)


def add_member(config: Config, name: str, target: Path, is_viewer: bool) -> None:
    """Writes all that a terminal needs to `target`. Its private keys are kept nowhere else."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise InputError(f"{name!r} cannot be an id. Use up to 64 letters, digits, - and _.")
    if target.exists():
        raise InputError(f"{target} exists. Name a folder that does not.")
    login, key = f"{name[:_NAME_LENGTH]}.{secrets.token_hex(4)}", X25519PrivateKey.generate()
    with open_database(config.terminal.state) as database, transaction(database):
        master = Master(database, config)
        if name.lower() in {member.id.lower() for member in fleet_master.members(database)}:
            raise InputError(f"{name} is in the fleet already. For a new board, retire it first.")
        files = dict(
            zip(("ca.pem", "client.pem"), certificates_for(config, login, []), strict=True)
        )
        if not is_viewer:
            own = Membership(
                terminal=name, operator=master.public_key, private_key=key.private_bytes_raw()
            )
            files["fleet.key"] = own.model_dump_json().encode()
            files["nightgate.toml"] = _terminal_settings(name, master.broker).encode()
        public_key = None if is_viewer else key.public_key().public_bytes_raw()
        floors = [index.version for index in master.indexes()]
        fleet_master.add_member(database, Member(name, login, public_key, floors))
        audit(database, config, "terminal_added", message=name)
        write_access_list(database, config)
        write_folder(target, files, private=True)


def retire(config: Config, name: str) -> None:
    with open_database(config.terminal.state) as database, transaction(database):
        Master(database, config)
        if not fleet_master.is_member(database, name):
            raise InputError(f"{name!r} is not in the fleet. `nightgate fleet status` lists it.")
        fleet_master.remove_member(database, name)
        change_key(database, config.terminal.state)
        audit(database, config, "terminal_retired", message=name)
        write_access_list(database, config)


def take_over(database: Database, config: Config, newer: Sequence[Index]) -> list[Person]:
    """Makes a store that is older than its fleet the master again, under a new key.

    Returns those whom it suspended: they changed since, and this store does not know how.
    """
    revoked = {person_id for index in newer for person_id in index.revoked}
    theirs = {who: version for index in newer for who, version in index.people.items()}
    above = max([int(time.time() * 1000), *(index.version for index in newer)])
    suspended = []
    with transaction(database):
        for person_id, version in fleet_master.versions(database).items():
            if (person := people.by_id(database, person_id)) is None:
                continue
            if person_id in revoked:
                erase(database, config, person, "revoked")
            elif theirs.get(person_id, 0) > version:
                change_terms(database, config, person, {"suspended": True})
                suspended.append(person)
        fleet_master.renumber(database, change_key(database, config.terminal.state, above), revoked)
        latches.switch(database, config, "restored", on=False)
        audit(database, config, "fleet_taken_over", count=len(suspended))
        write_access_list(database, config)
    wipe(database, "The revoked people are")
    return suspended


def _mqtt_section(host: str, port: int) -> str:
    return f'[mqtt]\nhost = "{host}"\nport = {port}\nca_file = "ca.pem"\ncert_file = "client.pem"\n'


def _terminal_settings(name: str, broker: MqttConfig) -> str:
    return f"""\
# Add this terminal's [cameras] and [door]. The other files of this folder stay beside this one.
[terminal]
id = "{name}"

{_mqtt_section(*broker.address)}
[fleet]
key_file = "fleet.key"
# Any of "lockdown", "release", "status" and "unlock".
commands = []
"""
