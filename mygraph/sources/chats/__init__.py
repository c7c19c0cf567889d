"""Chats: the branch that the user saw, with who spoke and when, and nothing from tools."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from mygraph.core.decoding import plain_text
from mygraph.core.printing import one_line
from mygraph.core.records import Json, parse_time
from mygraph.core.redaction import fit_to_keep, private_parts
from mygraph.core.vocabulary import USER
from mygraph.sources.reading import MARK, File, Reading, marked, tidied

_PROGRAMS = {
    "chatgpt": "ChatGPT",
    "claude": "Claude",
    "claude-code": "Claude Code",
    "codex": "Codex",
    "opencode": "OpenCode",
}
_TIME = re.compile(rf"^({MARK}.* )(\d{{4}}-\d\d-\d\dT\S+)$", re.MULTILINE)


@dataclass(frozen=True)
class Message:
    speaker: str
    text: str
    time: str


@dataclass(frozen=True)
class Chat:
    kind: str
    id: str
    title: str
    messages: list[Message]
    conversation: str = ""  # as the hooks know it
    lacks: str = ""  # a part of it that could not be found

    def reading(self, file: File) -> Reading | None:
        """None if nobody said anything."""
        from mygraph.sources.chats.pasted import by_author

        said = [(m, fit_to_keep(tidied(m.text))) for m in self.messages]
        said = [(m, text) for m, text in said if text.strip()]
        turns = [
            marked(f"{speaker} {local(m.time)}".strip(), part)
            for m, text in said
            for speaker, part in (by_author(text) if m.speaker == USER else [(m.speaker, text)])
            if part.strip()
        ]
        if not turns:
            return None
        first, opening = said[0]
        title = one_line(fit_to_keep(self.title), 100) or local(first.time)[:10] or "untitled"
        label = f"{_PROGRAMS[self.kind]}: {title}"
        origin = self.id or marked(f"{first.speaker} {first.time}".strip(), opening)
        parts = (part for message in self.messages for part in private_parts(message.text))
        return Reading(
            path=file.path,
            label=label,
            kind=self.kind,
            text="".join(turns),
            part=title,
            origin=plain_text(origin),
            conversation=self.conversation,
            unclosed="" if all(part.is_closed for part in parts) else "the rest of its message",
        )


def when(value: object) -> str:
    """Unix seconds or milliseconds, or an ISO time, in UTC."""
    time = parse_time(value) if isinstance(value, str) else None
    if isinstance(value, int | float) and 0 < value < 1e14:
        time = datetime.fromtimestamp(value if value < 1e11 else value / 1000, UTC)
    return time.isoformat(timespec="seconds") if time else ""


def local(time: str) -> str:
    """In this device's zone, so that it begins with the user's own day."""
    if moment := parse_time(time):
        with suppress(OSError, OverflowError, ValueError):  # The system knows no zone for it.
            return moment.astimezone().isoformat()
    return time


def as_first_read(chat: Reading, stored: str) -> Reading:
    """With each time that `stored` has in that text's zone, so that travel changes no chat."""
    spellings = {when(time): time for _, time in _TIME.findall(stored)}
    text = _TIME.sub(lambda mark: f"{mark[1]}{spellings.get(when(mark[2]), mark[2])}", chat.text)
    now, then = _TIME.search(chat.text), _TIME.search(text)
    if now and then and chat.part == now[2][:10]:  # It has no title but its day.
        day = then[2][:10]
        chat = replace(chat, part=day, label=chat.label.replace(chat.part, day))
    return replace(chat, text=text)


def field(data: object, *names: str) -> Any:
    """A nested value, or None wherever an export has something else."""
    for name in names:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def texts_in(content: object) -> list[str]:
    """A string, or the text blocks of a list."""
    kinds = ("text", "input_text", "output_text")
    blocks = (b.get("text") for b in objects(content) if str(b.get("type")).lower() in kinds)
    return [text for text in (content, *blocks) if isinstance(text, str)]


def text_in(content: object) -> str:
    return "\n\n".join(texts_in(content))


def branch(leaf: str | None, parents: dict[str, str | None]) -> Iterable[str]:
    """From the root down to `leaf`."""
    way: dict[str, None] = {}
    while leaf in parents and leaf not in way:
        way[leaf] = None
        leaf = parents[leaf]
    return reversed(way)


def objects(items: object) -> Iterator[Json]:
    return (
        (item for item in items if isinstance(item, dict)) if isinstance(items, list) else iter(())
    )
