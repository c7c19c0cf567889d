"""A deep-dive as Markdown. Each section is the lines of one method."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from mygraph.core.candidates import Candidate
from mygraph.core.printing import counted, listed, one_line, shown_date, without_addresses
from mygraph.core.vocabulary import (
    ASSISTANT,
    HIGH,
    NAME_TYPES,
    PASTED,
    PROVENANCE_TYPES,
    TASK,
    USER,
    VERIFIED,
    type_rank,
)
from mygraph.core.words import words
from mygraph.reports.deepdive import dive
from mygraph.reports.deepdive.dive import Dive, KnownClaim, Point, label_of, start_of
from mygraph.reports.deepdive.profiles import PagePlan
from mygraph.search import stance
from mygraph.search.drift.now import has_lines
from mygraph.search.entries import place_in

Lines = Iterable[str]
Section = tuple[str, Lines]

# HTML and images would act in a Markdown viewer, and could reach the network.
_ACTIVE = re.compile(r"(?<![`\\])`[^`]+`(?!`)|\\*(<(?=[A-Za-z/!?])|(?<=!)\[)")
_BEARING = {
    dive.EVIDENCE: "Reason or evidence",
    dive.ASSUMPTION: "Assumes",
    dive.COUNTER: "Doubt or objection",
}
_MAIN = 7


def render(found: Dive, page: PagePlan) -> str:
    writer = _Writer(found)
    title = page.name.replace("-", " ").capitalize()
    lines = [f"# {title}: {_safe(found.source.label)}", "", writer.byline()]
    for name in page.sections:
        for heading, section in writer.sections(name):
            lines += ["", f"## {heading}", "", *([*section] or ["None found."])]
    return "\n".join(lines) + "\n"


def _safe(text: str) -> str:
    return _ACTIVE.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], one_line(text))


def _own(text: str) -> str:
    """A proposer's wording, which must not be able to end its italics and pose as a quote."""
    return re.sub(r"[\\*_`\[<]", r"\\\g<0>", one_line(text))


def _quote(excerpt: str, place: object, notes: Iterable[str] = ()) -> str:
    return f"“{_safe(without_addresses(excerpt))}” ({_safe(', '.join([str(place), *notes]))})"


def _claim(label: str, excerpt: str, place: str, notes: Iterable[str]) -> str:
    """A label that only repeats its quote is not said twice."""
    subject, _, rest = label.rpartition(": ")
    said = words(without_addresses(excerpt).replace("https://", ""))
    if said == words(label):
        return _quote(excerpt, place, notes)
    if said != words(rest):
        return f"**{_own(label)}**: {_quote(excerpt, place, notes)}"
    return (f"**{_own(subject)}**: " if subject else "") + _quote(excerpt, place, notes)


def _cited(held: KnownClaim) -> tuple[str, str, list[str]]:
    quote = held.quote
    date = shown_date(quote.date, quote.path)
    notes = [date] if date not in quote.place else []
    if quote.is_gone:
        notes.append("no longer in the note")
    if quote.evidence != VERIFIED:
        notes.append(quote.evidence)
    return quote.excerpt, quote.place, notes


class _Writer:
    def __init__(self, found: Dive) -> None:
        self._dive, self._claims = found, found.claims
        self._by_id = {candidate.id: candidate for candidate in found.candidates}
        self._bearing: dict[str, list[Point]] = defaultdict(list)
        for kind in _BEARING:
            for point in found.of_kind(kind):
                self._bearing[point.about].append(point)

    def byline(self) -> str:
        usage = self._dive.usage
        who = f"{_safe(usage.model)}, whose remarks are in italics" if usage else "the rules"
        return f"Read by {who}. Every quote from this note was found in it, at the place given."

    def sections(self, name: str) -> Iterator[Section]:
        points, of_type = self._dive.of_kind, self._of_type
        match name:
            case "summary":
                yield "In brief", self._brief()
            case "graph":
                yield "May conflict with your graph", self._points(points(stance.CONFLICTS))
                yield "Agrees with your graph", self._points(points(stance.AGREES))
                if touching := points(stance.TOUCHES):
                    yield "Near it in your graph", self._points(touching)
            case "rounds" if self._dive.rounds:
                yield "How the draft was challenged", self._rounds()
            case "claims":
                yield "Claims", self._cases(c for c in self._claims if c.type != "question")
                if leads := self._leads():
                    yield "Other statements, not proposed for the graph", self._points(leads)
            case "reasons":
                loose = (point for point in points(dive.EVIDENCE) if not point.about)
                yield "Other reasons and evidence", self._points(loose)
            case "assumptions":
                yield "Assumptions", self._points(points(dive.ASSUMPTION))
            case "questions":
                yield "Open questions", self._questions()
            case "unexplained":
                bare = (c for c in of_type("decision") if not self._has(c, dive.EVIDENCE))
                yield "Decisions for which no reason was found", self._listed(bare)
            case "objections":
                yield "Counter-arguments and doubts", self._points(points(dive.COUNTER))
            case "doubts":
                doubted = (claim for claim in self._claims if claim.doubts)
                yield "Claims that their words may not bear out", self._listed(doubted)
            case "decisions":
                yield "Decisions", self._cases(of_type("decision"))
            case "goals" | "tasks" | "blockers" | "preferences":
                yield name.capitalize(), self._listed(of_type(name[:-1]))
            case "names":
                yield "Parts and people", self._listed(of_type(*NAME_TYPES))
            case "links":
                yield "Stated relations", self._links()
            case "moments" | "causes" | "requests":
                yield name.capitalize(), self._points(points(name[:-1]))
            case "outline":
                yield from self._outline()

    def _of_type(self, *types: str) -> list[Candidate]:
        def kind(candidate: Candidate) -> str:
            return TASK if candidate.node and TASK in candidate.node.tags else candidate.type

        return sorted((c for c in self._dive.candidates if kind(c) in types), key=start_of)

    def _leads(self) -> list[Point]:
        quoted = {start_of(claim) for claim in self._claims}
        return [point for point in self._dive.of_kind(dive.LEAD) if point.start not in quoted]

    def _has(self, claim: Candidate, kind: str) -> bool:
        return any(point.kind == kind for point in self._bearing[claim.id])

    def _brief(self) -> Lines:
        kinds = dive.ASSUMPTION, dive.COUNTER
        counts = [counted(sum(c.type != "question" for c in self._claims), "claim")]
        counts += [counted(len(self._dive.of_kind(kind)), kind) for kind in kinds]
        counts.append(counted(sum(line[0] == "-" for line in self._questions()), "open question"))
        counts += [counted(len(self._leads()), "other statement")] if self._leads() else []
        yield f"Found {listed(counts)}."
        main = sorted(self._claims, key=lambda c: (bool(c.node and c.node.tags), type_rank(c.type)))
        leads = self._leads()[: max(0, _MAIN - 2 * len(main))]
        if lines := [*self._listed(main[:_MAIN]), *self._points(leads)]:
            yield from ["", *lines]

    def _listed(self, claims: Iterable[Candidate]) -> Lines:
        for claim in claims:
            edge, notes = claim.edges[0], [claim.type]
            notes += [] if claim.confidence == HIGH else [f"{claim.confidence} confidence"]
            place = self._place(edge.proof.start if edge.proof else 0)
            yield f"- {_claim(label_of(claim), edge.excerpt, place, notes)}"
            yield from (f"  - Warning: {_safe(doubt.detail)}" for doubt in claim.doubts)

    def _cases(self, claims: Iterable[Candidate]) -> Lines:
        for claim in claims:
            yield from self._listed([claim])
            for point in self._bearing[claim.id]:
                if point.excerpt != claim.edges[0].excerpt or point.remark:
                    yield f"  - {_BEARING[point.kind]}: {self._said(point)}"

    def _place(self, offset: int) -> str:
        source, text = self._dive.source, self._dive.document.source
        if has_lines(source):
            return f"line {text.line_at(offset)}"
        return place_in(source.label, None, text.passage_at(offset).page)

    def _said(self, point: Point) -> str:
        quote = _quote(point.excerpt, self._place(point.start), point.warnings)
        return f"*{_own(point.remark)}* {quote}" if point.by_model else quote

    def _points(self, points: Iterable[Point]) -> Lines:
        for said, group in groupby(points, self._said):
            first, *others = group
            claim = self._by_id.get(first.about)
            is_other = claim and not first.held and claim.edges[0].excerpt != first.excerpt
            subject = f"{_safe(one_line(first.subject, 60))}: " if first.subject else ""
            yield f"- {subject}{said}"
            if claim and is_other:
                yield f"  - On: {_own(label_of(claim))}"
            for point in (first, *others):
                if point.held:
                    why = "" if point.by_model else point.remark
                    theirs = _claim(point.held.label, *_cited(point.held))
                    if point.held.quote.excerpt == point.excerpt:
                        theirs = f"the same words from {_safe(point.held.quote.place)}"
                    yield f"  - Your graph has {theirs} {why}".rstrip()

    def _questions(self) -> Lines:
        asked = self._of_type("question")
        yield from self._listed(asked)
        quoted = {edge.excerpt for claim in asked for edge in claim.edges}
        points = self._dive.of_kind(dive.QUESTION)
        yield from self._points(p for p in points if p.by_model or p.excerpt not in quoted)

    def _links(self) -> Lines:
        for candidate in sorted(self._dive.candidates, key=start_of):
            edge = candidate.edges[0]
            if edge.type not in (*PROVENANCE_TYPES, "ABOUT") and edge.proof:
                src, dst = (
                    _safe(label_of(self._by_id[end]) if end in self._by_id else end)
                    for end in candidate.ends
                )
                relation = edge.type.lower().replace("_", " ")
                yield f"- {src} **{relation}** {dst} ({_safe(self._place(edge.proof.start))})"

    def _outline(self) -> Iterator[Section]:
        source = self._dive.document.source
        entries: list[tuple[int, Lines]] = [(start_of(c), self._listed([c])) for c in self._claims]
        entries += [(p.start, [f"- {self._said(p)}"]) for p in self._leads()]

        def title(entry: tuple[int, Lines]) -> str:
            passage = source.passage_at(entry[0])
            where = passage.headings[1:2] or passage.headings[:1] or ("The opening",)
            if passage.speaker == PASTED:
                return "Pasted text"
            if passage.speaker in (USER, ASSISTANT):
                return f"The {passage.speaker}"
            return _safe(passage.speaker or where[0])

        for heading, group in groupby(sorted(entries, key=lambda entry: entry[0]), title):
            yield heading, [line for _, lines in group for line in lines]

    def _rounds(self) -> Lines:
        for number, done in enumerate(self._dive.rounds, 1):
            yield f"{number}. Withdrew {done.withdrawn}; added or reworded {done.added}."
            yield from (f"   - *{_own(challenge)}*" for challenge in done.challenges)
