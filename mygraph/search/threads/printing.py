"""Excerpts as Markdown. Every line of a note follows a marker of ours, and so opens no section."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mygraph.core.printing import called, one_line, printable, shown_date
from mygraph.core.vocabulary import PASTED
from mygraph.search.entries import Citation, place_in
from mygraph.search.threads.excerpts import Excerpt
from mygraph.sources.dates import find_date


def place_of(found: Citation | Excerpt) -> list[str]:
    """The note and the line; and the date, the speaker or that the words are gone, if need be."""
    parts = [one_line(place_in(found.source, found.line, found.page, found.moment))]
    if (date := shown_date(found.date, found.path)) not in parts[0]:
        parts.append(one_line(date))
    if found.speaker == PASTED:
        parts.append("pasted into the chat")
    elif found.speaker:
        parts.append(f"said by {called(found.speaker)}")
    if found.is_gone:
        parts.append("no longer in the note")
    return parts


def grouped(excerpts: Sequence[Excerpt]) -> list[list[Excerpt]]:
    """Those of one thread together. Single lines of one list become one, which is cited once."""
    groups: dict[object, list[Excerpt]] = {}
    for each in excerpts:
        is_alone = not each.thread or sum(other.thread == each.thread for other in excerpts) == 1
        if not is_alone:
            groups.setdefault(each.thread, []).append(each)
        elif each.subject or "\n" in each.text:
            groups[each.id] = [each]
        else:
            key = (*place_of(replace(each, line=None)), each.under)
            groups.setdefault(key, []).append(each)
    return [[_as_one(group)] if isinstance(key, tuple) else group for key, group in groups.items()]


def excerpt_lines(group: Sequence[Excerpt]) -> Iterator[str]:
    """One excerpt, or several of one thread under their subject."""
    first = group[0]
    if len(group) > 1:
        title = title_of(group)
        yield f"- **{one_line(title)}**"
        for each in group:
            later = "later: " if each.is_later else ""
            yield f"  - {later}{cited(each, title)}"
            yield from quoted(said_in(each, title), "    ")
    elif first.subject:
        yield f"- **{one_line(first.subject)}** ({cited(first, first.subject)})"
        yield from quoted(first.text, "  ")
    elif "\n" in first.text:
        yield f"- ({cited(first)})"
        yield from quoted(first.text, "  ")
    else:
        yield f'- "{one_line(first.text)}" ({cited(first)})'


def title_of(thread: Sequence[Excerpt]) -> str:
    """The subject of the first that has one. An item of a single line is its own subject."""
    subjects = (each.subject for each in thread if each.subject)
    return next(subjects, "") or one_line(thread[0].text.partition("\n")[0], 200)


def said_in(excerpt: Excerpt, title: str) -> str:
    """Its lines, less what the thread's title has said."""
    if excerpt.subject and excerpt.subject != title:
        return f"{excerpt.subject}\n{excerpt.text}"
    return "" if one_line(excerpt.text) == title else excerpt.text


def _as_one(excerpts: list[Excerpt]) -> Excerpt:
    excerpts = sorted(excerpts, key=lambda each: each.start)
    text = "\n".join(each.text for each in excerpts)
    return replace(excerpts[0], text=text, end_line=excerpts[-1].end_line)


def cited(excerpt: Excerpt, title: str = "") -> str:
    parts, under = place_of(excerpt), one_line(excerpt.under, 60).rstrip(":")
    # A heading with the note's own date says nothing that the citation does not.
    is_date = (written := find_date(under)) and written.may_be(excerpt.date)
    is_known = under in excerpt.source or under in title or is_date
    if not is_known:
        parts.append(f"under “{under}”")
    return ", ".join(parts)


def quoted(text: str, indent: str) -> Iterator[str]:
    return (f"{indent}> {printable(line)}" for line in text.splitlines())
