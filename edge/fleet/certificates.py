"""The fleet's own certificate authority, for TLS between its clients and the broker."""

from __future__ import annotations

import ipaddress
from collections.abc import Sequence
from datetime import datetime, timezone

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

# Always valid: a terminal with a wrong clock must still connect, and a door must not expire.
# The broker's access list, and not a date, shuts a terminal out.
_SINCE = datetime(1970, 1, 1, tzinfo=timezone.utc)
NO_END = datetime(9999, 12, 31, 23, 59, 59, tzinfo=timezone.utc)
_AUTHORITY = "Nightgate fleet"


def new_authority() -> bytes:
    """Its certificate and private key, in PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    signs_certificates = x509.KeyUsage(*[False] * 5, True, True, False, False)  # type: ignore[call-arg]
    builder = (
        _builder(_AUTHORITY, key, key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
    )
    return with_key(builder.sign(key, hashes.SHA256()), key)


def certificate_of(pem: bytes) -> bytes:
    """Without the private key."""
    return x509.load_pem_x509_certificate(pem).public_bytes(serialization.Encoding.PEM)


def issue(authority: bytes, name: str, hosts: Sequence[str] = ()) -> bytes:
    """A certificate and its private key: a broker's if it has `hosts`, and otherwise a client's."""
    signer = serialization.load_pem_private_key(authority, None)
    if not isinstance(signer, ec.EllipticCurvePrivateKey):
        raise ValueError("it is not a key that `fleet init` made")
    key = ec.generate_private_key(ec.SECP256R1())
    use = ExtendedKeyUsageOID.SERVER_AUTH if hosts else ExtendedKeyUsageOID.CLIENT_AUTH
    builder = _builder(name, key, signer).add_extension(x509.ExtendedKeyUsage([use]), False)
    if hosts:
        builder = builder.add_extension(x509.SubjectAlternativeName(map(_host, hosts)), False)
    return with_key(builder.sign(signer, hashes.SHA256()), key)


def _builder(
    name: str, key: ec.EllipticCurvePrivateKey, signer: ec.EllipticCurvePrivateKey
) -> x509.CertificateBuilder:
    signed_by = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
    return (
        x509.CertificateBuilder(_name(_AUTHORITY), _name(name), key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(_SINCE)
        .not_valid_after(NO_END)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
        .add_extension(signed_by, False)
    )


def _name(common: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common)])


def _host(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def with_key(certificate: x509.Certificate, key: ec.EllipticCurvePrivateKey) -> bytes:
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return certificate.public_bytes(pem) + private
