"""The `[console]` section."""

from __future__ import annotations

import ipaddress
from typing import Annotated

from pydantic import AfterValidator, Field, model_validator

from edge.config.fields import FilePath, is_loopback
from edge.validation import Strict

USUAL_PORT = 8470


def _address(typed: str) -> str:
    try:
        return "127.0.0.1" if typed.lower() == "localhost" else str(ipaddress.ip_address(typed))
    except ValueError as error:
        raise ValueError(
            'should be one of this terminal\'s addresses, or "0.0.0.0" for all; the port has its '
            "own key"
        ) from error


Address = Annotated[str, AfterValidator(_address)]


class ConsoleConfig(Strict):
    enabled: bool = Field(default=True, description="Whether the [console](console.md) is served")
    host: Address = Field(
        default="127.0.0.1",
        description="The address to listen on, or `0.0.0.0` for all. Any but loopback uses TLS",
    )
    port: int | None = Field(
        default=None,
        ge=1,
        le=65535,
        description=f"By default {USUAL_PORT}, or any free port if that is taken",
    )
    share_host: Address = Field(
        default="0.0.0.0", description="The address on which `nightgate console --share` listens"
    )
    names: list[Annotated[str, Field(pattern=r"^[A-Za-z0-9.-]+$", max_length=253)]] = Field(
        default=[],
        description="DNS names by which browsers reach it. Addresses, `localhost` and the "
        "terminal's host name always work",
    )
    cert_file: FilePath | None = Field(
        default=None, description="A PEM certificate. By default the terminal signs its own"
    )
    key_file: FilePath | None = Field(
        default=None, description="That certificate's key, with no passphrase"
    )

    @model_validator(mode="after")
    def _keys_belong_together(self) -> ConsoleConfig:
        if (self.cert_file is None) != (self.key_file is None):
            raise ValueError("cert_file and key_file go together; give both or neither")
        return self

    @property
    def uses_tls(self) -> bool:
        return self.cert_file is not None or not is_loopback(self.host)
