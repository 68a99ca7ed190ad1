"""Where an operator's keys lie. Quick to import, since every change to people asks."""

from __future__ import annotations

from pathlib import Path

from edge.config import Config

SIGNING_KEY, AUTHORITY, BROKER_SETTINGS = "operator.key", "authority.pem", "operator.toml"
BROKER_PLAN = "broker.json"


def folder_of(config: Config) -> Path:
    return config.terminal.state / "fleet"


def is_operator(config: Config) -> bool:
    return (folder_of(config) / SIGNING_KEY).exists()
