"""Which items are on one subject. A wrong join is worse than a missed one."""

import sqlite3
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from mygraph.core.ids import digest
from mygraph.core.vocabulary import THREAD_PREFIX
from mygraph.core.words import content_words
from mygraph.sources.items import Item

_MOST_DAYS_APART = 100
_LONGEST_SUBJECT = 30  # words
_CLOSE = 0.55  # of the words that either subject has
_TRIED = 30
# An item's number, day, series, key, subject and thread, and that thread's founding subject.
_Row = tuple[int, str, str, str, str, str, str]


@dataclass(frozen=True)
class ThreadNames:
    thread: str  # which it founds, unless it continues another
    section: str
    subject: str  # its stems, in order


@dataclass(frozen=True)
class _Mention:
    """An item that a later one may continue."""

    day: str
    thread: str
    subject: frozenset[str]  # of the item that founded the thread


def names_of(item: Item, series: str) -> ThreadNames:
    """A ticket names one thread everywhere. A wording does so only within one folder."""
    # A standing subject has one thread, whether or not it was long enough to be cut this week.
    heading = sorted(content_words(item.section.topic)) if item.section and item.day else []
    section = _thread_id(series, " ".join(heading)) if heading else ""
    stems = content_words(item.topic) if item.day else set()
    stems = stems if len(stems) <= _LONGEST_SUBJECT else set()
    subject = " ".join(sorted(stems))
    if item.key and not item.key.startswith("#"):
        return ThreadNames(_thread_id(item.key), section, subject)
    is_named = item.key or subject
    return ThreadNames(
        _thread_id(series, item.key or subject) if is_named else "", section, subject
    )


def own_thread(anchor: str) -> str:
    """The thread of an item that the owner has set apart."""
    return _thread_id("item", anchor)


def join_from(db: sqlite3.Connection, first_day: str) -> None:
    """Let each item from that day on continue the thread of an earlier one that is close to it.

    It is compared with the subject that founded the thread, so joins do not drift or chain.
    """
    rows = db.execute(
        """SELECT first, day, series, key, subject, thread, thread_subject FROM items
        WHERE day >= ? AND thread != '' ORDER BY day, anchor""",
        (days_before(first_day, _MOST_DAYS_APART),),
    ).fetchall()
    query = "UPDATE items SET thread = ?, thread_subject = ? WHERE first = ?"
    db.executemany(query, rejoined(rows, first_day))


def rejoined(rows: Iterable[_Row], first_day: str) -> Iterator[tuple[str, str, int]]:
    """For each row whose thread changes: that thread, its founding subject and the row's number."""
    recent: dict[tuple[str, str], deque[_Mention]] = defaultdict(lambda: deque(maxlen=_TRIED))
    for first, day, series, key, subject, thread, founder in rows:
        mention = _Mention(day, thread, frozenset(founder.split()))
        if day >= first_day and (not key or key.startswith("#")):
            own = _Mention(day, _thread_id(series, key or subject), frozenset(subject.split()))
            clues = [key] if key else own.subject
            others = [each for clue in sorted(clues) for each in recent.get((series, clue), ())]
            mention = _continued(own, others, by_number=bool(key))
            if (joined := " ".join(sorted(mention.subject)), mention.thread) != (founder, thread):
                yield mention.thread, joined, first
        number = [f"#{key.partition('#')[2]}"] if "#" in key else []
        for clue in (*mention.subject, *number):
            recent[series, clue].append(mention)


def _continued(own: _Mention, others: list[_Mention], *, by_number: bool) -> _Mention:
    since = days_before(own.day, _MOST_DAYS_APART)
    scores = {
        other: 1 if by_number else _closeness(own.subject, other.subject)
        for other in others
        if since <= other.day < own.day
    }
    best = max(scores.values(), default=0)
    closest = {other.thread: other for other in scores if scores[other] == best >= _CLOSE}
    if len(closest) != 1:  # Two tickets with one title are two matters.
        return own
    (other,) = closest.values()
    return _Mention(own.day, other.thread, other.subject)


def _closeness(one: frozenset[str], other: frozenset[str]) -> float:
    if one == other:
        return 1
    # "Release 2.4" does not continue "Release 2.3", nor "Order round tins" "Order square tins".
    is_swap = bool(one - other and other - one)
    is_telling = len(one ^ other) == 2 or any(not word.isalpha() for word in one ^ other)
    if len(one & other) < (3 if is_swap else 2) or (is_swap and is_telling):
        return 0
    return len(one & other) / len(one | other)


def days_before(day: str, count: int) -> str:
    try:
        return (date.fromisoformat(day) - timedelta(count)).isoformat()
    except (ValueError, OverflowError):  # An adopted file may hold any date.
        return day


def _thread_id(*names: str) -> str:
    return THREAD_PREFIX + digest(*names, length=10)
