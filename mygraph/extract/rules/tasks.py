"""Who is to do a task, by when, and whether it is done."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, timedelta

from mygraph.core.records import Node
from mygraph.extract.rules.draft import ProposalDraft
from mygraph.extract.rules.statements import Statement
from mygraph.sources.dates import DAY, MONTH, YEAR, YEAR_FIRST, find_date, month_number

_NAME = r"@?[^\W\d][\w-]*(?: [A-ZÀ-Þ][\w-]*)?"
_AND = r"(?:,? and |,? & |, | ?[/+] ?)"
_NAMES = rf"({_NAME}(?:{_AND}{_NAME}){{0,4}})"
_WILL = r"(?:will|(?:needs? |(?:is|are) (?:going )?|(?:ha\w+ )?(?:agreed|offered|volunteered) )?to)"
# "Ines to order the slate": a name can be new here.
_ASSIGNED = re.compile(rf"(?:^|[:;,(—–>] ?| - |\b(?:and|so|then) ){_NAMES} {_WILL} [^\W\d]")
_OWNER_FIELD = re.compile(rf"\b(?i:owner|assignee|assigned to|who):? {_NAMES}")
# "Ines: order the slate", "Order the slate (Ines)": only those who are known to be people.
_BESIDE = re.compile(
    rf"^[\[(]?{_NAMES}(?:[\])]|:| [-–—] | (?:should|can|could|must|please)\b)|^(@[\w-]+)"
    rf"|(?:[\[(]|[-–—>] ){_NAMES}(?:[\])]|\W*$|, (?:by|due)\b)|(@[\w-]+)\W*$"
)
_UNDERTAKES = re.compile(
    r"(?i)\bI(?: also| still)?"
    r"(?:['’]ll|['’]m| am| will| can| need| should| (?:have|intend|plan|promise) to)\b|^will\b"
)
_FINISHED = re.compile(
    r"(?i:\((?:done|completed?)\)|(?:[-–—:]|[-=]>) done\W*$)|[✅✔]\ufe0f?(?: [\d-]{10})?"
)

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_BY = r"\b(?:by|before|due(?! to)(?: on| by| date)?|deadline|no later than)\W{1,3}|📅 ?"
_HOUR = r"(?:(?:the )?(?:EOD|COB|noon|end of day),? )?"
_BARE_DAY = r"\b(?:today|tonight|tomorrow|(?:this|next) week)(?![\w'’])"
_DEADLINE = re.compile(
    rf"(?i)(?:{_BY}|(?={_BARE_DAY})|\bon (?=\w+day\W*$)){_HOUR}(?=(?P<when>.{{1,32}}))"
)
_WEEKDAY = re.compile(
    r"(?i)(?:this |(next) )?(mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b,? ?"
)
_PERIOD = re.compile(
    r"(?i)(?!week|month)(?:(?:the )?end of (?:the )?)?(?:this |(next) )?(week|month)\b"
)
_END_OF_MONTH = re.compile(rf"(?i)(?:the )?end (?:of )?{MONTH}(?: {YEAR})?")
_SOON = re.compile(r"(?i)to(day|night|morrow)\b")
# "Caused by Monday's deploy" names a culprit, and "to be fixed by Monday's deploy" a day.
_CULPRIT = re.compile(r"(?i)(?<!\bbe )\b(?:\w+ed|broken|left) by (?=(?:\w+ )?\w+['’]s\b)")
_DAY_OF_MONTH = (
    re.compile(rf"(?i)(?:the )?{DAY} (?:of )?{MONTH}"),
    re.compile(rf"(?i){MONTH} {DAY}"),
)
_ANY_DAY = "|".join(
    re.sub(r"\(\?i\)|\?P<\w+>", "", form.pattern)
    for form in (re.compile(YEAR_FIRST), *_DAY_OF_MONTH, _END_OF_MONTH, _PERIOD, _SOON, _WEEKDAY)
)
# Only where it ends its clause: "before Monday's release" tells two tasks apart.
_DEADLINE_PHRASE = re.compile(
    rf"(?i)(?:,| [-–—])? ?\[?"
    rf"(?:(?:{_BY}){_HOUR}(?:(?:{_ANY_DAY})(?:,? \d{{4}})?){{1,2}}|{_BARE_DAY})"
    r"\]{0,2}(?= ?(?:$|[,;()]|[-–—] |@))"
)
# After one of these the day is part of the task: "Order food for tomorrow".
_NEEDS_DAY = re.compile(
    r"(?i)(?:^|\b(?:for|of|to|until|till|from|about|on|in|the|is|are|was|or|and))$"
)


def owners_of(draft: ProposalDraft, task: Statement) -> list[Node]:
    """Those whom it names; else whoever says "I"; else the one that it is listed under."""
    people, speaker, parent = draft.people, task.sentence.speaker, task.block.parent
    if task.owner:
        return [*filter(None, map(people.new_owner, re.split(_AND, task.owner)))]
    for pattern, person in (
        (_ASSIGNED, people.new_owner),
        (_OWNER_FIELD, people.new_owner),
        (_BESIDE, lambda name: people.new_owner(name) if "@" in name else people.person(name)),
    ):
        for match in pattern.finditer(task.text):
            names = re.split(_AND, match[match.lastindex or 0])
            # Further on, "send it to Ines to check" and "Leeds to host" are too easily mistaken.
            known = people.person if pattern is _ASSIGNED and match.start() else person
            if owners := [*filter(None, map(known, names))]:
                return owners
    # Under a marker or in a box, a name in front is the owner's, and not a speaker's.
    is_assigned = task.is_marked and not task.sentence.marker and people.speaker(task.block)
    if speaker and (is_assigned or _UNDERTAKES.search(task.text)):
        # A letter's writer may be new to us.
        return [*filter(None, map(people.new_owner, re.split(_AND, speaker)))]
    above = draft.outline.plain(parent).strip(": ") if parent else ""
    return [*filter(None, [people.person(above)])] if 0 < len(above) < 40 else []


def is_done(task: Statement) -> bool:
    is_ticked = task.block.checkbox in ("x", "X") or bool(_FINISHED.search(task.text))
    return is_ticked or task.sentence.tokens[0].word == "done"


def without_tick(text: str) -> str:
    """So that a task has the same label when it is done."""
    return " ".join(_FINISHED.sub("", text).split())


def without_deadline(text: str) -> str:
    """So that a task stays the same one when its deadline moves, or is not repeated."""
    bare = _DEADLINE_PHRASE.sub(
        lambda found: found[0] if _NEEDS_DAY.search(text, 0, found.start()) else " ", text
    )
    if bare == text:
        return text
    bare = re.sub(r"\( +\)|(?<=\()[ ,;]+| +(?=[,;)])", "", bare)
    return " ".join(bare.split()).strip(" ,;")


def due_date(text: str, written: str) -> str:
    """The deadline as YYYY-MM-DD, or nothing. `written` is the day of the note or entry."""
    for deadline in _DEADLINE.finditer(_CULPRIT.sub("", text)):
        when = deadline["when"]
        named = find_date(when)
        if named and not _WEEKDAY.sub("", when[: named.start]).strip("[ "):
            return named.day()
        with suppress(ValueError, OverflowError):
            if written and (counted := _counted_from(date.fromisoformat(written), when)):
                return counted.isoformat()
    return ""


def _counted_from(today: date, when: str) -> date | None:
    weekday = _WEEKDAY.match(when)
    for form in _DAY_OF_MONTH:
        if named := form.match(when, weekday.end() if weekday else 0):
            day = date(today.year, month_number(named["month"]), int(named["day"]))
            return day if (today - day).days < 90 else day.replace(year=day.year + 1)
    if named := _END_OF_MONTH.match(when):
        number = month_number(named["month"])
        year = int(named["year"] or today.year + (today.month - number > 3))
        return date(year, number, monthrange(year, number)[1])
    # "Next Friday" means different days to different people.
    if weekday and not weekday[1]:
        ahead = _WEEKDAYS.index(weekday[2][:3].lower()) - today.weekday()
        return today + timedelta(ahead % 7 or 7)
    if (period := _PERIOD.match(when)) and period[2].lower() == "week":
        return today + timedelta(6 - today.weekday() + (7 if period[1] else 0))
    if period:
        month = today.replace(day=28) + timedelta(4) if period[1] else today
        return month.replace(day=monthrange(month.year, month.month)[1])
    soon = _SOON.match(when)
    return today + timedelta(soon[1].lower() == "morrow") if soon else None
