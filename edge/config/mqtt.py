"""The `[mqtt]` section."""

from __future__ import annotations

from typing import Literal

from pydantic import Field, model_validator

from edge.config.fields import FilePath, is_loopback
from edge.validation import Strict


class MqttConfig(Strict):
    host: str = Field(
        pattern=r"^[A-Za-z0-9_.:-]+$", max_length=253, description="The broker's name or address"
    )
    port: int | None = Field(
        default=None, ge=1, le=65535, description="By default 1883, or 8883 with TLS"
    )
    protocol: Literal["5", "3.1.1"] = Field(
        default="5", description="With 3.1.1, the terminal must also be allowed to read its events"
    )
    tls: bool | None = Field(
        default=None, description="By default on, unless the host is loopback and no file needs it"
    )
    ca_file: FilePath | None = Field(
        default=None, description="A PEM certificate to trust. By default, the system's authorities"
    )
    cert_file: FilePath | None = Field(default=None, description="A PEM client certificate")
    key_file: FilePath | None = Field(
        default=None, description="Its private key, if that is not in the same file"
    )
    username: str | None = Field(default=None, description="For a broker that asks for one")
    password_file: FilePath | None = Field(
        default=None,
        description="Holds the password. For a systemd credential: `$CREDENTIALS_DIRECTORY/NAME`",
    )
    settle_s: float = Field(
        default=120.0,
        ge=0,
        le=7200,
        description="An event goes again if the broker is lost within this time of taking it. "
        "Keep it above the time between the broker's saves",
    )
    telemetry_s: float = Field(
        default=30.0, ge=1, le=3600, description="The time between two telemetry messages"
    )
    home_assistant: bool = Field(default=True, description="Announces the terminal to it")

    @model_validator(mode="after")
    def _keys_belong_together(self) -> MqttConfig:
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
        if (self.ca_file or self.cert_file) and self.tls is False:
            raise ValueError("certificates have no use with tls = false; remove one or the other")
        if self.host.count(":") == 1:
            raise ValueError("host should be a name or an address alone; the port has its own key")
        return self

    @property
    def uses_tls(self) -> bool:
        """On for any broker that is not on this machine, unless switched off by name."""
        if self.tls is not None:
            return self.tls
        return bool(self.ca_file or self.cert_file) or not is_loopback(self.host)

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.uses_tls else 1883)
