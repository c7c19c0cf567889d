"""Chats: the branch that the user saw, with who spoke and when, and nothing from tools."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from mygraph.core.decoding import plain_text
from mygraph.core.printing import one_line
from mygraph.core.records import Json, parse_time
from mygraph.core.redaction import fit_to_keep, private_parts
from mygraph.sources.reading import File, Reading, marked, tidied

_PROGRAMS = {
    "chatgpt": "ChatGPT",
    "claude": "Claude",
    "claude-code": "Claude Code",
    "codex": "Codex",
    "opencode": "OpenCode",
}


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

    def reading(self, file: File) -> Reading | None:
        """None if nobody said anything."""
        said = [(m, fit_to_keep(tidied(m.text))) for m in self.messages]
        turns = [marked(f"{m.speaker} {m.time}".strip(), text) for m, text in said if text.strip()]
        if not turns:
            return None
        title = one_line(fit_to_keep(self.title), 100)
        title = title or said[0][0].time[:10] or "untitled"
        label, origin = f"{_PROGRAMS[self.kind]}: {title}", self.id or turns[0]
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


def field(data: object, *names: str) -> Any:
    """A nested value, or None wherever an export has something else."""
    for name in names:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def text_in(content: object) -> str:
    """A string, or the text blocks of a list."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    kinds = ("text", "input_text", "output_text")
    texts = (field(b, "text") for b in content if str(field(b, "type")).lower() in kinds)
    return "\n\n".join(text for text in texts if isinstance(text, str))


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
