"""`nightgate people import`."""

from __future__ import annotations

import json
import sys
from collections import Counter
from dataclasses import asdict
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.people.words import Light, count_photos
from edge.cli.privacy import Agreed, Notice, typed_consent
from edge.cli.shell import AsJson, ConfigFile, prompt
from edge.config import load_config
from edge.errors import InputError

if TYPE_CHECKING:
    from edge.operations.import_people.plan import Plan
    from edge.operations.import_people.result import Result


class OrderChoice(str, Enum):
    day_first = "day-first"
    month_first = "month-first"
    year_first = "year-first"


def import_(
    path: Annotated[
        Path,
        typer.Argument(help="A CSV with `name` and `photo`, or a folder of NAME/*.jpg or ID.jpg."),
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check every row and photo, and store nothing.")
    ] = False,
    sync: Annotated[
        bool, typer.Option("--sync", help="Suspend whoever is not listed, after a preview.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Accept that preview unasked.")] = False,
    enrol_again: Annotated[
        list[str] | None,
        typer.Option(metavar="ID_OR_NAME", help="Enrol them, though they were erased. Repeatable."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADER=MEANING", help="Such as Ausweis=card. Repeatable."),
    ] = None,
    dates: Annotated[OrderChoice | None, typer.Option(help="How to read 01/02/2027.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of a CSV that is not Unicode. Default: cp1252.")
    ] = None,
    band: Light = None,
    agreed: Agreed = False,
    notice: Notice = None,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """Enrol or update everyone in a list. Exits 2 if any row has a problem; the rest go on."""
    from rich.console import Console
    from rich.progress import track

    from edge.operations.import_people.options import Options
    from edge.operations.import_people.plan import plan_import
    from edge.operations.import_people.run import run_import

    settings = load_config(config)
    options = Options(
        band=band.value if band else None,
        sync=sync,
        dates=dates.value if dates else None,
        encoding=encoding,
        columns=dict(typed.rpartition("=")[::2] for typed in column or ()),
        enrol_again=enrol_again or (),
        consent=typed_consent(settings, agreed, notice),
    )
    plan = plan_import(settings, path, options)
    for note in plan.notes:
        print(note, file=sys.stderr)
    _preview(plan, ask=not (yes or dry_run))
    results, console = [], Console(stderr=True, soft_wrap=True)
    # Rich would send results to the bar's stream, which is standard error.
    has_bar = console.is_terminal and not as_json
    steps = run_import(settings, plan, dry_run=dry_run)
    for result in track(steps, "Importing", plan.steps, console=console, disable=not has_bar):
        results.append(result)
        if as_json:
            print(json.dumps(asdict(result)))
        else:
            _report(result, dry_run)
    if not as_json:
        _sum_up(results, dry_run)
    raise typer.Exit(2 if any(result.problems for result in results) else 0)


def _preview(plan: Plan, ask: bool) -> None:
    for what, who in (
        ("not listed: suspend", plan.leavers),
        ("listed again: resume", plan.returning),
    ):
        for each in who:
            print(f"{each.name} ({each.external_id or each.id}) is {what}", file=sys.stderr)
    if not (ask and (plan.leavers or plan.returning)):
        return
    question = f"Suspend {len(plan.leavers)} and resume {len(plan.returning)}?"
    if not sys.stdin.isatty():
        raise InputError(f"{question} To do so, add --yes. Nothing was changed.")
    if prompt(f"{question} [y/N]").lower() not in ("y", "yes"):
        raise InputError("Nothing was changed. Leave out --sync to import and suspend nobody.")


def _report(result: Result, dry_run: bool) -> None:
    where = result.where
    if not where.startswith(result.name):
        where += f", {result.name}"
    changes = [field.replace("_", " ") for field in result.changed]
    changes += [f"{count_photos(result.photos_added)} more"] * bool(result.photos_added)
    said = [*result.problems, *result.notes]
    if changes and result.outcome != "added":
        said.append(f"{'Would change' if dry_run else 'Changed'}: {', '.join(changes)}.")
    for line in said:
        print(f"{where}: {line}", file=sys.stderr)


def _sum_up(results: list[Result], dry_run: bool) -> None:
    if wanting := [result for result in results if result.needs_photo]:
        print(f"Who needs a better photo ({len(wanting)}):")
    for result in wanting:
        standing = "not enrolled" if result.outcome == "refused" else "enrolled from other photos"
        standing = "enrolled with no photo" if result.locked_out else standing
        print(f"  {result.name} ({result.where}): {standing}")
    counts = Counter(result.outcome for result in results)
    parts = [f"New people: {counts['added']}."]
    parts += [f"New photos: {sum(result.photos_added for result in results)}."]
    parts += [
        f"{outcome.capitalize()}: {counts[outcome]}."
        for outcome in ("updated", "unchanged", "suspended", "skipped")
        if counts[outcome]
    ]
    print(*["Dry run, so nothing was stored."] * dry_run, *parts, f"Refused: {counts['refused']}.")
