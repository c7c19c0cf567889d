"""Who may sign in, and the address at which others reach the server."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from mygraph.core.errors import UsageError
from mygraph.core.places import is_loopback
from mygraph.server.guard import origin_of

_SHORTEST = 12


@dataclass(frozen=True)
class Owner:
    issuer: str
    passphrase: str = field(repr=False)
    graph: Path  # the root store's, whichever space is served


def owner_from(environment: Mapping[str, str], graph: Path) -> Owner:
    """Read the issuer and the passphrase from the environment. Raises if they will not do."""
    issuer, passphrase = (
        environment.get(f"MYGRAPH_{name}") or environment.get(f"OMG_{name}", "")
        for name in ("ISSUER", "OWNER_PASSPHRASE")
    )
    if not issuer:
        raise UsageError(
            "--auth needs the address that clients will use. "
            "Set MYGRAPH_ISSUER, for example to https://memory.example.com."
        )
    issuer = origin_of(issuer, "MYGRAPH_ISSUER")
    if issuer.startswith("http:") and not is_loopback(urlsplit(issuer).netloc):
        raise UsageError(
            f"MYGRAPH_ISSUER: {issuer} would carry the passphrase unencrypted. "
            "Put a TLS proxy in front, and give its https:// address."
        )
    if len(passphrase) < _SHORTEST:
        raise UsageError(
            f"--auth needs a passphrase of {_SHORTEST} characters or more. "
            "Set MYGRAPH_OWNER_PASSPHRASE."
        )
    return Owner(issuer, passphrase, graph)
