"""Check the owner's passphrase, slowly enough that it cannot be guessed."""

import math
import unicodedata
from dataclasses import dataclass

from starlette.requests import Request

from mygraph.core.printing import counted
from mygraph.server.guard import is_same
from mygraph.server.limits import Allowance, address_of


@dataclass(frozen=True)
class FailedLogin:
    status: int
    message: str
    wait: int = 0  # seconds


class Passphrase:
    def __init__(self, passphrase: str) -> None:
        self._passphrase = unicodedata.normalize("NFC", passphrase)
        # An address can be forged or changed, so there is a limit for all of them together.
        # It refills faster than one address's, so one guesser cannot lock the owner out.
        self._each, self._all = Allowance(1 / 60, burst=5), Allowance(1 / 30, burst=20)

    def check(self, request: Request, given: str) -> FailedLogin | None:
        address = address_of(request)
        if wait := max(self._each.wait(address), self._all.wait("")):
            minutes = counted(math.ceil(wait / 60), "minute")
            return FailedLogin(429, f"Too many wrong passphrases. Try again in {minutes}.", wait)
        if is_same(unicodedata.normalize("NFC", given), self._passphrase):
            return None
        self._each.spend(address)
        self._all.spend("")
        return FailedLogin(401, "That is not the passphrase.")
