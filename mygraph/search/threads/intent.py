"""What a question asks: about which subject, for which time, and for what kind of answer."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

from mygraph.core.patterns import regex
from mygraph.core.words import STOP_WORDS, wordlist, words
from mygraph.search.periods import FIRST_MEETING, LAST_MEETING, MEETING, Period, periods_asked
from mygraph.search.terms import forms_of, literals, phrases
from mygraph.sources.cues import Cue

NEWEST, OLDEST, HISTORY = "newest", "oldest", "history"

_ORDERS = {
    HISTORY: r"history|story|timeline|over time|walk me through|evolved?|play(?:ed)? out"
    r"|c[ao]me (?:about|together)|progressed|unfold(?:ed)?|saga|what (?:happened|became)",
    OLDEST: r"first|originally|initially|earliest|to begin with",
    NEWEST: r"now|today|still|yet|latest|newest|current(?:ly)?|recent(?:ly)?|lately|these days"
    r"|nowadays|status(?= of| on|\W*$)|state of|where (?:are|do) (?:we|i|things)|stands?"
    r"|how far|last time|in the end|end(?:ed)? up|final(?:ly)?|eventually",
}
_SETTLED = Cue.OUTCOME | Cue.PLAN
_WANTED = {
    Cue.TASK: r"(?:what|which|anything|still|remains?|left|are|is|was|were)(?:'s)? open"
    r"|open (?:\w+ )?(?:questions?|tasks?|items?|actions?|points?|threads?|issues?)|outstanding"
    r"|unresolved|unanswered|unfinished|undecided|pending|left (?:to do|hanging|over)"
    r"|(?:is|'s) left"
    r"|loose ends?|owes?|to[- ]?dos?|tasks?|action (?:items?|points?)|next steps?|supposed to"
    r"|still (?:\w+ )?to(?: do| get done)?|remains? to(?: be done)?"
    r"|on (?:\w+(?:'s)?) plate|promised?|(?:not|n't|never) (?:\w+ )?(?:done|finished|ticked)",
    _SETTLED: r"land(?:ed)? on|decided?|decisions?|agreed?|settled?|cho(?:ose|se|sen)|pick(?:ed)?"
    r"|conclu\w+|outcome|verdict|(?:go|went) with",
    Cue.REASON: r"why|how come|reasons?|rationale",
}
_ATTENDANCE = (
    r"who(?: all)? (?:(?:was|were) (?:there|present|absent|at|in|on)|attended|came|joined|took part"
    r"|showed up)|attendees|attendance|participants"
)
_NAME = regex(r"(?:(?<=[\w,] )[A-Z]|\b\w+[A-Z])\w*(?: [A-Z]\w+)*")
_BEFORE_A_VERB = wordlist("i we you he she they who to can't not never")
# These frame a question, and are seldom in its answer.
_FRAME = STOP_WORDS | wordlist(
    """what's who's where's how's there's that's didn't don't doesn't isn't aren't wasn't weren't
    haven't hasn't won't can't remind tell give show list summarise summarize recap please say
    said says saying talk talked discuss discussed discussing mention mentioned happen happened
    happens happening going get got getting ever anything something anyone someone anybody thing
    things know think thought notes noted any actually really exactly rather instead whether
    regarding much many gets each every either neither onto upon within without between among
    against along across around through toward towards under whose whether though although however
    else another others such several may might must shall cannot one ones never always
    often describe compare apart multiple likely
    somebody nobody everyone everybody everything nothing whatever
    whoever couldn't wouldn't shouldn't already even"""
)


@dataclass(frozen=True)
class Intent:
    text: str  # the question without its dates
    words: tuple[str, ...]  # of its subject
    hints: tuple[str, ...]  # words that frame it, but may be its subject too, as in "git history"
    literals: tuple[str, ...]  # tickets and versions, which must match as written
    names: tuple[tuple[str, ...], ...]  # the runs of those words that are written with capitals
    nouns: frozenset[str]  # those that may name a thing
    periods: tuple[Period, ...] = ()
    when: str = ""  # the time, in the question's own words
    meeting: str = ""  # NEWEST or OLDEST, if it asks about that one
    whose: tuple[str, ...] = ()  # the words that say which series of meetings
    meetings_back: int = 0  # 1 for the meeting before the last
    order: str = ""
    wanted: Cue = Cue(0)  # noqa: RUF009
    wants_attendance: bool = False

    @property
    def wants_open(self) -> bool:
        return bool(self.wanted & Cue.TASK)


def intent_of(question: str, earliest: int, latest: int) -> Intent:
    """A date with no year is that of each year from the `earliest` day to the `latest`."""
    question = question.replace("’", "'")
    periods, when, text = periods_asked(question, earliest, latest)
    last, first = LAST_MEETING.search(text), FIRST_MEETING.search(text)
    meeting, named = NEWEST if last else OLDEST if first else "", last or first
    before = text[: named.start()] if named else ""
    text = rest = f"{before} {text[named.end() :]}" if named else text

    def asks(pattern: str) -> bool:
        nonlocal rest
        rest = re.sub(rf"(?i)\b(?:{pattern})(?!\w)", " ", rest)
        return bool(re.search(rf"(?i)\b(?:{pattern})(?!\w)", text))

    if periods:
        asks(rf"{MEETING}s?")
    wanted = Cue(sum(cue for cue, pattern in _WANTED.items() if asks(pattern)))
    orders = [order for order, pattern in _ORDERS.items() if asks(pattern)]
    if wanted & Cue.OUTCOME:
        asks(r"ma[kd]e|taken?|took|reached")
    if wanted & Cue.TASK:
        asks(r"open|left|list|done|came out|marked|ticked|off")
    wants_attendance = asks(_ATTENDANCE)
    exact = literals(rest)
    for literal in exact:
        rest = rest.replace(literal, " ")
    subject = [word for word in phrases(rest) if word not in _FRAME]
    if not (subject or exact or periods or meeting or orders or wanted or wants_attendance):
        subject = phrases(question)
    said = words(text)
    framing = phrases(re.sub(r"\S*\d\S*", " ", text))
    framing = [word for word in framing if word != "open"]
    # Other languages have other capitals, and other words that frame a question.
    is_foreign = len(said) > 2 and text.rstrip().endswith("?") and _FRAME.isdisjoint(said)
    verbs = {said[2]} if len(said) > 2 and said[0] in ("did", "does") else set()
    verbs |= {word for before, word in pairwise(said) if before in _BEFORE_A_VERB}
    written = (
        tuple(run)
        for name in _NAME.findall(text)
        for is_subject, run in groupby(words(name), subject.__contains__)
        if is_subject
    )
    return Intent(
        text=text,
        words=tuple(subject),
        hints=tuple(word for word in framing if subject and word not in {*subject, *_FRAME}),
        literals=tuple(exact),
        names=() if is_foreign else tuple(written),
        nouns=frozenset() if is_foreign else frozenset(filter(_may_be_a_noun, {*subject} - verbs)),
        periods=tuple(periods),
        when=re.sub(r"(?i)^(?:on|in|during|from(?!.* to )) ", "", when),
        meeting=meeting,
        whose=tuple(word for word in phrases(named[1] or "") if word not in _FRAME)
        if named
        else (),
        meetings_back=int(bool(re.search(r"(?i)\bbefore (?:the |our |my )?$", before))),
        order=next(iter(orders), ""),
        wanted=wanted,
        wants_attendance=wants_attendance,
    )


def _may_be_a_noun(word: str) -> bool:
    return word.isascii() and not word.endswith(("ly", "ed", "ing")) and forms_of(word) == [word]
