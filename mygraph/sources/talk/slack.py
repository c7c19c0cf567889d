"""A Slack export: a folder for each channel, with a file for each day, and the people's names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePath
from typing import IO

from mygraph.core.printing import one_line
from mygraph.core.records import Json
from mygraph.core.redaction import fit_to_keep
from mygraph.sources import streams
from mygraph.sources.chats import field, objects, when
from mygraph.sources.reading import SLACK, File, PassedOver, Reading
from mygraph.sources.talk import SOMEONE, Turn, person_name, with_private_parts, written

_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json", re.IGNORECASE)
_TIME = re.compile(r"\d{1,10}(?:\.\d+)?")
# Any other subtype is a program's: a bot's message, or a notice that somebody joined.
_SAID = (None, "thread_broadcast", "reply_broadcast", "file_share", "me_message")
_SPECIAL = re.compile(r"<([@#!]?)([^<>|]{1,2000})(?:\|([^<>]{0,2000}))?>")
_STRUCK = re.compile(r"(?<![\w~])~(?=\S)([^~\n]{1,1000})(?<=\S)~(?![\w~])")
_FIRST_PERSON = re.compile(r"\b(?:i|me|my)\b", re.IGNORECASE)
_LONGEST_SUBJECT = 80


@dataclass(frozen=True)
class _Workspace:
    names: Mapping[str, str]  # of people and channels, by id
    channels: Mapping[str, str]  # their ids, by name


# The last export that was read, under its path and when it was saved. Every day's file needs it.
_last: dict[object, _Workspace] = {}


def is_day(file: File, opening: str) -> bool:
    has_keys = '"ts"' in opening or re.search(r'"type": ?"message"', opening)
    return bool(_DAY_FILE.fullmatch(file.name) and opening.startswith("[") and has_keys)


def read_day(file: File, text: IO[str]) -> Reading | PassedOver:
    """The day's other messages, and then each thread under its opening words."""
    messages = sorted(_messages(file, text), key=lambda message: float(message["ts"]))
    workspace = _workspace(file)
    threads: dict[str, list[Json]] = defaultdict(list, {"": []})
    for message in filter(_is_said, messages):
        threads[str(message.get("thread_ts") or "")].append(message)
    stored = "".join(
        written(
            (_turn(message, workspace) for message in thread),
            subject=_subject(file, opened, messages, workspace),
            level=2,
        )
        for opened, thread in threads.items()
    )
    if not stored:
        return PassedOver(str(file), "no message that a person wrote")
    *_, channel, day = PurePath(file.path, file.part).with_suffix("").parts
    # Without its list of channels, one workspace's #general is not known from another's.
    origin = workspace.channels.get(channel, "")
    label = file.label if "/" in file.label else f"{channel}/{file.label}"
    reading = Reading(file.path, label, SLACK, stored, file.part, origin and f"{origin} {day}")
    return with_private_parts(reading, (_markdown(message, workspace) for message in messages))


def _messages(file: File, text: IO[str]) -> Iterator[Json]:
    items = objects([*streams.array_items(text, file)])
    return (item for item in items if _TIME.fullmatch(str(item.get("ts"))))


def _is_said(message: Json) -> bool:
    is_a_bots = message.get("bot_id") or message.get("user") == "USLACKBOT"
    return message.get("subtype") in _SAID and not is_a_bots


def _nearby(file: File, way: str) -> list[Json]:
    """The objects in another file of the export, which may have been left out of it."""
    other = file.nearby(way)
    if not other:
        return []
    with other.open() as stream:
        head = stream.read(4)
        stream.seek(0)
        return [*objects([*streams.array_items(streams.as_text(stream, head), other)])]


def _workspace(file: File) -> _Workspace:
    users = file.nearby("../users.json") or file.nearby("../org_users.json")
    key = users and (users.path, users.part, Path(users.path).stat().st_mtime_ns)
    if key and key in _last:
        return _last[key]
    people = (user for name in ("users", "org_users") for user in _nearby(file, f"../{name}.json"))
    lists = ("channels", "groups", "mpims", "dms")
    channels = [channel for name in lists for channel in _nearby(file, f"../{name}.json")]
    names = {str(each.get("id")): str(each.get("name", "")) for each in channels}
    ids = {name or key: key for key, name in names.items()}  # A direct message has no name.
    workspace = _Workspace(names | {str(user.get("id")): _name_of(user) for user in people}, ids)
    _last.clear()
    _last[key] = workspace
    return workspace


def _name_of(user: object) -> str:
    ways = ("real_name",), ("profile", "real_name"), ("profile", "display_name"), ("name",)
    return next((str(name) for way in ways if (name := field(user, *way))), "")


def _turn(message: Json, workspace: _Workspace) -> Turn:
    # A guest from another workspace is named only in the message.
    name = workspace.names.get(str(message.get("user"))) or _name_of(message.get("user_profile"))
    return Turn(name or SOMEONE, when(float(message["ts"])), _markdown(message, workspace))


def _markdown(message: Json, workspace: _Workspace) -> str:
    def shown(special: re.Match[str]) -> str:
        sign, target, label = special.groups()
        name = workspace.names.get(target) or label
        if sign == "@":
            return person_name(name) if name else f"@{target}"
        if sign:
            return f"#{name or target}" if sign == "#" else label or f"@{target}"
        return f"[{label}]({target})" if label and label not in target else label or target

    text = _SPECIAL.sub(shown, str(message.get("text") or ""))
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    # Slack's fences need no line of their own, and each of its lines is ended on purpose.
    return "\n\n".join(
        f"```\n{part.strip()}\n```" if number % 2 else _prose(part)
        for number, part in enumerate(text.split("```"))
    )


def _prose(text: str) -> str:
    text = re.sub(r"(?m)^(?=#+ )", r"\\", text)  # Slack has no headings.
    return re.sub(r"\n+(?![ \t]*[-•◦] )", "\n\n", _STRUCK.sub(r"~~\1~~", text))


def _subject(file: File, opened: str, messages: list[Json], workspace: _Workspace) -> str:
    """The first sentence of a thread, which may have been opened on an earlier day."""
    if not _TIME.fullmatch(opened):
        return ""
    # A file has the days of the exporter's time zone.
    days = (datetime.fromtimestamp(float(opened), UTC) + timedelta(n) for n in (0, -1, 1))
    earlier = (message for day in days for message in _nearby(file, f"{day:%Y-%m-%d}.json"))
    first = next((m for each in (messages, earlier) for m in each if m.get("ts") == opened), None)
    text = fit_to_keep(_markdown(first, workspace)).strip() if first else ""
    sentences = re.split(r"(?<=[.!?])\s|\n", text)
    # "Hi all!" is no subject.
    subject = next((each for each in sentences if len(each.split()) > 2), sentences[0])
    if first and _FIRST_PERSON.search(subject):
        subject = f"{person_name(_turn(first, workspace).speaker)}: {subject}"
    return one_line(subject.strip("`"), _LONGEST_SUBJECT) or "A thread"
