"""Kinds of value that several sections share."""

from __future__ import annotations

import ipaddress
import os
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, ValidationInfo


def _beside_the_file(value: object, info: ValidationInfo) -> Path:
    """A relative path means the same whichever folder the command is run from."""
    if not isinstance(value, str | Path) or value == "" or "\0" in str(value):
        raise ValueError("should be a path in quotes")
    return Path(info.context or ".") / os.path.expanduser(os.path.expandvars(value))  # noqa: PTH111 - never raises


FilePath = Annotated[Path, BeforeValidator(_beside_the_file)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
