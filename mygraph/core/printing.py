"""Text on its way out: safe for a terminal, on one line or as JSON, with its secrets masked.

Text is redacted as it comes in, so only an older store or an adopted graph file holds any secrets.
They stay there whole, and are masked by their values, not found again by pattern: by then they are
in ids, cut or escaped.
"""

import dataclasses
import json
import re
from collections.abc import Iterable, Iterator, Sequence

from mygraph.core.patterns import regex
from mygraph.core.redaction import REDACTED, secrets_in
from mygraph.core.vocabulary import ASSISTANT, UNDATED, USER

_LINK = regex(r"(?<!\[)\[((?:[^\[\]]|\[[^\[\]]*\]){0,1000}+)\]\(https?://[^\s)]+\)")
# Escape codes and direction overrides would let a note rewrite what the terminal shows.
_UNPRINTABLE = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

IN_ID = "redacted"  # An id has no brackets.
_LETTERS = regex(r"[^\W_]+")
_BETWEEN = r"(?:&#?\w{2,6};|%[0-9a-f]{2}|\\n|\\u[0-9a-f]{4}|[\W_]){0,6}"
_ID_SO_FAR = regex(r"[a-z](?::|%3A)[\w-]*$")
_PLAIN = regex(r"\d+|[^\W\d_][a-z]*|[A-Z]{1,12}")
_TELLING_LENGTH = 16

# By name and value: a piece of it to look for first, and a pattern whose group 1 stays.
_masks: dict[tuple[str, str], tuple[str, re.Pattern[str]]] = {}


def without_addresses(text: str) -> str:
    """Markdown links as their words alone."""
    return _LINK.sub(r"\1", text) if "](" in text else text


def printable(text: str) -> str:
    """With secrets masked, and without the characters that could control a terminal."""
    return _UNPRINTABLE.sub("\ufffd", masked(text))


def one_line(text: str, limit: int | None = None) -> str:
    """Printable, with whitespace collapsed. Past `limit` characters it ends in an ellipsis."""
    line = printable(" ".join(text.split()))
    if limit and len(line) > limit:
        cut = line[:limit]
        return (cut.rsplit(" ", 1)[0] if " " in cut[limit // 2 :] else cut[:-1]) + "…"
    return line


def counted(number: int, noun: str) -> str:
    """Such as "1 note" or "1,200 notes"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shown_date(date: str, path: str) -> str:
    """A note that has none says so. What is from no file shows nothing."""
    return date or (UNDATED if path else "")


def called(speaker: str) -> str:
    """ "the user", but "Ana Silva"."""
    return f"the {speaker}" if speaker in (USER, ASSISTANT) else one_line(speaker)


def listed(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def named_secrets(text: str) -> Iterator[tuple[str, str]]:
    """The name and the value of each. A private key comes a line at a time."""
    for secret in secrets_in(text):
        value = text[secret.start : secret.end]
        lines = re.findall(r"[A-Za-z0-9+/]{20,}", value) if value.startswith("-----") else [value]
        yield from ((secret.name, line) for line in lines if _LETTERS.search(line))


def mask_from_now_on(secrets: Iterable[tuple[str, str]]) -> None:
    """Have `masked` hide these secrets, each a name and a value, in this process."""
    for name, value in secrets:
        if (name, value) not in _masks:
            _masks[name, value] = _LETTERS.findall(value)[0][:8].lower(), _pattern(name, value)


def has_masks() -> bool:
    return bool(_masks)


def masked(text: str) -> str:
    """Any form of text, JSON and HTML too."""
    if _masks:
        lowered = text.lower()
        for cue, pattern in sorted(_masks.values(), key=lambda mask: -len(mask[1].pattern)):
            if cue in lowered:
                text = pattern.sub(_replacement, text)
    return text


def _pattern(name: str, value: str) -> re.Pattern[str]:
    pieces = _LETTERS.findall(value)
    letters = "".join(pieces)
    whole = f"{re.escape(value)}|{_BETWEEN.join(pieces)}"
    if len(letters) < 6 or all(map(_PLAIN.fullmatch, pieces)):
        # Plain words and numbers are a secret only where they are called one, or as they stand.
        called = _BETWEEN.join(_LETTERS.findall(name)) or re.escape(name)
        exact = f"|(?-i:{re.escape(value)})" if len(letters) >= _TELLING_LENGTH else ""
        return re.compile(f"({called}{_BETWEEN})(?:{whole}){exact}", re.IGNORECASE)
    start = _LETTERS.findall(value[:_TELLING_LENGTH])
    if len(value) > _TELLING_LENGTH and not all(map(_PLAIN.fullmatch, start)):
        whole += rf"|{_BETWEEN.join(start)}[\w-]*"  # A label or an id may have only its beginning.
    return re.compile(f"()(?:{whole})", re.IGNORECASE)


def _replacement(found: re.Match[str]) -> str:
    name = found[1] or ""
    start = found.start() + len(name)
    is_in_id = _ID_SO_FAR.search(found.string, max(0, start - 220), start)
    return name + (IN_ID if is_in_id else REDACTED)


def as_text(value: object, *, ensure_ascii: bool = False, indent: int | None = 2) -> str:
    """A result as JSON, with its dataclasses unfolded and its secrets masked."""
    return masked(json.dumps(value, default=_as_json, ensure_ascii=ensure_ascii, indent=indent))


def _as_json(value: object) -> object:
    if hasattr(value, "to_json"):
        return value.to_json()
    if not dataclasses.is_dataclass(value):
        return str(value)
    fields = dict(vars(value))
    # A result about one node has that node's fields at its top level.
    return {**fields.pop("node").to_json(), **fields} if "node" in fields else fields
