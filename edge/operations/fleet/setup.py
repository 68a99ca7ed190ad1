"""Starting a fleet, and letting terminals in and out of it."""

from __future__ import annotations

import getpass
import re
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from edge.config import Config
from edge.config.fields import is_loopback
from edge.config.mqtt import MqttConfig
from edge.errors import InputError, StoreError
from edge.files import replace_file, write_folder
from edge.fleet import certificates, mosquitto
from edge.fleet.messages import Membership
from edge.operations import latches
from edge.operations.audit import audit
from edge.operations.fleet.master import Master, change_key
from edge.operations.fleet.place import (
    AUTHORITY,
    BROKER_FOLDER,
    BROKER_SETTINGS,
    SIGNING_KEY,
    folder_of,
    is_operator,
)
from edge.operations.people import erase
from edge.store import fleet_copy, fleet_master
from edge.store.database import Database, open_database, transaction
from edge.store.fleet_master import Member
from edge.store.wipe import wipe
from edge.validation import revised
from edge.values import Person

# A certificate's name has room for 64 characters, and ours ends in a random part.
_NAME_LENGTH = 50


def start_fleet(config: Config, hosts: Sequence[str], port: int) -> Path:
    """`hosts` are the broker's names, the first being the one to use. Returns its folder."""
    if is_operator(config):
        raise InputError(f"{config.terminal.state} has a fleet already. Nothing was changed.")
    if config.fleet:
        raise InputError("This is a fleet's terminal. Keep the operator's store on a workstation.")
    for host in hosts:
        revised(MqttConfig(host="localhost"), {"host": host, "port": port})
    authority = certificates.new_authority()
    trusted = certificates.certificate_of(authority)
    address = hosts[0] if all(map(is_loopback, hosts)) else ""
    files = {
        SIGNING_KEY: Ed25519PrivateKey.generate().private_bytes_raw(),
        AUTHORITY: authority,
        "ca.pem": trusted,
        "client.pem": certificates.issue(authority, mosquitto.OPERATOR),
        BROKER_SETTINGS: _mqtt_section(hosts[0], port).encode(),
        f"{BROKER_FOLDER}/ca.pem": trusted,
        f"{BROKER_FOLDER}/broker.pem": certificates.issue(authority, "broker", hosts),
        f"{BROKER_FOLDER}/acl": mosquitto.access_list([], []).encode(),
        f"{BROKER_FOLDER}/mosquitto.conf": mosquitto.configuration(
            port, address, getpass.getuser()
        ).encode(),
    }
    with open_database(config.terminal.state) as database:
        with transaction(database):
            change_key(database, config.terminal.state)
            audit(database, config, "fleet_started")
        write_folder(folder_of(config), files, private=True)
    return folder_of(config) / BROKER_FOLDER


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
        files = dict(_certificates(config, login))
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
        write_folder(target, files, private=True)
        write_access_list(database, config)


def retire(config: Config, name: str) -> None:
    with open_database(config.terminal.state) as database, transaction(database):
        Master(database, config)
        if not fleet_master.is_member(database, name):
            raise InputError(f"{name!r} is not in the fleet. `nightgate fleet status` lists it.")
        fleet_master.remove_member(database, name)
        change_key(database, config.terminal.state)
        audit(database, config, "terminal_retired", message=name)
        write_access_list(database, config)


def take_over(database: Database, config: Config, above: int, revoked: set[str]) -> None:
    """Makes a store that is older than its fleet the master again, under a new key."""
    with transaction(database):
        for person_id in revoked:
            if (name := fleet_copy.name_of(database, person_id)) is not None:
                erase(database, config, Person(person_id, name), "revoked")
        fleet_master.renumber(database, change_key(database, config.terminal.state, above), revoked)
        latches.switch(database, config, "restored", on=False)
        audit(database, config, "fleet_taken_over")
        write_access_list(database, config)
    wipe(database, "The revoked people are")


def write_access_list(database: Database, config: Config) -> None:
    members = fleet_master.members(database)
    text = mosquitto.access_list(
        [(member.login, member.id) for member in members if member.public_key],
        [member.login for member in members if not member.public_key],
    )
    folder = folder_of(config) / BROKER_FOLDER
    folder.mkdir(exist_ok=True)
    replace_file(folder / "acl", text.encode())


def _certificates(config: Config, login: str) -> Mapping[str, bytes]:
    path = folder_of(config) / AUTHORITY
    try:
        authority = path.read_bytes()
        own = certificates.issue(authority, login)
        return {"ca.pem": certificates.certificate_of(authority), "client.pem": own}
    except ValueError as error:
        raise StoreError(f"Cannot use {path}: {error}. Restore it from a backup.") from error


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
