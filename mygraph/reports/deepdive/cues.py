"""The reasons, assumptions, questions and objections that a note's wording gives away."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mygraph.core.candidates import Candidate
from mygraph.core.proof.locate import is_long_enough
from mygraph.core.vocabulary import ASSISTANT, PASTED, TASK
from mygraph.core.words import content_words, sentences, words
from mygraph.extract.rules import labels
from mygraph.extract.rules.draft import MAX_QUOTE
from mygraph.extract.rules.outline import Outline
from mygraph.reports.deepdive import dive
from mygraph.reports.deepdive.dive import Point, label_of, start_of
from mygraph.sources.dates import YEAR_FIRST
from mygraph.sources.document import HEADING, Block, Document

_WORDING = {
    dive.ASSUMPTION: r"""\b(?:assum(?:e[sd]?|ing|ptions?)|presum\w+|provided\ that|as\ long\ as
        |(?:rel(?:y|ies|ying)|counting|betting)\ on|(?:we|i)\ (?:expect|believe|suspect|hope)
        |should\ be\ (?:enough|fine|ok|okay|safe)|in\ theory|hopefully
        |only\ works?\ if)\b""",
    dive.QUESTION: r"""[?？][)"”]?$|\b(?:unclear|not\ sure|unsure|undecided|tbd|open\ question
        |to\ be\ (?:decided|determined)|remains\ to\ be\ seen
        |(?:not|n['’]t)\ know\ (?:if|whether))\b""",
    dive.COUNTER: r"""^(?:\w+:\ )?(?:but|yet|still,|that\ said)|,\ but\ (?!also)|\b(?:however
        |on\ the\ other\ hand|although|downsides?|drawbacks?|objections?\ (?:is|was|that)|objected
        |disagrees?d?|worr(?:y|ied|ies)|concerned|(?:my|our|an?|one|main)\ concern|concerns?:
        |risk(?:y|s?\ (?:is|that|of)|s?:)|caveats?|the\ (?:catch|problem|trouble)\ (?:is|with)
        |counter-?(?:argument|point|example)|s[ck]eptical|not\ convinced|pushed\ back)""",
    dive.EVIDENCE: r"""\b(?:because|so\ that|since\ (?:it|we|they|the|this|that|there)|due\ to
        |the\ reason|rationale|measured|benchmarks?|(?:found|showe?[ds]|suggests?)\ that
        |according\ to|in\ (?:the|our|a)\ (?:trial|test|experiment|survey|study)s?)\b|\d\ ?%""",
    dive.CAUSE: r"\b(?:root\ cause|caused|led\ to|resulted\ in|triggered|due\ to|because)\b",
    dive.MOMENT: rf"{YEAR_FIRST}|\b\d\d?:\d\d\b",
}
_HEADINGS = {
    dive.ASSUMPTION: r"assumptions?|premises?|prerequisites?",
    dive.QUESTION: r"(?:open|unresolved)\ (?:questions?|issues?)|unknowns",
    dive.COUNTER: r"""risks?|cons|concerns?|objections?|drawbacks?|downsides?|limitations?|caveats?
        |counter-?arguments?|criticisms?|arguments\ against""",
    dive.EVIDENCE: r"evidence|rationale|reasons?|results|measurements|pros|why|decision\ drivers",
    dive.MOMENT: r"timeline",
}
_FLAGS = re.IGNORECASE | re.VERBOSE
_NOT_THE_USERS = {ASSISTANT: ("assistant_said",), PASTED: ("pasted",)}
_CUES = {kind: re.compile(source, _FLAGS) for kind, source in _WORDING.items()}
_TITLES = {
    k: re.compile(rf"(?:\w+\ )?(?:{v})(?:\ and\ \w+)?:?", _FLAGS) for k, v in _HEADINGS.items()
}
_REQUEST = re.compile(r"\b(?:please|always|never|don['’]t|i (?:want|need|prefer))\b", re.IGNORECASE)
# A sentence is put under the first of these that fits.
_EXCLUSIVE = (dive.QUESTION, dive.ASSUMPTION, dive.COUNTER, dive.EVIDENCE)
_NEARBY = 10  # claims on each side
_LEAD_WORDS = 6


def points_in(document: Document, claims: Sequence[Candidate]) -> list[Point]:
    """`claims` are the note's statements, in its order."""
    outline, source = Outline(document), document.source
    owners = _Owners(outline, claims)
    points: list[Point] = []

    for block in outline.blocks:
        if block.kind == HEADING or outline.is_specimen(block):
            continue
        is_outermost = not block.parent or block.parent.kind == HEADING
        for span in sentences(source.text, block.start, block.end):
            excerpt = document.text_of(span)
            if len(excerpt) > MAX_QUOTE or not is_long_enough(excerpt):
                continue
            text, kinds = labels.plain(excerpt), list[str]()
            if not block.checkbox and not outline.is_ticket(block):
                kinds += _kinds(outline, block, text)
                is_whole = len(words(text)) >= _LEAD_WORDS and text[-1] in ".。!"
                if is_outermost and is_whole and span.start == block.start:
                    kinds.append(dive.LEAD)
            for kind in kinds:
                about = owners.of(block, span.start, text) if kind in _EXCLUSIVE else ""
                warnings = _NOT_THE_USERS.get(block.speaker, ())
                line = source.line_at(span.start)
                point = Point(kind, excerpt, span.start, line, about=about, warnings=warnings)
                subject = outline.subject_of(block)
                is_named = subject and not subject.is_title and subject.block is not block
                points.append(
                    replace(point, subject=subject.name) if subject and is_named else point
                )
    return points


def _kinds(outline: Outline, block: Block, text: str) -> Iterator[str]:
    title = outline.plain(block.parent) if block.parent else ""
    found = [kind for kind, cue in _TITLES.items() if cue.fullmatch(title)]
    found += [kind for kind, cue in _CUES.items() if cue.search(text)]
    yield from [kind for kind in found if kind in _EXCLUSIVE][:1]
    yield from dict.fromkeys(kind for kind in found if kind not in _EXCLUSIVE)
    if block.speaker not in ("", ASSISTANT, PASTED) and _REQUEST.search(text):
        yield dive.REQUEST


class _Owners:
    """Finds the claim that a sentence bears on."""

    def __init__(self, outline: Outline, claims: Sequence[Candidate]) -> None:
        self._outline = outline
        self._claims = [
            c for c in claims if c.type != "question" and c.node and TASK not in c.node.tags
        ]

    def of(self, block: Block, start: int, text: str) -> str:
        """The claim that it is part of or stands under; else a like one on the same subject."""
        at, blocks = bisect_right(self._claims, start, key=start_of), self._outline.document.blocks
        said, subject, ranked = content_words(text), self._outline.subject_of(block), []
        for claim in self._claims[max(0, at - _NEARBY) : at + _NEARBY]:
            home = blocks[max(0, bisect_right(blocks, start_of(claim), key=lambda b: b.start) - 1)]
            is_under = home is block or (home is block.parent and home.kind != HEADING)
            shared = len(said & content_words(label_of(claim)))
            is_alike = shared >= (1 if claim.type == "decision" else 2)
            if is_under or (is_alike and self._outline.subject_of(home) == subject):
                ranked.append((is_under, shared, -abs(start_of(claim) - start), claim.id))
        return max(ranked)[-1] if ranked else ""
