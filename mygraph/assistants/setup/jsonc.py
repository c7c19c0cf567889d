"""JSON that may have comments and trailing commas, edited in place.

Writing the parsed data out again would lose the comments and the layout, so only the text of the
member that changes is touched.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

Keys = tuple[str | int, ...]

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_TOKEN = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: str | int
    start: int
    value_start: int
    end: int


class Jsonc:
    """Raises ValueError for a text that is not valid."""

    def __init__(self, text: str) -> None:
        self._take(text if _blanked(_COMMENT, text).strip() else _ended(text) + "{}\n")

    def data(self) -> Any:
        return json.loads(self._bare)

    def put(self, keys: Keys, value: object) -> None:
        """Its container must exist. An index past the end of a list appends."""
        members, opening, closing = self._container(keys[:-1])
        if old := _named(members, keys[-1]):
            self._splice(old.value_start, old.end, json.dumps(value))
            return
        name = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
        at = len(self.text[:closing].rstrip())
        if members and "\n" not in self.text[opening:closing]:
            new = f" {name}{json.dumps(value)}"
        else:
            outer, step = self._indent(opening), self._step()
            inner = self._indent(members[-1].start) if members else outer + step
            new = f"\n{name}{json.dumps(value, indent=step)}".replace("\n", "\n" + inner)
            new += "" if "\n" in self.text[at:closing] else "\n" + outer
        if not members:
            self._splice(at, at, new)
        elif "," in self._uncommented[members[-1].end : closing]:
            self._splice(at, at, new + ",")
        else:
            self._splice(members[-1].end, at, "," + self.text[members[-1].end : at] + new)

    def drop(self, keys: Keys) -> None:
        """The comments around it stay."""
        members, opening, closing = self._container(keys[:-1])
        old = _named(members, keys[-1])
        assert old
        start, end = old.start, old.end
        text = self.text
        if (comma := self._uncommented.find(",", end, closing)) >= 0:
            text = text[:comma] + text[comma + 1 :]
        # A // comment before it still needs the line break, unless another follows.
        if "\n" not in text[len(text[:start].rstrip()) : start] or re.match(r" *\n", text[end:]):
            start = len(text[:start].rstrip())
        text = text[:start] + text[end:]
        if comma < 0 and len(members) > 1:
            comma = self._uncommented.index(",", members[-2].end)
            text = text[:comma] + text[comma + 1 :]
        self._take(text)
        _, opening, closing = self._container(keys[:-1])
        if not self.text[opening + 1 : closing].strip():
            self._splice(opening + 1, closing, "")

    def is_blank(self, keys: Keys) -> bool:
        """Whether a container holds nothing, not even a comment."""
        _, opening, closing = self._container(keys)
        return not self.text[opening + 1 : closing].strip()

    def _take(self, text: str) -> None:
        self.text = text
        # Blanking keeps every offset, so the standard parser can find places in the real text.
        self._uncommented = _blanked(_COMMENT, text)
        self._bare = _blanked(_LAST_COMMA, self._uncommented)
        self.data()

    def _splice(self, start: int, end: int, new: str) -> None:
        self._take(self.text[:start] + new + self.text[end:])

    def _container(self, keys: Keys) -> tuple[list[_Member], int, int]:
        """Its members, and where its two brackets are."""
        opening = self._token(0)
        members, closing = self._members(opening)
        for key in keys:
            member = _named(members, key)
            assert member
            opening = member.value_start
            members, closing = self._members(opening)
        return members, opening, closing

    def _members(self, opening: int) -> tuple[list[_Member], int]:
        members: list[_Member] = []
        start = self._token(opening + 1)
        while self._bare[start] not in "]}":
            key, value_start = len(members), start
            if self._bare[opening] == "{":
                key, end = _DECODER.raw_decode(self._bare, start)
                value_start = self._token(end)
            _, end = _DECODER.raw_decode(self._bare, value_start)
            members.append(_Member(key, start, value_start, end))
            start = self._token(end)
        return members, start

    def _token(self, position: int) -> int:
        return next(_TOKEN.finditer(self._bare, position)).start()

    def _indent(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line.removesuffix(line.lstrip(" \t"))

    def _step(self) -> str:
        first = re.search(r'^([ \t]+)"', self.text, re.MULTILINE)
        return first[1] if first else "  "


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r".", " ", found[1]) if found[1] else found[0], text)


def _ended(text: str) -> str:
    return text.rstrip() + "\n" if text.strip() else ""


def _named(members: list[_Member], key: str | int) -> _Member | None:
    """Of two with one name, parsers take the last."""
    return next((member for member in reversed(members) if member.key == key), None)
