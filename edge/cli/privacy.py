"""`nightgate privacy`, and the consent options of `nightgate people`."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from edge.cli.shell import ConfigFile, new_app
from edge.config import Config, load_config
from edge.operations import consent as consenting
from edge.operations.consent import amend_consent, consents_of, new_consent, without_consent
from edge.operations.dates import read_date
from edge.operations.import_people.cells import is_no_limit
from edge.operations.retention import Purge, preview, purge_now, unseen_days
from edge.store.consents import Consent, Record

app = new_app("See and apply the rules of retention.")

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
    record: Annotated[
        bool, typer.Option("--record", help="Record that they agreed to the notice in [privacy].")
    ] = False,
    notice: Notice = None,
    purpose: Annotated[str | None, typer.Option(help="What they agreed to.")] = None,
    given: Annotated[
        str | None, typer.Option(metavar="DATE", help="When they agreed, if not today.")
    ] = None,
    until: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="The last day, or `none`. After it they are erased."),
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Show a person's consent, or record a new one. To withdraw it, remove them.

    What you leave out stays as in the record in force.
    """
    settings = load_config(config)
    said = consenting.Agreed()
    if notice:
        said["notice"] = notice
    if purpose:
        said["purpose"] = purpose
    if given:
        said["given"] = read_date(given)
    if until:
        said["until"] = None if is_no_limit(until) else read_date(until)
    if record or said:
        amend_consent(settings, id_or_name, said, is_new=record)
    lines = [_line(each) for each in consents_of(settings, id_or_name)]
    print("\n".join(lines) or "No consent is on record. Once they have agreed, add --record.")


@app.command()
def show(config: ConfigFile = None) -> None:
    """Show the rules of retention, and who has no consent on record."""
    settings = load_config(config)
    rules, lacking = settings.privacy, without_consent(settings)
    for what, days in {
        "Events": rules.events_days,
        "People who do not come": unseen_days(settings),
        "People whose access has expired": rules.expired_days,
    }.items():
        print(f"{what}: {'kept' if days is None else f'erased after {days} days'}.")
    print(f"Consent: {'required' if rules.require_consent else 'optional'} at enrolment.")
    print(f"People with no consent on record: {len(lacking)}.")
    for person in lacking:
        print(f"  {person.id}  {person.name}")


@app.command()
def purge(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what is due.")] = False,
    accept_clock: Annotated[
        bool, typer.Option("--accept-clock", help="The clock is right, though it leapt ahead.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Erase what is due now, as a running terminal does by itself."""
    settings = load_config(config)
    if dry_run:
        _report("Would erase", preview(settings, accept_clock))
    else:
        _report("Erased", purge_now(settings, accept_clock))


def _report(verb: str, done: Purge) -> None:
    for person, why in done.people.items():
        print(f"{verb} {person.name} ({person.id}): {why}.")
    print(f"{verb} {len(done.people)} of the people and {done.events} of the events.")
    if done.late:
        print(done.late, file=sys.stderr)


def _line(record: Record) -> str:
    agreed = record.consent
    end = f", until {agreed.until}, after which they are erased" if agreed.until else ""
    return f"{record.day}  notice {agreed.notice}: {agreed.purpose}{end}. Recorded by {record.by}."
