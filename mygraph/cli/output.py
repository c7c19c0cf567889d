"""Printing. Whatever came from a note is data: it is cleaned before it reaches a terminal."""

import logging
import os
import sys
from pathlib import Path

import click

from mygraph.core.printing import as_text, one_line, printable
from mygraph.core.records import parse_time
from mygraph.core.vocabulary import OWNER, UNREVIEWED

_COLOURS = {
    "decision": "green",
    "goal": "magenta",
    "question": "yellow",
    "idea": "cyan",
    "blocker": "red",
    "source": "white",
}


class Styled(str):
    """Text that is already clean, and may hold our own escape codes."""


def styled(
    text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False
) -> Styled:
    text = printable(text)
    if os.environ.get("NO_COLOR"):
        return Styled(text)
    return Styled(click.style(text, fg=colour, bold=bold or None, dim=dim or None))


def dim(text: str) -> Styled:
    return styled(text, dim=True)


def type_colour(node_type: str) -> str:
    return _COLOURS.get(node_type, "blue")


def type_tag(node_type: str) -> Styled:
    return styled(f"[{node_type}]", type_colour(node_type))


def unreviewed_mark(status: str) -> str:
    return styled(status, "yellow") if status == UNREVIEWED else ""


def say(*parts: str, indent: int = 0, err: bool = False) -> None:
    """Print the parts on one line. All but `Styled` ones are made printable first."""
    line = " ".join(p if isinstance(p, Styled) else printable(p) for p in parts if p)
    click.echo(" " * indent + line, err=err)


def hint(message: str, *, err: bool = False) -> None:
    """Print a suggested next step, dimmed."""
    say(dim(message), err=err)


def warn(message: str, label: str = "warning") -> None:
    """Print to stderr, after a coloured label."""
    colour = "yellow" if label in ("warning", "warned", "passed over", "note") else "red"
    say(styled(f"{label}:", colour, bold=True), message, err=True)


class Warnings(logging.Handler):
    """Prints the library's log records as warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def local_time(stamp: str) -> str:
    """A stored time as the reader's clock showed it, to the minute."""
    time = parse_time(stamp)
    return f"{time.astimezone():%Y-%m-%d %H:%M}" if time else stamp


def who(actor: str) -> str:
    return "you" if actor == OWNER else actor


def short_path(path: str) -> str:
    """A path as its owner would type it from here."""
    for base, prefix in ((Path.cwd(), ""), (Path.home(), "~" + os.sep)):
        if base != base.parent and Path(path).is_relative_to(base):
            return prefix + str(Path(path).relative_to(base))
    return path


def say_json(value: object) -> None:
    """Print a result as JSON, escaped if the terminal could not show it safely."""
    text = as_text(value)
    is_utf8 = (sys.stdout.encoding or "").lower().startswith("utf-8")
    if not is_utf8 or printable(text) != text:
        text = as_text(value, ensure_ascii=True)
    click.echo(text)


def brief(label: str) -> str:
    """The subject gives way first: two claims often share it."""
    subject, _, claim = label.rpartition(": ")
    return one_line(
        f"{one_line(subject, 25)}: {claim}" if subject and len(label) > 70 else label, 70
    )
