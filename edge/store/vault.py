"""Encryption at rest for templates and crops (safety rule 8)."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from edge.errors import StoreError
from edge.store.database import Database

FILE_NAME = "secret.key"
NONCE_BYTES = 12


class Vault:
    """AES-256-GCM. A sealed value opens only under its label, so it cannot change owner."""

    def __init__(self, state: Path, database: Database) -> None:
        self._path = state / FILE_NAME
        try:
            # A new key beside old templates would hide the loss, and mix two keys in one store.
            in_use = database.execute(
                "SELECT 1 FROM templates UNION ALL SELECT 1 FROM commissions"
            ).fetchone()
            if not in_use and not self._path.exists():
                _create_key(self._path)
            self._cipher = AESGCM(self._path.read_bytes())
        except (OSError, ValueError) as error:
            raise StoreError(
                f"Cannot use the key {self._path} ({error}). Restore it from a copy, or "
                "start again in an empty state folder."
            ) from error

    def seal(self, plain: bytes, label: str) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, label.encode())

    def open(self, sealed: bytes, label: str) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], label.encode())
        except (InvalidTag, ValueError) as error:
            raise StoreError(
                f"The stored {label} does not open with {self._path}: the key is another "
                "terminal's, or the database was altered. Restore both from one copy."
            ) from error


def _create_key(path: Path) -> None:
    """Whole and on the disk before anything is sealed with it, and never over another key."""
    with tempfile.NamedTemporaryFile(dir=path.parent) as file:
        file.write(AESGCM.generate_key(256))
        file.flush()
        os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.link(file.name, path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
