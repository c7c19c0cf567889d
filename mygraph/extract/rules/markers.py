"""The markers by which an author says what kind of claim follows, as in `Decision: use slate`."""

import re
from dataclasses import dataclass
from functools import lru_cache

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
    |group|past|previous|pending|suggested|today's|offene"""
MARKER_AFTER = r"""(?:from|of|in|at|for|after|on)\ (?:\w+\ ){0,2}
    (?:meeting|call|discussion|today|now|week|month|quarter|year|q\d|\d{4})
    |points?|made|taken|reached|at\ hand|to\ (?:resolve|answer|settle)|\#?\d{1,3}|\([^()]{1,30}\)"""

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
_KEYWORD = re.compile(
    r"[*_]{0,2}(?P<task>TODO|DOING|NOW|LATER|DONE(?= \w)|ACTION(?: ITEM)?"
    r"|AI(?=[*_]{0,2}: @?\w+ to |\())"
    r"[*_]{0,2}(?::[*_]{0,2})?(?:\s+|(?=\())(?:\[#[ABC]\]\s+)?"
)
# Logseq's other states, and Org's. "NEXT STEPS" and "WAITING ROOM" are titles.
_STATE = re.compile(
    r"(?:WAIT(?:ING)?|IN-PROGRESS|STARTED|STRT|HOLD|NEXT) +"
    r"(?![A-Z ]+\b(?! ?[a-z]))(?:\[#[ABC]\] +)?"
)
CANCELLED = re.compile(r"CANCELL?ED\b")
# What a transcriber notes in brackets.
_ASIDES = wordlist(
    """applause chuckles coughs crosstalk cross-talk garbled inaudible indiscernible indistinct
    interruption laughing laughs laughter mumbles noise overlapping pause redacted rings sighs
    silence unclear unintelligible"""
)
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


@lru_cache(maxsize=1024)
def bare_marker(text: str) -> str | None:
    """The kind that a heading or a line announces, if it says nothing else."""
    match = _ALONE.fullmatch(text.replace("’", "'"))
    return _kind(match) if match and not text.endswith("?") else None


def leading_marker(raw: str, *, is_item: bool) -> Marker | None:
    """The marker that a block's raw text opens with."""
    for pattern in (_INLINE, _CALLOUT, _KEYWORD):
        if match := pattern.match(raw):
            return Marker(_kind(match), match.end())
    if is_item and (match := _STATE.match(raw)):
        return Marker(TASK, match.end())
    if is_item and (match := _OBSERVATION.match(raw)):
        category = match[1].lower()
        if not _ASIDES.isdisjoint(category.split()) or re.fullmatch(r"speaker[ _]\w\w?", category):
            return None
        kind = bare_marker(category) or category
        if kind in (*STATEMENT_TYPES, TASK):
            return Marker(kind, match.end())
        return Marker("finding", match.end(), category)
    return None
