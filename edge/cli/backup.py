"""`nightgate backup` and `nightgate restore`."""

from __future__ import annotations

import getpass
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.shell import ConfigFile
from edge.config import Config, load_config
from edge.errors import InputError
from edge.operations.fleet.place import is_operator

if TYPE_CHECKING:
    from edge.operations.backup.restore import Restored

MAX_PASSPHRASE_BYTES = 1024

PassphraseFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Holds the passphrase. Default: a prompt, or piped standard input."
    ),
]


def backup(
    target: Annotated[Path, typer.Argument(metavar="FILE_OR_FOLDER")],
    passphrase_file: PassphraseFile = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file.")] = False,
    config: ConfigFile = None,
) -> None:
    """Save the state folder in one encrypted file. The terminal may be running."""
    from edge.operations.backup.save import back_up, place_for

    settings = load_config(config)
    target = place_for(settings, target, overwrite)
    back_up(settings, target, _passphrase(passphrase_file, twice=True))
    print(f"Saved {target} ({target.stat().st_size / 1e6:,.1f} MB).")
    print("Keep the passphrase and the configuration too: neither is in it.", file=sys.stderr)


def restore(
    file: Annotated[Path | None, typer.Argument()] = None,
    passphrase_file: PassphraseFile = None,
    check: Annotated[bool, typer.Option("--check", help="Only test that it opens.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Though the state folder is in use.")
    ] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="Accept the backup's age, and admit people again.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Put a backup in the state folder. Stop the terminal first."""
    from edge.operations.backup import restore as restoring

    settings = load_config(config)
    if (check and accept) or not (file or accept):
        raise InputError("Name a backup to restore or to --check, or give --accept afterwards.")
    if file and not file.is_file():
        raise InputError(f"There is no file {file}. Name one from `nightgate backup`.")
    if file and check:
        label = restoring.check(file, _passphrase(passphrase_file))
        age = restoring.describe_age(settings, label)
        print(f"The backup of {label.terminal} is whole. It is {age}.")
    elif file:
        done = restoring.restore(settings, file, _passphrase(passphrase_file), replace)
        print(f"Restored the backup {restoring.describe_age(settings, done.label)}.")
        _report(settings, done, accept)
    if accept and (accepted := restoring.accept(settings)):
        print(f"Accepted the backup {restoring.describe_age(settings, accepted)}.")
    elif accept:
        print(f"No restore waits to be accepted in {settings.terminal.state}.")


def _report(settings: Config, done: Restored, is_accepted: bool) -> None:
    carried, made_by = done.carried, done.label.terminal
    print(f"People in {settings.terminal.state}: {done.people}.")
    if carried.erased or carried.photos:
        print(f"Erased since, and not restored: people {carried.erased}, photos {carried.photos}.")
    for what, who in {
        "Suspended since, and still suspended": carried.suspended,
        "Enrolled since, and now gone. Enrol them again": carried.dropped,
        "Left with no photo, and locked out until `nightgate people add ID PHOTO`": (
            done.without_photo
        ),
    }.items():
        if who:
            print(f"{what}:", *(f"  {each.id}  {each.name}" for each in who), sep="\n")
    if done.removed:
        print(f"Removed, since the backup has none: {'/, '.join(done.removed)}/.")
    if carried.events:
        print(f"Events kept from the replaced log: {carried.events}.")
    if carried.unread:
        print(f"The replaced database was damaged. Lost: its {', '.join(carried.unread)}.")
    if made_by != settings.terminal.id:
        print(f"It is of the terminal {made_by}, not {settings.terminal.id}: check [terminal] id.")
    print("Take away again any access that was lost since then.")
    if is_operator(settings):
        print("Then run `nightgate fleet sync --force`, as docs/fleet.md describes.")
    elif not is_accepted:
        print("Nobody is admitted until a sync with the fleet, or `nightgate restore --accept`.")


def _passphrase(path: Path | None, twice: bool = False) -> str:
    """Spaces around it do not count, since editors and shells add them unseen."""
    if path and str(path) != "-":
        with path.open("rb") as file:
            return _one_line(file.read(MAX_PASSPHRASE_BYTES + 1), str(path))
    if not sys.stdin.isatty():
        return _one_line(sys.stdin.buffer.read(MAX_PASSPHRASE_BYTES + 1), "standard input")
    typed = getpass.getpass("Passphrase: ").strip()
    if twice and getpass.getpass("Again: ").strip() != typed:
        raise InputError("The two passphrases differ. Try again.")
    return typed


def _one_line(content: bytes, source: str) -> str:
    try:
        text = content.decode("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise InputError(f"The passphrase in {source} is not UTF-8. Save it as UTF-8.") from error
    if len(text.splitlines()) != 1 or "\0" in text or len(content) > MAX_PASSPHRASE_BYTES:
        raise InputError(
            f"Give the passphrase in {source} as one line of UTF-8, of up to "
            f"{MAX_PASSPHRASE_BYTES:,} bytes."
        )
    return text
