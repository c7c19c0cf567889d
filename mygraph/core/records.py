"""Nodes and edges, and their JSON form. Fields that we do not know are carried in `extra`."""

import calendar
import re
from collections.abc import Callable, Container, Mapping, Set
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any, Self

from mygraph.core.errors import UsageError
from mygraph.core.ids import digest, title_of
from mygraph.core.vocabulary import ACCEPTED, DONE, HIGH, RECORD_STATES, TASK, UNVERIFIED

Json = dict[str, Any]


# The fields that are left out of a record's JSON when they are empty.
OPTIONAL_IN_NODE = frozenset(
    {"aliases", "tags", "pinned", "confirmed_at", "ended_at", "owners", "due", "state"}
    | {"path", "hash", "kind", "date", "part", "file_hash", "missing_since", "encoding"}
    | {"conversation", "date_order", "overrides_ignore"}
)
OPTIONAL_IN_EDGE = frozenset({"proof", "warnings", "derived", "rationale", "kept"})
OPTIONAL_IN_PROOF = frozenset({"speaker", "time", "page"})
_LISTS = frozenset({"aliases", "tags", "owners", "warnings"})


def today() -> str:
    return now()[:10]


def now() -> str:
    """The time in UTC, as records hold it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def parse_time(text: str) -> datetime | None:
    """A date or time, in UTC unless it says otherwise. An adopted graph may hold any text."""
    try:
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def first_day_of(text: str) -> str:
    """A year, a month or a day, as its first day."""
    last, parts = last_day_of(text), len(re.findall(r"\d+", text))
    return last if parts > 2 else f"{last[:7]}-01" if parts == 2 else f"{last[:4]}-01-01"


def last_day_of(text: str) -> str:
    """A year, a month or a day, as its last day."""
    year, month, day = [*re.split("[-/.]", text.strip()), "", ""][:3]
    try:
        last = int(day or calendar.monthrange(int(year), int(month or 12))[1])
        if len(year) == 4:
            return date(int(year), int(month or 12), last).isoformat()
    except ValueError:
        pass
    raise UsageError(f"{text!r} is not a date. Write it as 2024, 2024-06 or 2024-06-30.")


def is_day(value: object) -> bool:
    """Whether it is a real day, written YYYY-MM-DD."""
    try:
        return isinstance(value, str) and date.fromisoformat(value).isoformat() == value
    except ValueError:
        return False


def _is_names(value: object) -> bool:
    return isinstance(value, list | tuple) and {*map(type, value)} == {str}


# Other programs' graphs use these common words too. A value of another shape stays in `extra`.
SHARED_NAMES: dict[str, Callable[[object], bool]] = {
    "owners": _is_names,
    "due": is_day,
    "state": (DONE, *RECORD_STATES).__contains__,
}


def _arguments(known: Set[str], data: Json) -> Json:
    """For a record's class. The fields that are not `known` go into `extra`."""
    if data.keys() <= known and "extra" not in data:
        ours = data.copy()
    else:
        extra = {k: v for k, v in data.items() if k not in known or k == "extra"}
        ours = {k: v for k, v in data.items() if k not in extra} | {"extra": extra}
    for name in _LISTS.intersection(ours):
        ours[name] = tuple(ours[name])
    return ours


def _to_json(record: "Node | Edge | Proof", optional: Container[str]) -> Json:
    ours = {k: v for k, v in vars(record).items() if v or k not in optional}
    extra = ours.pop("extra")
    for name in _LISTS.intersection(ours):
        ours[name] = list(ours[name])
    return {**extra, **ours} if extra else ours


@dataclass(frozen=True)
class Node:
    """A claim or a source."""

    id: str
    type: str
    label: str
    body: str = ""
    confidence: str = HIGH
    status: str = ACCEPTED
    created_at: str = ""
    aliases: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    pinned: bool = False
    confirmed_at: str = ""  # when the owner last vouched for it
    ended_at: str = ""  # the day on which a retired claim ceased to hold
    owners: tuple[str, ...] = ()  # of a task, by name
    due: str = ""  # a task's last day
    state: str = ""  # DONE for a task that is; a decision record's status. An open task has none.
    # Only a source has these: where it is, its newest version, its format and its own date.
    path: str = ""
    hash: str = ""
    kind: str = ""
    date: str = ""
    date_order: str = ""  # of dates such as 04.03.2026: dmy, mdy, unsettled, or plain for none
    part: str = ""  # its name within an archive or an export
    file_hash: str = ""  # of a file whose text takes time to get at
    missing_since: str = ""
    encoding: str = ""  # of a file that is not Unicode
    overrides_ignore: bool = False  # The owner named it, though git ignores it.
    # Ties a transcript to its summary, and to what was remembered during it.
    conversation: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        foreign = [k for k, is_ours in SHARED_NAMES.items() if k in data and not is_ours(data[k])]
        known = cls.__dataclass_fields__.keys()
        return cls(**_arguments(known - foreign if foreign else known, data))

    def to_json(self) -> Json:
        return _to_json(self, OPTIONAL_IN_NODE)

    @property
    def is_task(self) -> bool:
        return self.type == "goal" and TASK in self.tags

    @property
    def is_done(self) -> bool:
        return self.state == DONE and self.is_task

    @property
    def particulars(self) -> str:
        """Its owners, due date and state in a few words, as in "Ana, due 2026-03-06, done"."""
        due = self.due and f"due {self.due}"
        return ", ".join(filter(None, (" and ".join(self.owners), due, self.state)))

    @property
    def title(self) -> str:
        """What a source is called."""
        return title_of(self.part or self.path, self.kind)


@dataclass(frozen=True)
class Proof:
    """Where a quote stands: code points `start` to `end` of the source version `hash`."""

    hash: str
    start: int
    end: int
    line: int
    speaker: str = ""
    time: str = ""  # of a message, or the day of a log's entry
    page: int = 0
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def to_json(self) -> Json:
        return _to_json(self, OPTIONAL_IN_PROOF)


@dataclass(frozen=True)
class Edge:
    """A relation or a mention, with one quote. A second quote makes a second edge."""

    src: str
    dst: str
    type: str
    source_id: str = ""
    excerpt: str = ""
    confidence: str = HIGH
    status: str = ACCEPTED
    evidence: str = UNVERIFIED
    proof: Proof | None = None
    warnings: tuple[str, ...] = ()
    created_at: str = ""
    last_seen: str = ""
    # Inferred from the graph: the quote is that of a claim behind it, and does not state the link.
    derived: bool = False
    rationale: str = ""
    kept: bool = False  # Its words have left the note, and the owner keeps it all the same.
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def key(self) -> str:
        return edge_key(vars(self))

    @property
    def name(self) -> str:
        return edge_name(self.src, self.type, self.dst)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        fields = _arguments(cls.__dataclass_fields__.keys(), data)
        if proof := data.get("proof"):
            fields["proof"] = Proof(**_arguments(Proof.__dataclass_fields__.keys(), proof))
        return cls(**fields)

    def to_json(self) -> Json:
        data = _to_json(self, OPTIONAL_IN_EDGE)
        if self.proof:
            data["proof"] = self.proof.to_json()
        return data


def edge_key(edge: Json) -> str:
    """Starting with `src` keeps a node's edges together in the graph file."""
    # Line wraps are left out, so that refilling a paragraph does not make its quotes new.
    words = " ".join(edge["excerpt"].split()) + ("\0derived" if edge.get("derived") else "")
    return f"{edge['src']}\t{digest(edge['dst'], edge['type'], edge['source_id'], words)}"


def edge_name(src: str, edge_type: str, dst: str) -> str:
    return f"{src} {edge_type} {dst}"


def filled(**given: Any) -> Json:
    """Those of the fields that have a value."""
    return {name: value for name, value in given.items() if value}
