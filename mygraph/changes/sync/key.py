"""The key that the owner's devices share: an age identity, and a MAC key derived from it."""

import hashlib
import hmac
from pathlib import Path
from typing import Self

import pyrage
from pyrage import x25519

from mygraph.core.commands import command_line
from mygraph.core.errors import InputError, MykgError
from mygraph.store.disk import cannot_write, replace_file, sync_folder
from mygraph.store.layout import Layout

PREFIX = "AGE-SECRET-KEY-1"
_HALF = 32  # of a batch's name, in hex digits


class NeedsKeyError(InputError):
    """The folder is encrypted, and this device does not have its key."""


class Key:
    """Anyone who learns an age recipient can encrypt to it, so each file also gets a MAC."""

    def __init__(self, identity: x25519.Identity) -> None:
        self.text = str(identity)
        self.id = self._mac(b"id")[:16]  # safe to show: it says only which key this is
        self._identity = identity

    @classmethod
    def generate(cls) -> Self:
        return cls(x25519.Identity.generate())

    @classmethod
    def parse(cls, text: str, origin: str) -> Self:
        """From a key alone, or an age identity file. The error never repeats the text."""
        lines = [line.strip() for line in text.splitlines()]
        try:
            (line,) = (line for line in lines if line and not line.startswith("#"))
            return cls(x25519.Identity.from_str(line.upper()))
        except (ValueError, pyrage.IdentityError):
            raise InputError(
                f"{origin}: this is not a sync key, or it has a typing error. A key is one line "
                f"that begins {PREFIX}. "
                f"`{command_line('sync --show-key')}` prints it on a device that has it."
            ) from None

    def encrypt(self, content: bytes) -> tuple[str, bytes]:
        """The name that vouches for the encrypted bytes, and those bytes."""
        encrypted = pyrage.encrypt(content, [self._identity.to_public()])
        return self.name_for(hashlib.sha256(encrypted).digest()), encrypted

    def decrypt(self, name: str, encrypted: bytes) -> bytes:
        """Raises ValueError unless a holder of this key wrote these bytes under this name."""
        if not self.vouches_for(name, hashlib.sha256(encrypted).digest()):
            raise ValueError("it was not written with this key")
        try:
            return pyrage.decrypt(encrypted, [self._identity])
        except pyrage.DecryptError as error:
            raise ValueError(str(error)) from error

    def name_for(self, digest: bytes) -> str:
        """Half is the file's hash and half its MAC, to tell a cut file from a forged one."""
        return digest.hex()[:_HALF] + self._mac(b"batch " + digest)[:_HALF]

    def vouches_for(self, name: str, digest: bytes) -> bool:
        return hmac.compare_digest(name, self.name_for(digest))

    def _mac(self, message: bytes) -> str:
        secret = hmac.digest(self.text.encode(), b"mykg sync", "sha256")
        return hmac.digest(secret, message, "sha256").hex()


def is_whole(name: str, digest: bytes) -> bool:
    """Whether a file with this SHA-256 is all that its name promises, whoever wrote it."""
    return name[:_HALF] == digest.hex()[:_HALF]


def key_file(root: Layout) -> Path:
    return root.sidecar / "sync.key"


def load_key(root: Layout) -> Key | None:
    """This store's key, if it has one."""
    path = key_file(root)
    try:
        return Key.parse(path.read_text("utf-8-sig", "replace"), str(path))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"{path}: cannot read ({error.strerror}). Check its owner.") from error
    except MykgError as error:
        raise NeedsKeyError(
            f"{error} Give it to `{command_line('sync --key-file -')}` here."
        ) from None


def save_key(root: Layout, key: Key) -> None:
    """It is on the disk before anything is encrypted with it."""
    path = key_file(root)
    try:
        replace_file(path, [f"{key.text}\n".encode()], path.parent)
        path.chmod(0o600)
        sync_folder(path.parent)
    except OSError as error:
        raise cannot_write(path, error) from error
