"""The certificate that the terminal signs for its own console."""

from __future__ import annotations

import socket
from datetime import datetime, timezone
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from edge.config import Config
from edge.files import replace_file
from edge.operations.clock import EARLIEST

FILE_NAME = "console.pem"
# RFC 5280's "no end". A board's clock may be wrong, and trust comes from the fingerprint.
_NEVER = datetime(9999, 12, 31, 23, 59, 59, tzinfo=timezone.utc)


def own_certificate(config: Config) -> Path:
    """With its key. It is made once, so that a browser which has accepted it asks no more."""
    path = config.terminal.state / FILE_NAME
    if not path.exists():
        replace_file(path, _new_certificate(config.terminal.id))
        path.chmod(0o600)
    return path


def fingerprint(path: Path) -> str:
    certificate = x509.load_pem_x509_certificate(path.read_bytes())
    return certificate.fingerprint(hashes.SHA256()).hex(" ").upper()


def _new_certificate(terminal: str) -> bytes:
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, terminal)])
    hosts = x509.SubjectAlternativeName([x509.DNSName(socket.gethostname())])
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), x509.random_serial_number(), EARLIEST, _NEVER
        )
        .add_extension(hosts, critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + secret
