"""The certificate that the terminal signs for its own console."""

from __future__ import annotations

import socket
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from edge.config import Config
from edge.files import replace_file
from edge.fleet.certificates import NO_END, with_key
from edge.operations.clock import EARLIEST

FILE_NAME = "console.pem"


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
    """It has no end: a board's clock may be wrong, and trust comes from the fingerprint."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, terminal)])
    hosts = x509.SubjectAlternativeName([x509.DNSName(socket.gethostname())])
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), x509.random_serial_number(), EARLIEST, NO_END
        )
        .add_extension(hosts, critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    return with_key(certificate, key)
