"""A batch: gzipped JSON lines. A header, then source texts and changes of one space."""

import gzip
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mygraph.core.change import CURSOR, FORMAT, Change, Op
from mygraph.core.errors import InputError
from mygraph.core.records import Json
from mygraph.core.source import SourceText
from mygraph.store.copies import source_from, source_json
from mygraph.store.disk import encode
from mygraph.store.journal import edition, refuse_newer
from mygraph.store.shapes import has_shape

# A batch is closed once it has this much. One change or source is never split.
FULL = 16 * 2**20
LONGEST_LINE = 2**30
_HEAD = {"counter": int, **dict.fromkeys(("id", "time", "actor", "reason", "undoes"), str)}
_OP = {"kind": str, "key": str, "fields": dict, "replaces": [str]}
_CHANGE = {"change": _HEAD, "after": [str], "sources": [str], "ops": [_OP]}
_SOURCE = {"text": str, "passages": [{"start": int, "end": int, "headings": [str]}]}
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


@dataclass(frozen=True)
class ListedChange:
    """What is known of a change without its batch being read again."""

    id: str
    edition: str
    after: Sequence[str]
    sources: Sequence[str]


@dataclass(frozen=True)
class SentChange:
    """A change as it travels. It needs the changes that it came `after`, and its `sources`."""

    change: Change
    ops: Sequence[Op]
    after: Sequence[str]
    sources: Sequence[str]

    def listed(self) -> ListedChange:
        return ListedChange(
            self.change.id, edition(self.change, self.ops), self.after, self.sources
        )


@dataclass(frozen=True)
class UnreadableLine:
    name: str  # the change's id, if it has one, and else its place


Item = SentChange | SourceText


@dataclass
class BatchContents:
    space: str
    changes: list[ListedChange] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)

    def add(self, item: Item | UnreadableLine) -> None:
        if isinstance(item, SentChange):
            self.changes.append(item.listed())
        elif isinstance(item, SourceText):
            self.sources.append(item.hash)
        else:
            self.unreadable.append(item.name)


def pack(space: str, items: Iterable[Item]) -> Iterator[tuple[bytes, BatchContents]]:
    """As many batches as they need."""
    lines, size, contents = list[bytes](), 0, BatchContents(space)
    for item in items:
        lines.append(_line(item))
        contents.add(item)
        if (size := size + len(lines[-1])) >= FULL:
            yield _compressed(space, lines), contents
            lines, size, contents = [], 0, BatchContents(space)
    if lines:
        yield _compressed(space, lines), contents


def contents_of(content: bytes, path: Path) -> BatchContents:
    """`path` is the file that it came from, for messages."""
    with gzip.open(io.BytesIO(content)) as file:
        header = json.loads(file.readline(4096))
    if isinstance(header, dict):
        refuse_newer(header.get("format"), path)
    if not has_shape(header, {"format": int, "space": str}):
        raise InputError("it has no header")
    contents = BatchContents(header["space"])
    for item in read(content, path):
        contents.add(item)
    return contents


def read(content: bytes, path: Path) -> Iterator[Item | UnreadableLine]:
    """The sources and changes in a batch, and each line that cannot be read."""
    with gzip.open(io.BytesIO(content)) as file:
        file.readline(4096)
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 2):
            if len(line) == LONGEST_LINE:
                raise InputError(f"line {number} is over 1 GiB")
            yield _item(line, f"line {number} of {path.name}")


def _compressed(space: str, lines: list[bytes]) -> bytes:
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=4, mtime=0) as file:
        for line in (encode({"format": FORMAT, "space": space}), *lines):
            file.write(line)
            file.write(b"\n")
    return packed.getvalue()


def _line(item: Item) -> bytes:
    if isinstance(item, SourceText):
        return encode({"source": source_json(item)})
    head = {name: getattr(item.change, name) for name in _HEAD}
    ops = [vars(op) for op in item.ops if op.kind != CURSOR]
    return encode({"change": head, "after": item.after, "sources": item.sources, "ops": ops})


def _item(line: bytes, place: str) -> Item | UnreadableLine:
    data = None
    try:
        data = json.loads(line.decode())
        if _SURROGATE.search(line):
            encode(data)  # Half a pair could not be stored.
        if has_shape(data, {"source": _SOURCE}):
            return _source(data["source"])
        if has_shape(data, _CHANGE):
            return _sent(data)
    except (ValueError, RecursionError):
        pass
    is_named = isinstance(data, dict) and has_shape(data, {"change": {"id": str}})
    return UnreadableLine(ascii(data["change"]["id"])[1:-1] if data and is_named else place)


def _source(data: Json) -> SourceText:
    source = source_from(data)
    for passage in source.passages:
        marks = type(passage.speaker), type(passage.time), type(passage.page), type(passage.day)
        is_inside = 0 <= passage.start <= passage.end <= len(source.text)
        if marks != (str, str, int, str) or not is_inside:
            raise ValueError(passage)
    return source


def _sent(data: Json) -> SentChange:
    change = Change(seq=0, **{name: data["change"][name] for name in _HEAD})
    ops = [Op(op["kind"], op["key"], op["fields"], tuple(op["replaces"])) for op in data["ops"]]
    is_numbered = re.fullmatch("[0-9a-f]{32}", change.id) and 0 < change.counter < 2**53
    if not is_numbered or len({(op.kind, op.key) for op in ops}) != len(ops):
        raise ValueError(change.id)
    # Cursors are one device's own numbers.
    return SentChange(
        change, [op for op in ops if op.kind != CURSOR], data["after"], data["sources"]
    )
