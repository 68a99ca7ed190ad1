"""The `[clock]` section."""

from __future__ import annotations

from contextlib import suppress
from datetime import tzinfo
from functools import cache
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field

from edge.errors import ConfigError
from edge.validation import Strict


@cache
def _known_zone(typed: str) -> str:
    names = {name.lower(): name for name in available_timezones()}
    name = names.get(typed.strip().lower().replace(" ", "_"), "")
    # Names such as EST never change to summer time, which whoever types one does not mean.
    if "/" not in name and name != "UTC":
        raise ValueError("should name a time zone by its city, such as Europe/Berlin, or be UTC")
    return name


class ClockConfig(Strict):
    zone: Annotated[str, AfterValidator(_known_zone)] | None = Field(
        default=None,
        description="The time zone of schedules and dates, such as `Europe/Berlin`. By default, "
        "the system's",
    )
    trust: list[Literal["ntp", "battery", "always"]] = Field(
        default=["ntp"],
        description="What [vouches for the time](rules.md#the-clock), beside the operator's word",
    )

    def follow_system(self) -> None:
        """The system's zone is otherwise read only once."""
        if not self.zone:
            from tzlocal import reload_localzone

            with suppress(KeyError, ValueError):
                reload_localzone()

    @property
    def time_zone(self) -> tzinfo:
        if self.zone:
            return ZoneInfo(self.zone)
        from tzlocal import get_localzone

        try:
            return get_localzone()
        except (KeyError, ValueError) as error:
            raise ConfigError(
                f"The system's time zone is unclear ({error}). Set `zone` under [clock]."
            ) from error
