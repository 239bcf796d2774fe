"""The console's token and certificate. They are kept, so that a browser is still let in after a restart."""

from __future__ import annotations

import secrets
import ssl
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

from teachable_core.memory.folder import CERTIFICATE_FILE, TOKEN_FILE, write_private

_SHORTEST_TOKEN = 16
_VALID_DAYS = 825  # The most that iOS accepts.


def token_in(folder: Path) -> str:
    token = _kept(folder / TOKEN_FILE, lambda: secrets.token_urlsafe(18))
    if len(token) < _SHORTEST_TOKEN:
        raise OSError(f"The token in {folder / TOKEN_FILE} is too short. Delete the file to get a new one.")
    return token


def tls_in(folder: Path, names: Iterable[str]) -> tuple[ssl.SSLContext, str]:
    """Return a server's context, and the SHA-256 of its certificate as browsers show it."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes

    pem = _kept(folder / CERTIFICATE_FILE, lambda: _self_signed(names))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:  # `ssl` reads only files.
        print(pem, file=file, flush=True)
        try:
            context.load_cert_chain(file.name)
        except ssl.SSLError as error:
            remedy = "Delete the file to get a new one."
            raise OSError(
                f"{folder / CERTIFICATE_FILE} holds no certificate with its key. {remedy}"
            ) from error
    certificate = x509.load_pem_x509_certificate(pem[pem.index("-----BEGIN CERTIFICATE") :].encode())
    return context, certificate.fingerprint(hashes.SHA256()).hex(":").upper()


def _kept(path: Path, make: Callable[[], str]) -> str:
    """Return a file's text, made if there is none. On a full or read-only disk, it lasts for this run."""
    with suppress(FileNotFoundError):
        if text := path.read_text("utf-8-sig", "replace").strip():
            return text
    text = make()
    with suppress(OSError):
        write_private(path, text)
    return text


def _self_signed(names: Iterable[str]) -> str:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(timezone.utc) - timedelta(days=1)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "teachable_perception")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now)
        .not_valid_after(now + timedelta(days=_VALID_DAYS))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(name) for name in names if name]), False)
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(key, hashes.SHA256())
    )
    as_pem = serialization.Encoding.PEM
    secret = key.private_bytes(as_pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return (certificate.public_bytes(as_pem) + secret).decode()
