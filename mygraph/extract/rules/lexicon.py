"""The words and explicit markers that the rules go by. Apart from the markers they are English."""

import re
from dataclasses import dataclass

from mygraph.core.vocabulary import STATEMENT_TYPES, TASK
from mygraph.core.words import wordlist

# A marker announces a claim: `Decision: ...`, a heading, or a `[category]`. Tasks become goals.
MARKERS = {
    "decision": r"""decision(?:\ outcome|\ log)?|decided|conclusion|consensus|resolution|resolved
        |sense\ of\ (?:the|this)\ (?:meeting|room)
        |agreed|agreement|verdict|chosen\ option|entscheidung|beschluss|décision|decisión|decisão
        |решение|决定|決定(?:事項)?|结论|結論|결정""",
    "goal": r"goal|objective|aim|ziel|objectif|objetivo|цель|目标|目標|목표",
    TASK: r"to-?do|to\ do|task|action(?:\ item|\ point)?|next\ step|follow-?\ ?up",
    "question": r"q|question|frage|pregunta|вопрос|问题|質問|질문",
    "idea": r"idea|proposal|recommendation|suggestion|hypothesis|idee|idée|идея|想法",
    "preference": r"preference",
    "blocker": r"blocker",
    "finding": r"finding|lesson|lessons\ learned|learned|learning|insight|takeaway|til|root\ cause",
}
# Words that may stand before or after a marker: "two open questions", "consensus from today".
MARKER_BEFORE = r"""the|our|my|a|an|some|one|two|three|few|key|main|final|overall|general|rough
    |meeting|team|project|design|open|unresolved|outstanding|remaining|current|new|primary
    |today's|offene"""
MARKER_AFTER = r"""(?:from|of|in|at|for|after|on)\ (?:\w+\ ){0,2}
    (?:meeting|call|discussion|today|now|week|month|quarter|year|q\d|\d{4})
    |points?|made|taken|reached|at\ hand|to\ (?:resolve|answer|settle)|\#?\d{1,3}|\([^()]{1,30}\)"""

# A title made only of these says how the note is arranged, not what it is about.
FURNITURE = wordlist(
    """about absent action ad hoc additional agenda announcement aob appendix attendance attendee
    attending background before board business call changelog check checklist comment conclusion
    consequence considered content context current daily day description detail discussion doc
    draft driver example faq follow further general goal home idea inbox index intro introduction
    issue item journal last later link list log meeting minute misc miscellaneous monthly new next
    nominated nomination note old open option outcome overview participant pending planning point
    pr present previous priority progress project proposal proposed question reading readme recap
    recording reference regression related report resource review roll scheduled scratch see
    session standup state statement status step summary sync table task team template thought tl dr
    today todo topic triage untitled upcoming update week weekly yesterday decision problem
    monday tuesday wednesday thursday friday saturday sunday user assistant
    available recorded video watch main key perhaps observation relation fact learning chat
    january february march april june july august september october november december"""
)
# Outside a dated note, "Goals" or "Meetings" can well be the subject. These never are.
UNTITLED = wordlist(
    "agenda changelog chat contents draft home inbox index note notes readme todo untitled"
)
# A short title that ends in one of these names a pile of things, such as "Urgent issues".
COLLECTIONS = wordlist(
    """agenda checklist issues items list meeting meetings minutes nominations notes proposals prs
    regressions rfcs topics updates"""
)
# These point at something outside the sentence.
POINTERS = wordlist("it its this that these those they them here there above below former latter")
EMPTY_ANSWERS = wordlist(
    "none n a na tbd tba todo nothing yet no not so far pending see below above"
)

# Enough common verbs to tell a task ("Renew the lease") from a list of things.
VERBS = wordlist(
    """accept add address adopt aim allow announce answer apply approve archive arrange ask assign
    audit avoid back book bring build buy calibrate call cancel change check choose clarify clean
    close collect comment compare complete configure confirm contact continue convert create cut
    decide define delete deploy deprecate describe design discuss do document draft drop edit email
    enable encourage ensure evaluate examine experiment explain explore extend figure file fill
    find finish fix focus follow gather get give go help hire identify implement improve install
    interview investigate invite issue keep land launch learn leave let link list look mail make
    measure meet merge migrate move note notify open order organise organize pay phone pick ping
    plan port post postpone practice practise prep prepare present print profile propose publish
    push put raise reach read rebase record reduce refactor register reject release remove rename
    renew repair repeat replace reply report request research resolve respond return revert review
    revise revisit rewrite run save schedule sell send set share ship sign sketch solder speak split
    stabilize start stop study submit summarise summarize support switch sync take talk tell test
    think track train translate try turn update upgrade upload use verify visit wait watch work
    write"""
)

VERDICTS = wordlist("accepted approved closed declined merged no postponed rejected wontfix yes")
# A conclusion made only of these gives the mood of the room, and not what was settled.
MOODS = wordlist(
    """favorable favourable fine generally good great idea looks negative nobody object objects ok
    okay one overall positive reasonable seems sounds"""
)
# Under "Resolved:", an item that starts with one of these is an errand and not a decision.
ERRANDS = wordlist(
    "ask call comment contact email notify ping post remind reply schedule tell write"
)

# basic-memory's `- depends_on [[Target]]`. Other words before a link are just prose.
RELATIONS = {
    "about": "ABOUT",
    "blocks": "BLOCKS",
    "causes": "CAUSES",
    "challenges": "CHALLENGES",
    "contradicts": "CHALLENGES",
    "depends_on": "DEPENDS_ON",
    "involves": "INVOLVES",
    "part_of": "PART_OF",
    "produces": "PRODUCES",
    "references": "REFERENCES",
    "requires": "DEPENDS_ON",
    "serves": "SERVES",
    "supported_by": "SUPPORTED_BY",
}

_KINDS = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in MARKERS.items())
_NAME = rf"(?:(?:{MARKER_BEFORE})\s){{0,3}}(?:{_KINDS})s?(?:\s(?:{MARKER_AFTER})){{0,2}}"
_FLAGS = re.IGNORECASE | re.VERBOSE
_ALONE = re.compile(rf"\W{{0,4}}{_NAME}\W{{0,6}}", _FLAGS)
_INLINE = re.compile(
    rf"[^\w\s`\[\"“]{{0,4}}\s?[*_]{{0,2}}{_NAME}[*_]{{0,2}}"
    r"(?:\s?::?(?![/:\w])|：|\s[-–—]{1,2}\s)(?:[*_]{1,2}(?=\s))?\s*",
    _FLAGS,
)
_CALLOUT = re.compile(rf"\[!{_NAME}\][+-]?\s*", _FLAGS)
_KEYWORD = re.compile(r"(?P<task>TODO|DOING|NOW|LATER)\s+(?:\[#[ABC]\]\s+)?")
# Not a link, a checkbox, a callout, a footnote or a label in capitals such as [WIP].
_OBSERVATION = re.compile(r"\[(?![A-Z]+\])([^\W\d][\w -]{1,30})\]\s+(?![(\[]\w*[)\]])")


@dataclass(frozen=True)
class Marker:
    """A label such as "Decision:", by which the author says what kind of claim follows."""

    kind: str
    length: int  # where the claim starts, in the block's raw text
    category: str = ""


def _kind(match: re.Match[str]) -> str:
    return next(kind for kind, text in match.groupdict().items() if text)


def bare_marker(text: str) -> str | None:
    """The kind that a heading or a line announces, if it says nothing else."""
    match = _ALONE.fullmatch(text.replace("’", "'"))
    return _kind(match) if match and not text.endswith("?") else None


def leading_marker(raw: str, *, is_item: bool) -> Marker | None:
    """The marker that a block's raw text opens with."""
    for pattern in (_INLINE, _CALLOUT, _KEYWORD):
        if match := pattern.match(raw):
            return Marker(_kind(match), match.end())
    if is_item and (match := _OBSERVATION.match(raw)):
        category = match[1].lower()
        kind = bare_marker(category) or category
        if kind in (*STATEMENT_TYPES, TASK):
            return Marker(kind, match.end())
        return Marker("finding", match.end(), category)
    return None
