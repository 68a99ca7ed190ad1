"""`nightgate privacy`, and the consent options of `nightgate people`."""

from __future__ import annotations

from typing import Annotated

import typer

from edge.cli.shell import ConfigFile
from edge.config import Config, load_config
from edge.operations.consent import consents_of, give_consent, new_consent
from edge.operations.dates import read_date
from edge.store.consents import Consent, Record

Agreed = Annotated[
    bool, typer.Option("--consent", help="Record that they agreed to the notice in [privacy].")
]
Notice = Annotated[
    str | None, typer.Option(metavar="VERSION", help="Record that they agreed to this notice.")
]


def typed_consent(settings: Config, agreed: bool, notice: str | None) -> Consent | None:
    return new_consent(settings, notice) if agreed or notice else None


def consent(
    id_or_name: str,
    record: Annotated[bool, typer.Option("--record", help="Record that they agreed.")] = False,
    notice: Notice = None,
    purpose: Annotated[str | None, typer.Option(help="Default: that in [privacy].")] = None,
    given: Annotated[
        str | None, typer.Option(metavar="DATE", help="When they agreed, if not today.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day. After it they are erased.")
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Show a person's consent, or record a new one. To withdraw it, remove them."""
    settings = load_config(config)
    if record or notice or purpose or given or until:
        days = [read_date(typed) if typed else None for typed in (given, until)]
        give_consent(settings, id_or_name, new_consent(settings, notice, purpose, *days))
    lines = [_line(each) for each in consents_of(settings, id_or_name)]
    print("\n".join(lines) or "No consent is on record. Once they have agreed, add --record.")


def _line(record: Record) -> str:
    agreed = record.consent
    end = f", until {agreed.until}, after which they are erased" if agreed.until else ""
    return (
        f"{agreed.given or record.recorded[:10]}  notice {agreed.notice}: {agreed.purpose}{end}. "
        f"Recorded by {record.by}."
    )
