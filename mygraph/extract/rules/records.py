"""A decision record: what it chose, its status, and the record that it supersedes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from mygraph.core.records import Node
from mygraph.core.source import Span
from mygraph.core.vocabulary import HIGH, SUPERSEDES, TASK
from mygraph.extract.rules.draft import MAX_QUOTE, NameResolver, ProposalDraft
from mygraph.extract.rules.markers import bare_marker
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.sentences import Sentence
from mygraph.extract.rules.statements import LIKELY, Statement, StatementFinder
from mygraph.extract.rules.structure import named_in
from mygraph.sources.document import HEADING, Block

_STATUS = re.compile(r"status\W+(part\w* )?(\w+)", re.IGNORECASE)
_SAME_STATUS = {"approved": "accepted", "superceded": "superseded", "withdrawn": "rejected"}
_SAME_STATUS |= dict.fromkeys(("draft", "pending"), "proposed")
_SUPERSEDING = re.compile(
    r"(?i)\b(?:super[sc]ede|replace)(?:s|(d)(?:[ _-]by)?)\W{1,4}(ADR\W?)?#?(\d{0,4})"
)
_STATUS_LINE = re.compile(r"(?i)\W*(?:status\b|(?:super[sc]ede|replace)(?:s|d by):)")
_IN_PART = re.compile(r"(?i)\bpart(?:ly|ially)?\b")
_MOST_DECISIONS = 3
_FIRST_BONUS = 0.25


def status_of(outline: Outline) -> str:
    """In lower case. One that is superseded only in part still stands."""
    lines = [f"status: {value}" for value in outline.document.values("status")]
    for block in outline.blocks[:12]:
        below = outline.plain(block.children[0]) if block.children else ""
        lines.append(f"{outline.plain(block)} {below}")
    found = next(filter(None, map(_STATUS.match, lines)), None)
    if not found:
        return ""
    status = _SAME_STATUS.get(found[2].lower(), found[2].lower())
    if found[1] and status in ("superseded", "replaced", "deprecated"):
        return "accepted"
    # To call it rejected would retire the part that was not.
    return "" if found[1] and status == "rejected" else status


def chosen_in(outline: Outline, finder: StatementFinder) -> Iterator[Statement]:
    """The sentences under "Decision" that best state it. That section often opens with a story."""
    section = [
        sentence
        for sentence in finder.scores
        if sentence.block.kind != HEADING and len(sentence.tokens) > 1
        if any(_heads_decision(outline, above) for above in sentence.block.ancestors())
    ]

    def score(sentence: Sentence) -> float:
        scores = finder.scores[sentence]
        return scores["decision"] + scores[TASK] + _FIRST_BONUS * (sentence is section[0])

    for rank, sentence in enumerate(sorted(section, key=score, reverse=True)[:_MOST_DECISIONS]):
        if not rank or finder.scores[sentence]["decision"] >= LIKELY:
            found = finder.statement(sentence, "decision", min(1, LIKELY + score(sentence)))
            yield replace(found, is_marked=True, chance=LIKELY if rank else found.chance)


def _heads_decision(outline: Outline, block: Block) -> bool:
    return block.kind == HEADING and bare_marker(outline.plain(block)) == "decision"


def link_superseded(draft: ProposalDraft) -> None:
    """Between the topics of this record and of one that it names by a link or by its number."""
    document = draft.document
    places = {entry.span: True for entry in document.properties.values()}
    for block in draft.outline.blocks:
        places |= dict.fromkeys(draft.sentences(block), _is_status(draft.outline, block))
    for span, is_status in places.items():
        if span.end - span.start > MAX_QUOTE:
            continue
        said = _SUPERSEDING.search(document.source.text, *span)
        if not said or not draft.topic or _IN_PART.search(document.source.text, *span):
            continue
        linked = named_in(draft, Span(said.start(), span.end))
        others = [node for node, place in linked if place.start <= said.end()]
        # Elsewhere a bare number counts things: "Airflow replaces 2 cron jobs".
        if said[3] and (said[2] or is_status) and not others:
            folder = str(PurePath(document.path).parent)
            others += filter(None, [draft.names.records.get((folder, int(said[3])))])
        for other in others:
            ends = draft.topic, draft.add(other, HIGH, span)
            newer, older = reversed(ends) if said[1] else ends
            draft.link(newer, SUPERSEDES, older, HIGH, span)


def _is_status(outline: Outline, block: Block) -> bool:
    """Whether it is a line such as "Status: ..." or "Supersedes: 3", or stands under one."""
    return any(_STATUS_LINE.match(outline.plain(each)) for each in (block, block.parent) if each)


def learn_number(names: NameResolver, outline: Outline, topic: Node) -> None:
    """So that another record of its folder can name it as "ADR 3"."""
    path = PurePath(outline.document.path)
    if number := re.match(r"(?i)(?:adr\W?)?(\d{1,4})(?!\d|-\d\d-)", path.name):
        names.records[str(path.parent), int(number[1])] = topic
