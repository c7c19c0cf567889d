"""A stored source as search sees it: its titles, its tags and the passages worth finding."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mygraph.core.ids import name_key
from mygraph.core.records import Node, is_day
from mygraph.core.source import Passage, SourceText, Span
from mygraph.core.words import sentences
from mygraph.search.terms import MAX_TITLE_WORDS, title_key
from mygraph.sources.document import PROPERTY
from mygraph.sources.frontmatter import read_properties, tags_in
from mygraph.sources.markdown import TAG
from mygraph.sources.outline import Line, is_marked_heading

# A longer block is cut into pieces that a model can read whole and a chat can afford.
_LONGEST, _PIECE = 1500, 1000
_QUALIFIER = re.compile(r"\s*\([^()]*\)\s*$")
_CHECKBOX = re.compile(r"\[[ xX/>-]\][ \t]+\Z")
_LINE = re.compile(r".+")
_RUN = re.compile(rf"\S(?:.{{0,{_PIECE}}}(?=\s|\Z)|.{{{_PIECE}}})", re.DOTALL)
# Properties that only a program reads.
_FILING = re.compile(
    r"(?:date[-_ ]?)?(?:date|created|modified|updated)(?:[-_ ]?(?:at|time))?|u?id|cssclass(?:es)?"
    r"|layout|permalink|public|icon|filters"
)


def titles_and_tags(source: Node, copy: SourceText) -> tuple[set[str], set[str]]:
    """Its file's name, its own heading, and what its front matter calls it."""
    titles, tags = [source.title], []
    if source.kind != "code":
        for key, entry in read_properties(copy.text, source.part or source.path).items():
            if key in ("title", "alias", "aliases"):
                titles += entry.values
            elif key in ("tag", "tags"):
                tags += tags_in(entry)
        for passage in copy.passages if "#" in copy.text else ():
            tags += TAG.findall(copy.text[passage.start : passage.end])
        if copy.passages and is_marked_heading(copy, first := copy.passages[0]):
            titles.append(copy.text[first.start : first.end])
    # "Mercury (planet)" is mentioned as Mercury.
    titles += [_QUALIFIER.sub("", title[:300]) for title in titles]
    keys = {title_key(title[:300]) for title in titles}
    return {k for k in keys if k and k.count(" ") < MAX_TITLE_WORDS}, {*map(name_key, tags)}


def property_lines(source: Node, copy: SourceText) -> list[Line]:
    """Those above its first passage that say something of it, such as `client: Halvorsen`."""
    top = copy.text[: copy.passages[0].start] if copy.passages else copy.text
    properties = read_properties(copy.text, "") if source.kind != "code" and top.strip("# ") else {}
    known = f"{source.title}\n{copy.text[len(top) : len(top) + _PIECE]}".casefold()
    spans = sorted(
        Span(entry.span.start, min(entry.span.end, entry.span.start + _LONGEST))
        for key, entry in properties.items()
        if entry.values and entry.span.end <= len(top) and not _FILING.fullmatch(key)
        if key != "title" or entry.values[0].casefold() not in known
    )
    day = source.date if is_day(source.date) else ""
    return [Line(Passage(*at), at.start, top[slice(*at)], PROPERTY, day=day) for at in spans]


def passages(copy: SourceText) -> Iterator[Passage]:
    """A heading with text under it is found through that text, and our own context not at all."""
    for passage, following in zip(copy.passages, [*copy.passages[1:], None], strict=False):
        leads = following and len(following.headings) > len(passage.headings)
        if (leads and is_marked_heading(copy, passage)) or copy.is_echo(passage.start, passage.end):
            continue
        # Without its tick, a task that is done would read as one to do.
        if box := _CHECKBOX.search(copy.text, max(0, passage.start - 8), passage.start):
            passage = replace(passage, start=box.start())
        if passage.end - passage.start <= _LONGEST:
            yield passage
        else:
            for start, end in _pieces(copy.text, passage):
                yield replace(passage, start=start, end=end)


def _pieces(text: str, passage: Passage) -> Iterator[Span]:
    start, end = None, passage.start
    for part in _parts(text, passage):
        if start is not None and part.end - start > _PIECE:
            yield Span(start, end)
            start = None
        start, end = part.start if start is None else start, part.end
    if start is not None:
        yield Span(start, end)


def _parts(text: str, passage: Passage) -> Iterator[Span]:
    """Sentences; where one is too long, lines; and where a line is, runs of words."""
    for sentence in sentences(text, passage.start, passage.end):
        if sentence.end - sentence.start <= _PIECE:
            yield sentence
        else:
            for line in _LINE.finditer(text, *sentence):
                yield from (Span(*run.span()) for run in _RUN.finditer(text, *line.span()))
