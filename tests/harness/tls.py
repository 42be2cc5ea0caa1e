"""TLS for the tests' brokers."""

from pathlib import Path

import trustme
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from stack.server import LOOPBACK


def broker_keystore(issuer: trustme.CA, folder: Path) -> dict[str, object]:
    """Writes a certificate and its key into `folder`, and gives the properties that name them."""
    identity = issuer.issue_cert(LOOPBACK)
    # Java reads only PKCS #8 keys.
    key = load_pem_private_key(identity.private_key_pem.bytes(), None)
    keystore = folder / "broker.pem"
    keystore.write_bytes(
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        + identity.cert_chain_pems[0].bytes()
    )
    return {"ssl.keystore.type": "PEM", "ssl.keystore.location": keystore}
