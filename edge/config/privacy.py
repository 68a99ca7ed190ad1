"""The `[privacy]` section. By default nothing is purged, and no consent is asked for."""

from __future__ import annotations

from pydantic import Field

from edge.validation import Strict

MAX_DAYS = 36_500
MAX_TEXT = 500


class PrivacyConfig(Strict):
    require_consent: bool = Field(
        default=False, description="Refuses to enrol anyone with no [consent](privacy.md#consent)"
    )
    notice: str | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_TEXT,
        description="The name or version of the notice that people agree to, such as `2027-01`",
    )
    purpose: str = Field(
        default="Access control by face recognition",
        min_length=1,
        max_length=MAX_TEXT,
        description="What they agree to, as a consent record states it",
    )
    events_days: int | None = Field(
        default=None,
        ge=1,
        le=MAX_DAYS,
        description="[Purges](privacy.md#retention) older events. By default they are kept",
    )
    unseen_days: int | None = Field(
        default=None,
        ge=7,
        le=MAX_DAYS,
        description="Erases people who have not come for so long. By default they are kept",
    )
    expired_days: int | None = Field(
        default=None,
        ge=0,
        le=MAX_DAYS,
        description="Erases people so long after their last valid day. By default they are kept",
    )
