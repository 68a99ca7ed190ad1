"""Signing and sealing. Both cover the topic, so no message can be passed off as another."""

from __future__ import annotations

import os
from typing import TypeVar

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from pydantic import BaseModel, ValidationError

from edge.errors import MessageError
from edge.fleet.messages import MAX_BYTES

KEY_BYTES, NONCE_BYTES, SIGNATURE_BYTES = 32, 12, 64

Model = TypeVar("Model", bound=BaseModel)


def sign(key: Ed25519PrivateKey, topic: str, body: bytes) -> bytes:
    return key.sign(topic.encode() + b"\0" + body) + body


def verify(operator: bytes, topic: str, payload: bytes, max_bytes: int = MAX_BYTES) -> bytes:
    """Returns the body. Nothing parses it before this."""
    if len(payload) > max_bytes:
        raise MessageError(f"it is over {max_bytes:,} bytes")
    signature, body = payload[:SIGNATURE_BYTES], payload[SIGNATURE_BYTES:]
    try:
        Ed25519PublicKey.from_public_bytes(operator).verify(
            signature, topic.encode() + b"\0" + body
        )
    except InvalidSignature as error:
        raise MessageError("the operator did not sign it") from error
    return body


def parse(model: type[Model], body: bytes) -> Model:
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        raise MessageError(f"it is not a {model.__name__} that this version knows") from error


def seal(key: bytes, topic: str, plain: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, topic.encode())


def unseal(key: bytes, topic: str, sealed: bytes) -> bytes | None:
    """None if it was sealed with another key."""
    try:
        return AESGCM(key).decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], topic.encode())
    except (InvalidTag, ValueError):
        return None


def wrap(public_key: bytes, topic: str, plain: bytes) -> bytes:
    """Sealed for whoever holds the matching private key, by way of a key pair used only once."""
    once = X25519PrivateKey.generate()
    sender = once.public_key().public_bytes_raw()
    return sender + seal(_agree(once, public_key, sender + public_key), topic, plain)


def unwrap(private_key: bytes, topic: str, wrapped: bytes) -> bytes | None:
    own, sender = X25519PrivateKey.from_private_bytes(private_key), wrapped[:KEY_BYTES]
    key = _agree(own, sender, sender + own.public_key().public_bytes_raw())
    return unseal(key, topic, wrapped[KEY_BYTES:])


def _agree(own: X25519PrivateKey, theirs: bytes, both_public: bytes) -> bytes:
    shared = own.exchange(X25519PublicKey.from_public_bytes(theirs))
    return HKDF(SHA256(), KEY_BYTES, None, b"nightgate fleet key" + both_public).derive(shared)
