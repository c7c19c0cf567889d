"""The registered clients, and a hash of each secret that has been handed out."""

import hashlib
import hmac
import json
import os
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from mygraph.core.errors import StoreError
from mygraph.core.records import Json
from mygraph.server.auth.owner import Owner
from mygraph.store.disk import private_opener
from mygraph.store.layout import Layout

Kind = Literal["code", "access", "refresh", "login"]
_DAY = 86_400
LIFETIMES: dict[Kind, int] = {"code": 60, "access": 3600, "refresh": 90 * _DAY, "login": 30 * _DAY}
_UNHURRIED = 600  # seconds in which a new client can be approved, however many more register
_SCHEMA = """
CREATE TABLE IF NOT EXISTS owner (salt BLOB, proof BLOB);
CREATE TABLE IF NOT EXISTS clients (id TEXT PRIMARY KEY, registered REAL, details TEXT);
CREATE TABLE IF NOT EXISTS secrets (
    hash BLOB PRIMARY KEY, kind TEXT, family TEXT, client TEXT, issued INT, expires INT,
    details TEXT, is_spent INT DEFAULT 0
);
"""


@dataclass(frozen=True)
class Grant:
    """What a secret stands for. All those that descend from one consent are a `family`."""

    family: str
    client: str
    issued: int
    expires: int
    details: Json


class GrantStore:
    """The registered clients and their grants, in a file."""

    def __init__(self, owner: Owner) -> None:
        layout = Layout(owner.graph)
        self._path = layout.sidecar / "auth.sqlite"
        try:
            layout.create()
            os.close(private_opener(str(self._path), os.O_CREAT | os.O_RDWR))
            self._db = sqlite3.connect(self._path)
            self._db.execute("PRAGMA fullfsync = ON")  # Or macOS could lose a revocation.
            self._db.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            raise StoreError(
                f"{self._path}: cannot open it ({error}). Check its folder, or delete it: "
                "clients then have to connect again."
            ) from None
        self._key = self._unlock(owner)

    def derived(self, purpose: str) -> str:
        """A secret that is stored nowhere, and changes with the passphrase."""
        return hmac.new(self._key, purpose.encode(), "sha256").hexdigest()

    @contextmanager
    def change(self) -> Iterator[None]:
        """What is done within it is on disk together, or not at all."""
        with self._db:
            self._db.execute("DELETE FROM secrets WHERE expires < ?", [time.time()])
            yield

    def issue(self, kind: Kind, family: str, client: str, details: Json) -> str:
        secret, now = secrets.token_urlsafe(32), int(time.time())
        row = _hash(secret), kind, family, client, now, now + LIFETIMES[kind], json.dumps(details)
        self._db.execute("INSERT INTO secrets VALUES (?, ?, ?, ?, ?, ?, ?, 0)", row)
        return secret

    def find(self, kind: Kind, secret: str) -> Grant | None:
        """A spent one is found too, so that its second use can be noticed."""
        return next(iter(self._grants("kind = ? AND hash = ?", kind, _hash(secret))), None)

    def spend(self, secret: str) -> bool:
        """False if it was spent before."""
        marking = "UPDATE secrets SET is_spent = 1 WHERE hash = ? AND NOT is_spent"
        return bool(self._db.execute(marking, [_hash(secret)]).rowcount)

    def revoke(self, family: str) -> None:
        self._db.execute("DELETE FROM secrets WHERE family = ?", [family])

    def connections(self) -> list[Grant]:
        """The newest token of each client's family."""
        return [*{g.family: g for g in self._grants("kind IN ('access', 'refresh')")}.values()]

    def client(self, client_id: str) -> str | None:
        row = self._db.execute("SELECT details FROM clients WHERE id = ?", [client_id]).fetchone()
        return str(row[0]) if row else None

    def register(self, client_id: str, details: str, most: int) -> bool:
        """Anyone may register, so those that were never approved make room. False if none can."""
        now, counting = time.time(), "SELECT count(*) FROM clients"
        if self._db.execute(counting).fetchone()[0] >= most:
            self._db.execute(
                "DELETE FROM clients WHERE registered < ? "
                "AND id NOT IN (SELECT client FROM secrets)",
                [now - _UNHURRIED],
            )
        adding = f"INSERT INTO clients SELECT ?, ?, ? WHERE ({counting}) < ?"
        return bool(self._db.execute(adding, [client_id, now, details, most]).rowcount)

    def _grants(self, condition: str, *values: object) -> list[Grant]:
        rows = self._db.execute(
            "SELECT family, client, issued, expires, details FROM secrets "
            f"WHERE {condition} AND expires > ? ORDER BY issued",
            [*values, time.time()],
        )
        return [Grant(a, b, c, d, json.loads(details)) for a, b, c, d, details in rows]

    def _unlock(self, owner: Owner) -> bytes:
        """A new passphrase or issuer ends every login and grant."""
        with self.change():
            known = self._db.execute("SELECT salt, proof FROM owner").fetchone()
            salt = known[0] if known else secrets.token_bytes(16)
            text = f"{owner.issuer} {owner.passphrase}".encode(errors="replace")
            stretched = hashlib.scrypt(text, salt=salt, n=2**15, r=8, p=3, maxmem=2**26)
            proof, key = stretched[:32], stretched[32:]
            if known != (salt, proof):
                self._db.execute("DELETE FROM secrets")
                self._db.execute("DELETE FROM owner")
                self._db.execute("INSERT INTO owner VALUES (?, ?)", [salt, proof])
        return key


def _hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()
