"""The broker's folder. It lies outside the store, so that no restore takes the broker back too."""

from __future__ import annotations

import getpass
from pathlib import Path

from pydantic import BaseModel

from edge.config import Config
from edge.config.fields import is_loopback
from edge.errors import StoreError
from edge.files import replace_file, write_folder
from edge.fleet import certificates, mosquitto
from edge.operations.fleet.place import AUTHORITY, BROKER_PLAN, folder_of
from edge.store import fleet_master
from edge.store.database import Database


class Plan(BaseModel):
    folder: Path
    hosts: list[str]
    port: int


def read_plan(config: Config) -> Plan:
    return Plan.model_validate_json((folder_of(config) / BROKER_PLAN).read_bytes())


def certificates_for(config: Config, name: str, hosts: list[str]) -> tuple[bytes, bytes]:
    """The authority's, and a new one with its key."""
    path = folder_of(config) / AUTHORITY
    try:
        authority = path.read_bytes()
        return certificates.certificate_of(authority), certificates.issue(authority, name, hosts)
    except ValueError as error:
        raise StoreError(f"Cannot use {path}: {error}. Restore it from a backup.") from error


def make_folder(database: Database, config: Config, plan: Plan) -> None:
    trusted, own = certificates_for(config, "broker", plan.hosts)
    address = plan.hosts[0] if all(map(is_loopback, plan.hosts)) else ""
    settings = mosquitto.configuration(plan.port, address, getpass.getuser())
    files = {"ca.pem": trusted, "broker.pem": own, "mosquitto.conf": settings.encode()}
    write_folder(plan.folder, {**files, "acl": _access_list(database)}, private=True)
    replace_file(folder_of(config) / BROKER_PLAN, plan.model_dump_json().encode())


def write_access_list(database: Database, config: Config) -> None:
    folder = read_plan(config).folder
    if not folder.is_dir():
        raise StoreError(
            f"The broker's folder {folder} is gone. `nightgate fleet init` remakes it."
        )
    replace_file(folder / "acl", _access_list(database))


def _access_list(database: Database) -> bytes:
    members = fleet_master.members(database)
    return mosquitto.access_list(
        [(member.login, member.id) for member in members if member.public_key],
        [member.login for member in members if not member.public_key],
    ).encode()
