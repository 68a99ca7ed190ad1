"""A stream under a passphrase. docs/backup.md gives the format."""

from __future__ import annotations

import io
import os
import struct
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count
from typing import IO

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from edge.errors import InputError

MAGIC, VERSION = b"nightgate backup", 1
HEADER = struct.Struct(">16sBB16s")
# As powers of two of scrypt's N, each of which takes 1 KiB: 128 MiB, and at most 256 MiB.
COST, MAX_COST = 17, 18
CHUNK, TAG = 2**16, 16


def damaged(why: str) -> InputError:
    return InputError(f"The backup is damaged: {why}. Copy it again, or use another.")


def seal(pieces: Iterable[bytes], passphrase: str) -> Iterator[bytes]:
    """Only the last chunk is short, and its nonce says so: the file cannot be cut or extended."""
    salt = os.urandom(16)
    header, cipher = HEADER.pack(MAGIC, VERSION, COST, salt), _cipher(passphrase, COST, salt)
    yield header + cipher.encrypt(_nonce(0), b"", header)
    waiting, numbers = b"", count(1)
    for piece in pieces:
        waiting += piece
        while len(waiting) >= CHUNK:
            yield cipher.encrypt(_nonce(next(numbers)), waiting[:CHUNK], None)
            waiting = waiting[CHUNK:]
    yield cipher.encrypt(_nonce(next(numbers), is_last=True), waiting, None)


class Opened:
    """Gives out nothing that is not authentic."""

    def __init__(self, file: IO[bytes], passphrase: str) -> None:
        header = file.read(HEADER.size)
        if not header.startswith(MAGIC):
            raise InputError("That is not a Nightgate backup. Name one from `nightgate backup`.")
        if len(tag := file.read(TAG)) < TAG:
            raise damaged("it is cut short")
        _, version, cost, salt = HEADER.unpack(header)
        if version != VERSION or not 0 < cost <= MAX_COST:
            raise InputError("The backup is from a newer Nightgate, or damaged. Upgrade this one.")
        self._file, self._cipher = file, _cipher(passphrase, cost, salt)
        try:
            self._cipher.decrypt(_nonce(0), tag, header)
        except InvalidTag as error:
            raise InputError(
                "The passphrase is wrong, or the backup's first bytes are damaged. Try again."
            ) from error
        self.rewind()

    def rewind(self) -> None:
        self._file.seek(HEADER.size + TAG)
        self._chunk, self._number, self._is_last = io.BytesIO(), 0, False

    def read(self, size: int) -> bytes:
        """Fewer bytes only at the end."""
        data = self._chunk.read(size)
        while len(data) < size and not self._is_last:
            self._open_next()
            data += self._chunk.read(size - len(data))
        return data

    def _open_next(self) -> None:
        sealed = self._file.read(CHUNK + TAG)
        self._number, self._is_last = self._number + 1, len(sealed) < CHUNK + TAG
        try:
            plain = self._cipher.decrypt(_nonce(self._number, self._is_last), sealed, None)
        except InvalidTag as error:
            raise damaged(f"it is cut short or altered near byte {self._file.tell():,}") from error
        self._chunk = io.BytesIO(plain)


def _cipher(passphrase: str, cost: int, salt: bytes) -> ChaCha20Poly1305:
    """Not AES, for which a Raspberry Pi 4 has no instructions."""
    typed = unicodedata.normalize("NFC", passphrase).encode()
    return ChaCha20Poly1305(Scrypt(salt, length=32, n=2**cost, r=8, p=1).derive(typed))


def _nonce(number: int, is_last: bool = False) -> bytes:
    return number.to_bytes(11, "big") + bytes([is_last])
