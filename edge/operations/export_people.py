"""The list of people as a CSV file, which imports again with no change."""

from __future__ import annotations

from collections.abc import Iterator

from edge.config import Config
from edge.operations.history import note
from edge.operations.spreadsheet import BYTE_ORDER_MARK, csv_row
from edge.store import consents, people
from edge.store.consents import Consent, Record
from edge.store.database import open_database, snapshot
from edge.store.people import Listing

PAGE = 1000
HEADER = (
    *("id", "name", "photo", "groups", "facility code", "card", "valid from", "valid until"),
    *("suspended", "extra time", "consent", "consent notice", "consent purpose", "consent until"),
    "nightgate id",
)


def export_people(config: Config) -> Iterator[str]:
    """Line by line. It holds no face: the photo column is empty."""
    page = _page(config, None)
    note(config, "people_exported")
    yield BYTE_ORDER_MARK + csv_row(HEADER)
    while page:
        for each, records in page:
            agreed = _consent(records[-1].consent) if records else [None] * 4
            yield csv_row([each.external_id, each.name, None, *_terms(each), *agreed, each.id])
        page = _page(config, page[-1][0])


def _page(config: Config, last: Listing | None) -> list[tuple[Listing, list[Record]]]:
    """Nothing stays open between pages, since a slow reader would hold up an erasure."""
    with open_database(config.terminal.state) as database, snapshot(database):
        found = people.after(database, last, PAGE)
        return [(each, consents.of(database, each.person)) for each in found]


def _terms(who: Listing) -> list[object]:
    own = who.terms
    answers = ("yes" if answer else "no" for answer in (own.suspended, own.extra_time))
    # Apart, since a spreadsheet would take 18:12345 for a time.
    facility, _, card = (own.card or "").rpartition(":")
    return ["; ".join(own.groups), facility, card, own.valid_from, own.valid_until, *answers]


def _consent(agreed: Consent) -> list[object]:
    return [agreed.given or "yes", agreed.notice, agreed.purpose, agreed.until]
