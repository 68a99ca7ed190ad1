"""Who may sign in to the console."""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress

from edge.config import Config
from edge.errors import InputError, StoreError
from edge.operations.audit import audit
from edge.store import accounts
from edge.store.database import open_database, transaction

MIN_PASSWORD, MAX_PASSWORD = 10, 200
# Different characters: it keeps out `aaaaaaaaaa` and `1212121212`.
MIN_VARIETY = 5


def user_name(typed: str) -> str:
    if not re.fullmatch(r"[\w.@-]{1,64}", name := _plain(typed).strip().lower()):
        raise InputError("A user's name has 1 to 64 letters, digits or these: . @ _ -")
    return name


def password_hashes(config: Config) -> dict[str, str]:
    with open_database(config.terminal.state) as database:
        return accounts.hashes(database)


def set_password(config: Config, user: str, password: str) -> None:
    """Makes the user, or signs them out everywhere."""
    # Slow to import, which the daemon's start must not be.
    from werkzeug.security import generate_password_hash

    name = user_name(user)
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD or len(set(password)) < MIN_VARIETY:
        raise InputError(
            f"A password needs {MIN_PASSWORD} to {MAX_PASSWORD} characters, {MIN_VARIETY} of them "
            "different. A few unrelated words make a good one."
        )
    hashed = generate_password_hash(_plain(password))
    with open_database(config.terminal.state) as database, transaction(database):
        accounts.save(database, name, hashed)
        audit(database, config, "console_password_set", message=name)


def remove_user(config: Config, user: str) -> None:
    name = user_name(user)
    with open_database(config.terminal.state) as database, transaction(database):
        if not accounts.remove(database, name):
            raise InputError(f"The console has no user {name}. `nightgate console` lists them.")
        audit(database, config, "console_user_removed", message=name)


def check_password(config: Config, user: str, password: str) -> tuple[str, str] | None:
    """The user's name and hash, if the password is theirs."""
    from werkzeug.security import check_password_hash

    hashes, name = password_hashes(config), _plain(user).strip().lower()
    # An unknown name takes as long as a known one, so that names cannot be told by the time.
    hashed = hashes.get(name) or next(iter(hashes.values()), "")
    is_right = check_password_hash(hashed, _plain(password)) and name in hashes
    return (name, hashed) if is_right else None


def note_share(config: Config, host: str) -> None:
    with open_database(config.terminal.state) as database, transaction(database):
        audit(database, config, "console_shared", message=f"on {host}")


def note_sign_in(config: Config, address: str) -> None:
    """A full disk must not keep out the operator who comes to lock the door down."""
    with suppress(StoreError), open_database(config.terminal.state) as database:
        audit(database, config, "console_signed_in", message=f"from {address}")


def _plain(typed: str) -> str:
    """A phone and a shell may spell one accent in two ways."""
    return unicodedata.normalize("NFKC", typed)
