"""The `[fleet]` section."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from edge.config.fields import FilePath
from edge.validation import Strict

Action = Literal["unlock", "lockdown", "release", "status"]


class FleetConfig(Strict):
    key_file: FilePath = Field(description="This terminal's, from `nightgate fleet add`")
    commands: list[Action] = Field(
        default=[], description="The operator's [commands](fleet.md#commands) that it obeys"
    )
