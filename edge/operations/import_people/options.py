"""What an operator can say about an import."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from edge.operations.dates import Order
from edge.store.consents import Consent
from edge.values import Band


@dataclass(frozen=True)
class Options:
    band: Band | None = None
    sync: bool = False
    """Suspend whoever is not in the list."""
    dates: Order | None = None
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """What a header means: one of our columns, or `ignore`."""
    enrol_again: Sequence[str] = ()
    """The names or ids, as the list has them, of erased people who may come back."""
    consent: Consent | None = None
    """For each who has none in their row or on record."""
    confined: bool = False
    """Read no photo outside the list's own folder. For a list that was uploaded."""
