"""What sort of note this is, and so which pages its workspace gets."""

from collections import Counter
from typing import NamedTuple

from mygraph.core.words import words
from mygraph.reports.deepdive.dive import Dive


class PagePlan(NamedTuple):
    name: str
    purpose: str
    sections: tuple[str, ...]

    @property
    def file(self) -> str:
        return f"{self.name}.md"


# The names of the pages and profiles are knowledge-worker's.
_PAGES = {
    name: PagePlan(name, purpose, tuple(sections.split()))
    for name, purpose, sections in (
        (
            "overview",
            "What the note says, and how it sits with your graph.",
            "summary graph rounds",
        ),
        (
            "claims-and-evidence",
            "Each claim with its words and reasons, and what is assumed.",
            "claims reasons assumptions",
        ),
        ("open-questions", "What is asked, unsettled or unexplained.", "questions unexplained"),
        (
            "technical-shape",
            "The design's choices, parts and dependencies.",
            "decisions names links",
        ),
        (
            "implementation-plan",
            "What is to be done, and what is in the way.",
            "goals tasks blockers",
        ),
        ("decision-analysis", "Each decision, with what was said for and against it.", "decisions"),
        (
            "risks-and-counterarguments",
            "What tells against the note.",
            "objections doubts blockers",
        ),
        ("counterarguments", "What tells against the note.", "objections doubts"),
        ("timeline", "What happened, in the order of the note.", "moments"),
        ("root-cause-and-actions", "Why it happened, and what follows.", "causes decisions tasks"),
        ("research-synthesis", "The argument, section by section.", "outline links"),
        ("synthesis", "The note, section by section.", "outline links"),
        ("conversation-map", "The course of the conversation.", "outline"),
        ("interaction-contract", "What the user asked for and prefers.", "requests preferences"),
    )
}
OVERVIEW = _PAGES["overview"]
GENERAL, _CONVERSATION = "general_synthesis", "conversation_synthesis"
_RISKS = "risks-and-counterarguments"
# The words that mark each profile, and its two pages.
_PROFILES = {
    "technical_design": (
        "api architecture cache component database design interface latency protocol schema",
        ("technical-shape", "implementation-plan"),
    ),
    "decision_analysis": (
        "agreed alternative choice chose consensus consequence decided decision option "
        "pros cons tradeoff",
        ("decision-analysis", _RISKS),
    ),
    "incident_or_debug": (
        "incident outage postmortem rollback crash downtime paged traceback timeline",
        ("timeline", "root-cause-and-actions"),
    ),
    "research_synthesis": (
        "evidence experiment finding hypothesis literature paper research studies study",
        ("research-synthesis", "counterarguments"),
    ),
    "planning": (
        "deadline goal milestone phase plan quarter roadmap schedule todo",
        ("implementation-plan", _RISKS),
    ),
    _CONVERSATION: ("", ("conversation-map", "interaction-contract")),
    GENERAL: ("", ("synthesis", _RISKS)),
}
_ENOUGH = 3


def signals(dive: Dive) -> dict[str, int]:
    """A word counts three times at most, so that one pet word cannot decide."""
    document = dive.document
    said = Counter(word.removesuffix("s") for word in words(document.source.text))
    found = {
        name: sum(min(said[word.removesuffix("s")], 3) for word in marks.split())
        for name, (marks, _) in _PROFILES.items()
        if name != GENERAL
    }
    found["decision_analysis"] *= any(claim.type == "decision" for claim in dive.claims)
    return found | {_CONVERSATION: sum(bool(block.speaker) for block in document.blocks)}


def profile_of(scores: dict[str, int]) -> str:
    """The sort of note that these scores of its keywords point to."""
    best = max(scores, key=scores.__getitem__)
    return _CONVERSATION if scores[_CONVERSATION] else best if scores[best] >= _ENOUGH else GENERAL


def pages_of(profile: str) -> list[PagePlan]:
    names = ("overview", "claims-and-evidence", "open-questions", *_PROFILES[profile][1])
    pages = [_PAGES[name] for name in names]
    if not any("objections" in page.sections for page in pages):
        pages[1] = pages[1]._replace(sections=(*pages[1].sections, "objections"))
    return pages
