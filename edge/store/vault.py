"""Encryption at rest for templates and crops (safety rule 8)."""

from __future__ import annotations

import io
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from edge.errors import StoreError
from edge.files import sync
from edge.store.database import KEY_NAME, RESTORE, Database
from edge.values import Floats, Image

NONCE_BYTES = 12

Arrays = Mapping[str, Floats]


class Vault:
    """AES-256-GCM. A sealed value opens only under its label, so it cannot change owner."""

    def __init__(self, state: Path, database: Database) -> None:
        self._path = state / KEY_NAME
        try:
            # A new key beside old templates would hide the loss, and mix two keys in one store.
            in_use = database.execute(
                "SELECT 1 FROM templates UNION ALL SELECT 1 FROM commissions "
                "UNION ALL SELECT 1 FROM calibrations WHERE refit IS NOT NULL "
                "UNION ALL SELECT 1 FROM settings WHERE name = 'fleet_key'"
            ).fetchone()
            if not in_use and not self._path.exists():
                _create_key(self._path)
            self._cipher = AESGCM(self._path.read_bytes())
        except (OSError, ValueError) as error:
            raise StoreError(
                f"Cannot use the key {self._path} ({error}). {RESTORE}, or "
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
                f"terminal's, or the database was altered. {RESTORE}."
            ) from error

    def seal_picture(self, picture: Image, label: str) -> bytes:
        return self.seal(cv2.imencode(".png", picture)[1].tobytes(), label)

    def open_picture(self, sealed: bytes, label: str) -> Image:
        return decode_picture(self.open(sealed, label))

    def seal_arrays(self, arrays: Arrays, label: str) -> bytes:
        archive = io.BytesIO()
        np.savez(archive, **arrays)  # type: ignore[arg-type]  # The stub takes arrays for options.
        return self.seal(archive.getvalue(), label)

    def open_arrays(self, sealed: bytes, label: str) -> Arrays:
        return dict(np.load(io.BytesIO(self.open(sealed, label))))


def decode_picture(encoded: bytes) -> Image:
    return np.asarray(cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR))


def _create_key(path: Path) -> None:
    """Whole and on the disk before anything is sealed with it, and never over another key."""
    with tempfile.NamedTemporaryFile(dir=path.parent) as file:
        file.write(AESGCM.generate_key(256))
        file.flush()
        os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.link(file.name, path)
    sync(path.parent)
