"""`nightgate console`."""

from __future__ import annotations

import sys
from typing import Annotated, Any

import typer

from edge.cli.shell import ConfigFile
from edge.config import Config, load_config
from edge.errors import InputError
from edge.operations import accounts
from edge.operations.control import ask

FIRST_USER = "admin"


def console(
    set_password: Annotated[
        str | None,
        typer.Option(metavar="USER", help="Make a user, or give one a new password."),
    ] = None,
    remove_user: Annotated[str | None, typer.Option(metavar="USER", help="Remove a user.")] = None,
    share: Annotated[
        bool, typer.Option("--share", help="Open it to one phone for 30 minutes.")
    ] = False,
    unshare: Annotated[bool, typer.Option("--unshare", help="End that early.")] = False,
    config: ConfigFile = None,
) -> None:
    """Show the web console's address. The first time, it asks for a password."""
    settings = load_config(config)
    if (set_password is not None) + (remove_user is not None) + share + unshare > 1:
        raise InputError("These options each stand alone. Run them one at a time.")
    if set_password is not None:
        _set_password(settings, set_password)
    elif remove_user is not None:
        accounts.remove_user(settings, remove_user)
        print(f"{remove_user} is removed, and signed out.")
    elif share:
        _show_share(ask(settings, "share"))
    elif unshare:
        ask(settings, "unshare")
        print("The console is not shared.")
    else:
        _show_address(settings)


def _show_address(settings: Config) -> None:
    print(*ask(settings, "console"), sep="\n", flush=True)
    if users := accounts.password_hashes(settings):
        print(f"Sign in as: {', '.join(users)}. For a phone, add --share.", file=sys.stderr)
    elif sys.stdin.isatty():
        _set_password(settings, FIRST_USER)
    else:
        print(
            f"Nobody can sign in yet. Run `nightgate console --set-password {FIRST_USER}`.",
            file=sys.stderr,
        )


def _set_password(settings: Config, user: str) -> None:
    name = accounts.user_name(user)
    if sys.stdin.isatty():
        password = typer.prompt(
            f"New password for {name}", hide_input=True, confirmation_prompt=True, err=True
        )
    else:
        password = sys.stdin.readline(10 * accounts.MAX_PASSWORD).rstrip("\r\n")
    accounts.set_password(settings, name, password)
    print(f"{name} can sign in with that password.")


def _show_share(share: dict[str, Any]) -> None:
    if sys.stdout.isatty():
        import segno

        # After the #, which a browser never sends.
        segno.make_qr(f"{share['urls'][0]}sign-in#{share['code']}").terminal(compact=True)
    for url in share["urls"]:
        print(f"Address      {url}")
    print(f"Code         {share['code']}\nCertificate  {share['fingerprint']}", flush=True)
    print(
        "The code works once, and the share ends in 30 minutes. If the browser warns of the "
        "certificate, check that its SHA-256 fingerprint is this one, then go on.",
        file=sys.stderr,
    )
