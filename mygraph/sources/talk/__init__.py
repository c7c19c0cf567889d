"""What people said to each other: meetings, mail and Slack. None of it is taken for the owner's.

Each reader gives turns. In the stored text a line of ours opens each turn, with who spoke and when,
and `notes.parse_note` finds them again with `sections`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from mygraph.core.printing import one_line
from mygraph.core.redaction import fit_to_keep, private_parts
from mygraph.core.source import Span
from mygraph.core.vocabulary import ASSISTANT, PASTED, USER
from mygraph.sources.reading import MARK, Reading, marked, tidied

SOMEONE = "Someone"  # the speaker, where the file names none
CLOCK = r"\d{1,3}:\d\d?(?::\d\d?)?"
# Opens a meeting's turns, and after them closes the last. Round them may stand a title and notes.
TRANSCRIPT = f"{MARK}Transcript\n"
_MARK = re.compile(
    rf"^{MARK}(?:Transcript|(?P<level>#+) (?P<subject>.+)"
    rf"|(?P<speaker>.+?)(?: (?P<time>\d{{4}}-\d\d-\d\d\S*)| (?P<moment>{CLOCK}))?)\n",
    re.MULTILINE,
)
# Pronouns, a company or "(Guest)", which people and programs put after a name.
_AFTER_A_NAME = re.compile(r" ?[(\[|].*| [-–] .*| via .*")
_SURNAME_FIRST = re.compile(r"([^\s,]+(?: [^\s,]+)?), (?!Inc|Ltd|LLC|Jr|Sr|PhD|MD)([^,]+)")


@dataclass(frozen=True)
class Turn:
    speaker: str
    time: str  # an ISO time or day, or in a meeting the clock that its transcript shows
    text: str


@dataclass(frozen=True)
class Section:
    """A turn, a subject, or the notes round a transcript, as it stands in a stored text."""

    span: Span
    speaker: str = ""
    name: Span | None = None  # where the speaker's name stands
    time: str = ""
    moment: str = ""  # of a meeting
    level: int = 0  # of a subject


def written(turns: Iterable[Turn], subject: str = "", level: int = 1) -> str:
    """As they are stored, without private parts or secrets. Empty if nobody said anything."""
    said = ((turn, fit_to_keep(tidied(turn.text))) for turn in turns)
    stored = "".join(
        marked(f"{person_name(turn.speaker)} {turn.time}".strip(), text)
        for turn, text in said
        if text.strip()
    )
    subject = one_line(fit_to_keep(subject), 200)
    return f"{MARK}{'#' * level} {subject}\n{stored}" if stored and subject else stored


def with_private_parts(reading: Reading, messages: Iterable[str]) -> Reading:
    """`messages` are as they were written."""
    parts = [(text, part) for text in messages for part in private_parts(text)]
    return replace(
        reading,
        private=tuple(text[part.start : part.end] for text, part in parts if part.is_closed),
        unclosed="" if all(part.is_closed for _, part in parts) else "the rest of its message",
    )


def person_name(shown: str) -> str:
    """ "Haddad, Omar (Guest)" is Omar Haddad. No name can pass for the user's side of a chat."""
    name = _AFTER_A_NAME.sub("", one_line(fit_to_keep(shown), 80))
    name = re.sub(r"[#:*\"]", "", name).strip(" '")
    name = re.sub(r"^(?:Dr|Prof)\.? (?=\S+ \S)", "", name)
    if parts := _SURNAME_FIRST.fullmatch(name):
        name = f"{parts[2]} {parts[1]}"
    return name.capitalize() if name in (USER, ASSISTANT, PASTED) else name or SOMEONE


def sections(text: str) -> Iterator[Section]:
    marks = list(_MARK.finditer(text))
    ends = [*(mark.start() for mark in marks), len(text)]
    yield Section(Span(0, ends[0]))
    for mark, after, end in zip(marks, [*marks[1:], None], ends[1:], strict=False):
        if mark["subject"]:
            time = (after and after["time"]) or ""
            yield Section(Span(*mark.span("subject")), time=time, level=len(mark["level"]))
        else:
            yield Section(
                span=Span(mark.end(), end),
                speaker=mark["speaker"] or "",
                name=Span(*mark.span("speaker")) if mark["speaker"] else None,
                time=mark["time"] or "",
                moment=mark["moment"] or "",
            )


def seconds_in(clock: str) -> int:
    return sum(int(part) * 60**n for n, part in enumerate(reversed(clock.split(":"))))


def turn_at(text: str, moment: str) -> int:
    """Where the turn begins that was being spoken then."""
    turns = (each for each in sections(text) if each.moment)
    begun = [each for each in turns if seconds_in(each.moment) <= seconds_in(moment)]
    return next((each.span.start for each in begun if each.moment == begun[-1].moment), 0)


def moment_at(text: str, offset: int) -> str:
    """When the turn that holds this place in a meeting's stored text began."""
    mark = _MARK.match(text, text.rfind(f"\n{MARK}", 0, offset) + 1)
    return (mark and mark["moment"]) or ""
