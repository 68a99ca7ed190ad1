"""The `[mqtt]` section."""

from __future__ import annotations

from pydantic import Field, model_validator

from edge.config.fields import FilePath, is_loopback
from edge.validation import Strict


class MqttConfig(Strict):
    host: str = Field(pattern=r"^[A-Za-z0-9_.:-]+$", max_length=253)
    port: int | None = Field(default=None, ge=1, le=65535)
    tls: bool | None = None
    ca_file: FilePath | None = None
    username: str | None = None
    password_file: FilePath | None = None

    @model_validator(mode="after")
    def _keys_belong_together(self) -> MqttConfig:
        if self.password_file and not self.username:
            raise ValueError("password_file needs a username")
        if self.ca_file and self.tls is False:
            raise ValueError("ca_file has no use with tls = false; remove one of them")
        if self.host.count(":") == 1:
            raise ValueError("host should be a name or an address alone; the port has its own key")
        return self

    @property
    def uses_tls(self) -> bool:
        """On for any broker that is not on this machine, unless switched off by name."""
        if self.tls is not None:
            return self.tls
        return self.ca_file is not None or not is_loopback(self.host)
