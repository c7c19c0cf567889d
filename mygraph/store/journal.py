"""The journal: one checksummed line of JSON for each change, in the order of arrival."""

import hashlib
import json
import logging
import os
import re
import zlib
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, starmap
from pathlib import Path

from mygraph.core.change import CURSOR, FORMAT, PURGED, Change, Op
from mygraph.core.commands import command_line
from mygraph.core.errors import StoreError
from mygraph.store.disk import (
    encode,
    private_opener,
    replace_file,
    set_aside,
    sync_file,
    sync_folder,
)
from mygraph.store.shapes import has_shape, is_readable

log = logging.getLogger(__name__)

_TAIL = len(b', "checksum": "crc32:00000000"}')
_ID = re.compile(rb'"id": "(\w+)"')
_TORN = "torn-journal-line"
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_LINE = {
    **dict.fromkeys(("format", "counter", "seq"), int),
    **dict.fromkeys(("id", "time", "actor", "reason", "undoes"), str),
    "synced": bool,
    "ops": [{"kind": str, "key": str, "fields": dict, "replaces": [str]}],
}


@dataclass(frozen=True)
class Position:
    """How far the journal has been read. `tail` recognises the last line read."""

    offset: int = 0
    line: int = 0
    tail: str = ""


@dataclass(frozen=True)
class JournalLine:
    """One line. It has no `change` if it is blank or damaged."""

    after: Position
    change: Change | None = None
    ops: Sequence[Op] = ()
    damage: tuple[int, int] | None = None  # its number and offset


def refuse_newer(found: object, origin: Path) -> None:
    """Raise if a file's format number is one that this release cannot read."""
    if isinstance(found, int) and found > FORMAT:
        raise StoreError(
            f"{origin}: this is format {found}, and this mykg reads up to format {FORMAT}. "
            "Upgrade mykg."
        )


def _seal(body: bytes) -> bytes:
    return b', "checksum": "crc32:%08x"}' % zlib.crc32(body)


def _line(change: Change, ops: Sequence[Op]) -> bytes:
    rows = encode([vars(op) for op in ops])
    head = {name: value for name, value in vars(change).items() if value or name != "synced"}
    body = b'{"format": %d, %b, "ops": %b' % (FORMAT, encode(head)[1:-1], rows)
    return body + _seal(body) + b"\n"


def edition(change: Change, ops: Sequence[Op]) -> str:
    """Tells apart what different purges have left of one change. Empty while it is whole."""
    if change.reason != PURGED:
        return ""
    shared = (encode(vars(op)) for op in ops if op.kind != CURSOR)
    return hashlib.sha256(b"\n".join(sorted(shared))).hexdigest()[:32]


def _tail(line: bytes) -> str:
    return line[-_TAIL:].hex()


def _is_intact(line: bytes) -> bool:
    content = line.rstrip(b"\r\n")
    return content[-_TAIL:] == _seal(content[:-_TAIL])


class Journal:
    """The file of changes. It is appended to, and only a purge rewrites it."""

    def __init__(self, path: Path, aside: Path) -> None:
        self.path = path
        self._aside = aside

    def size(self) -> int:
        try:
            return self.path.stat().st_size
        except (FileNotFoundError, NotADirectoryError):
            return 0

    def holds(self, position: Position) -> bool:
        """Whether this is still the journal that was read up to `position`."""
        tail = bytes.fromhex(position.tail)
        with self.path.open("rb") as file:
            file.seek(position.offset - len(tail))
            return file.read(len(tail)) == tail

    def is_intact_at(self, offset: int) -> bool:
        """Whether a whole change starts at this byte."""
        with self.path.open("rb") as file:
            file.seek(offset)
            return bool(self._parse(file.readline()))

    def append(self, change: Change, ops: Sequence[Op]) -> None:
        self.extend([(change, ops)])

    def extend(self, changes: Iterable[tuple[Change, Sequence[Op]]]) -> None:
        """The sync here is the commit. The caller holds the lock."""
        with open(self.path, "a+b", buffering=0, opener=private_opener) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - 1, 0))
            # An editor may have stripped the last newline.
            lead = b"" if file.read(1) in (b"\n", b"") else b"\n"
            try:
                rest = memoryview(lead + b"".join(_line(*each) for each in changes))
                while rest:
                    rest = rest[file.write(rest) :]
                sync_file(file.fileno())
                if not size:
                    sync_folder(self.path.parent)
            except BaseException:
                with suppress(OSError):
                    file.truncate(size)
                raise

    def begin(self, changes: Iterable[tuple[Change, Sequence[Op]]]) -> None:
        """Write the first changes, all of them or none. The caller holds the lock."""
        damaged = self.path.read_bytes() if self.size() else b""
        lead = b"\n" if damaged and not damaged.endswith(b"\n") else b""
        lines = chain([damaged, lead], starmap(_line, changes))
        replace_file(self.path, lines, self.path.parent)
        sync_folder(self.path.parent)

    def read(self, position: Position, *, repair: bool) -> Iterator[JournalLine]:
        """The lines after `position`. With `repair`, which needs the lock, a torn end is cut."""
        with self.path.open("rb") as file:
            file.seek(position.offset)
            for line in file:
                ended = line.endswith(b"\n")
                if line.strip() and not (ended or _is_intact(line)):
                    if repair:
                        self._cut(line, position.offset, position.line + 1)
                    return
                number, start = position.line + 1, position.offset
                position = Position(start + len(line), number - (not ended), _tail(line))
                if parsed := self._parse(line):
                    yield JournalLine(position, *parsed)
                else:
                    yield JournalLine(position, damage=(number, start) if line.strip() else None)

    def find(self, ids: Container[str]) -> Iterator[tuple[Change, Sequence[Op]]]:
        """Those changes, without parsing the others."""
        with self.path.open("rb") as file:
            for line in file:
                if (found := _ID.search(line)) and found[1].decode() in ids:
                    yield from filter(None, [self._parse(line)])

    def rewrite(self, kept: Callable[[Op], Op | None], lesser: Mapping[str, Sequence[Op]]) -> None:
        """Only a purge does this. Each change keeps its id and numbers. The caller holds the lock.

        `lesser` has, by id, what a purge on another device has left of some changes.
        """

        def lines() -> Iterator[bytes]:
            with self.path.open("rb") as file:
                for line in file:
                    change, whole = self._parse(line) or (None, [])
                    key = change.id if change else ""
                    ops = list(filter(None, map(kept, lesser.get(key, whole))))
                    is_cut = ops != whole or key in lesser
                    yield _line(replace(change, reason=PURGED), ops) if change and is_cut else line

        replace_file(self.path, lines(), self.path.parent)
        sync_folder(self.path.parent)

    def damaged_lines(self) -> list[int]:
        """The numbers of the lines whose checksums fail."""
        if not self.size():
            return []
        with self.path.open("rb") as file:
            return [
                number
                for number, line in enumerate(file, 1)
                if line.endswith(b"\n") and line.strip() and not _is_intact(line)
            ]

    def torn_lines(self) -> list[Path]:
        """The files that hold lines which were cut short and set aside."""
        return sorted(self._aside.glob(f"*{_TORN}"))

    def loss(self) -> str:
        """What to tell the user if the journal is gone."""
        return (
            f"{self.path} is gone or empty, and the history with it. Restore it from a backup; "
            f"or run `{command_line('index')}` to go on from the graph file."
        )

    def damage(self, line: int) -> str:
        """What to tell the user of a damaged line."""
        return (
            f"{self.path}: line {line} is damaged, so that change is left out of the graph. "
            "Restore the line from a backup. Or delete it, "
            f"and run `{command_line('doctor')}`, which says "
            "how to get its claims back."
        )

    def _parse(self, line: bytes) -> tuple[Change, list[Op]] | None:
        """None if it is damaged, or is no change although its checksum holds."""
        if not _is_intact(line):
            return None
        try:
            data = {"synced": False, **json.loads(line.decode())}
            if _SURROGATE.search(line):
                encode(data)  # Half of a pair is no text.
        except (ValueError, RecursionError):
            return None
        refuse_newer(data.get("format"), self.path)
        if not has_shape(data, _LINE):
            return None
        change = Change(**{name: data[name] for name in Change.__dataclass_fields__})
        ops = [Op(op["kind"], op["key"], op["fields"], tuple(op["replaces"])) for op in data["ops"]]
        return (change, ops) if all(map(is_readable, ops)) else None

    def _cut(self, line: bytes, offset: int, number: int) -> None:
        kept = set_aside(self._aside, _TORN, [line])
        os.truncate(self.path, offset)
        log.warning(
            "%s: line %d is incomplete, as after a crash. It was set aside as %s.",
            self.path,
            number,
            kept,
        )
