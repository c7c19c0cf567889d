"""English wording that shows where a matter stands: to be done, asked, settled, or passed over."""

import re
from enum import IntFlag, auto

from mygraph.core.vocabulary import PASTED
from mygraph.sources.document import CODE, HEADING
from mygraph.sources.outline import Line


class Cue(IntFlag):
    TASK = auto()
    DONE = auto()
    QUESTION = auto()  # that has no reply
    ANSWERED = auto()
    OUTCOME = auto()
    PLAN = auto()
    REASON = auto()
    NO_NEWS = auto()


_NAME = r"(?!(?:It|This|That|There|They|Which|What|Who|How|Link|Move|Back|Switch)\b)[A-Z@][\w.-]+"
_TASK = re.compile(
    r"(?i:\b(?:action(?: items?| points?)?|next (?:steps?|actions?)|follow[- ]up|to[- ]?do)\W{0,3}:"
    r"|\btodo\b|\bstill (?:to|needs?|has to|have to|waiting)\b|\b(?:waiting (?:for|on)|blocked)\b"
    r"|\b(?:remains? to be|left to do|to be done|not (?:yet )?done)\b|^(?:we |i )?needs? to\b)"
    rf"|(?:^|[:.>] ){_NAME}(?:(?: and|,| &) {_NAME})* (?:will|is going to|to) [a-z]"
)
_OF_TASKS = re.compile(
    r"(?i)\b(?:action (?:items?|points?)|actions|to[- ]?dos?|next (?:steps|week)|tasks"
    r"|in progress|wip|backlog|pending)\b"
)
_DONE = re.compile(
    r"(?i)^(?:\w{1,12}: )?(?:done|fixed|closed|closing|merged|resolved|completed?|finished)\b"
    r"|(?:=>|->|—|:|\d(?: is| was)?) (?:done|fixed|closed|merged)\b|[✅✔]"
)
_OUTCOME = re.compile(
    r"\b(?:decided|decision|agreed|consensus|resolution|resolved|conclusion|concluded|outcome"
    r"|settled on|obsolete|superseded|approved|rejected|we chose|no objections?"
    r"|(?:go|going|went) with)\b"
)
_PLAN = re.compile(r"\b(?:we(?:'ll| will| are going to| should)|let's|suggest|propos[ae]\w*)\b")
_UNDECIDED = re.compile(
    r"\b(?:no (?:agreement|conclusion|consensus|decision)|undecided"
    r"|(?:not|n't)(?: yet| been)* (?:decided|agreed))\b"
)
_UNSETTLED = re.compile(r"\b(?:no|not|never|without|needs?(?: an?)?) (?:yet |been )*$")
_REASON = re.compile(r"\b(?:because|since|due to|reason|so that|in order to|to avoid|caused)\b")
_NO_NEWS = re.compile(
    r"(?i)\W*(?:\w{1,12}: )?(?:no (?:real |new |further )?(?:updates?|news|progress|changes?|time)"
    r"|nothing(?: new| to report| done)?|skip(?:ped|ping)?|deferred|postponed|not discussed|n/a"
    r"|(?:same as|as) (?:last \w+|before)|(?:leave|keep)(?: it)? on the agenda)"
    r"(?: [\w']+){0,3}\W*"
)


def cues_of(line: Line) -> Cue:
    cues, text, lower = Cue(0), line.plain, line.plain.lower()
    if line.kind == CODE or line.passage.speaker == PASTED:  # A paste settles nothing of ours.
        return cues
    above = line.parent.topic if line.parent and len(line.parent.topic) < 50 else ""
    is_struck = line.text.startswith("~~") or line.checkbox in ("x", "X", "-")
    if is_struck or _DONE.search(text) or _DONE.match(above):
        cues |= Cue.DONE
    elif line.kind != HEADING and (line.checkbox or _TASK.search(text) or lists_tasks(line.parent)):
        cues |= Cue.TASK
    if text.endswith(("?", "？")):
        cues |= Cue.ANSWERED if _is_answered(line) else Cue.QUESTION
    elif _UNDECIDED.search(lower):
        cues |= Cue.QUESTION
    elif said := _OUTCOME.search(lower):
        if not _UNSETTLED.search(lower, 0, said.start()):
            cues |= Cue.OUTCOME
    elif len(above.split()) == 1 and _OUTCOME.match(above.lower()):
        cues |= Cue.OUTCOME
    if _PLAN.search(lower):
        cues |= Cue.PLAN
    if _REASON.search(lower):
        cues |= Cue.REASON
    if is_no_news(text):
        cues |= Cue.NO_NEWS
    return cues


def names_a_task(text: str) -> bool:
    """As "Ana to call the mill" does, with no list or checkbox to say so."""
    return bool(_TASK.search(text))


def is_no_news(text: str) -> bool:
    """As "no update" and "deferred" are."""
    return bool(_NO_NEWS.fullmatch(text))


def lists_tasks(line: Line | None) -> bool:
    """Whether it is a heading such as "Action items"."""
    return bool(line and heads_tasks(line.topic))


def heads_tasks(heading: str) -> bool:
    return len(heading) < 50 and bool(_OF_TASKS.search(heading))


def _is_answered(question: Line) -> bool:
    """By a line under it, or by the next speaker."""
    reply = question.following
    if not reply or reply.plain.endswith(("?", "？")):
        return False
    is_turn = question.speaker and reply.speaker and reply.speaker != question.speaker
    return bool(reply.parent is question or is_turn)
