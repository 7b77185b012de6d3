"""A company's own certificate authorities, from the variables that Node and OpenSSL read. Chromium reads neither."""

import os
import re
import ssl
from pathlib import Path

from specjudge.domain.errors import UsageError

NODE_VARIABLE = "NODE_EXTRA_CA_CERTS"
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END CERTIFICATE-----")


def own_authorities() -> list[str]:
    """Each certificate in base64."""
    found: list[str] = []
    for name in (NODE_VARIABLE, "SSL_CERT_FILE"):
        if not (path := os.environ.get(name)):
            continue
        try:
            certificates = _CERTIFICATE.findall(Path(path).read_text(encoding="ascii", errors="replace"))
        except OSError as error:
            raise UsageError(f"{name} names {path}, which can't be read: {error.strerror}.") from None
        if not certificates:
            raise UsageError(f"{name} names {path}, which holds no certificate in PEM form.")
        found += ["".join(certificate.split()) for certificate in certificates]
    return list(dict.fromkeys(found))


def as_pem(certificates: list[str]) -> str:
    lines = ("\n".join(re.findall(".{1,64}", certificate)) for certificate in certificates)
    return "".join(f"-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n" for body in lines)


def tls_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python's strict mode refuses older company authorities that browsers accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if authorities := own_authorities():
        context.load_verify_locations(cadata=as_pem(authorities))
    return context
