"""What ranking must know of every claim and passage at once, packed so that it loads quickly."""

import hashlib
import re
import struct
import zlib
from datetime import date
from typing import NamedTuple

from mygraph.core.printing import without_addresses
from mygraph.core.vocabulary import STATEMENT_TYPES, TASK
from mygraph.core.words import words

_CLOCK = re.compile(r"T(\d\d):(\d\d)")


class Traits(NamedTuple):
    meaning: int  # names the text that is embedded
    length: int  # in words, of a passage's text or a claim's label
    side: int  # of a passage's headings, or a claim's body and quotes
    start: int  # of a passage, or of a claim's quote
    day: int = 0  # an ordinal; for undated text, the day on which it was added
    speaker: int = 0
    minute: int = -1  # of the day, in UTC
    is_dated: bool = False
    asks: bool = False
    is_bare: bool = False  # a topic or a link: only a name for something in a passage
    type: int = 0  # of a claim
    first_day: int = 0  # on which a claim was said. Its `day` is the last.

    def packed(self) -> bytes:
        return _PACKING.pack(*self)


CODES = "qiiiiIh???bi"  # which struct and numpy read alike
_PACKING = struct.Struct(f"<{CODES}")


def starts_in(packed: bytes) -> list[int]:
    """The `start` of each of the traits that are packed one after another."""
    start = Traits._fields.index("start")
    return [fields[start] for fields in _PACKING.iter_unpack(packed)]


def embedded_text(text: str, headings: str) -> str:
    """The nearest headings say what a short passage is about."""
    above = ", ".join(heading[:100] for heading in headings.split("\n")[-2:])
    return without_addresses(f"{above}: {text}" if above else text)


def meaning_key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def speaker_key(name: str) -> int:
    return zlib.crc32(" ".join(words(name)[:1]).encode())


def type_code(name: str) -> int:
    types = (*STATEMENT_TYPES, TASK)
    return types.index(name) + 1 if name in types else 0


def ordinal(day: str) -> int:
    try:
        return date.fromisoformat(day[:10]).toordinal()
    except ValueError:
        return 0


def minute_of(time: str) -> int:
    clock = _CLOCK.search(time)
    return int(clock[1]) * 60 + int(clock[2]) if clock else -1
