"""Whether a later statement goes against an earlier one, by the words of their English labels.

Most statements on one subject are steps of one piece of work, so a conflict needs a sign.
"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from mygraph.core.patterns import regex
from mygraph.core.printing import without_addresses
from mygraph.core.records import Node
from mygraph.core.words import content_words, words

REASON = regex(r",? (?:because|since|so that|so) .*", re.IGNORECASE)
CHOOSING = regex(
    r"\b(?:us(?:e|es|ing)|cho(?:ose|se|sen)|pick(?:ed)?|adopt(?:ed)?|(?:go|going|went) with"
    r"|switch(?:ed|ing)? to|mov(?:e|ed|ing) to)\b",
    re.IGNORECASE,
)
# These say that something was settled, or how firmly, and not what.
FRAME = content_words(
    """decided decision agreed consensus longer never won't don't cannot doesn't didn't isn't
    aren't can't shouldn't now currently still user owner anymore actually finally going want need
    must always today plan instead"""
)
_TICKET = regex(r"[\w./-]*#\d+|\b[A-Z]{2,10}-\d+")
_CLAUSE = regex(r"[,;:()]\s|\s[-–—]+\s|\s(?:but|and(?! not)|although|though|while)\s")
# What follows these, to the end of the clause, is not to be.
_DENIAL = regex(
    r"\b(?:not(?! only| just| yet| sure)|never|no(?! objection| concern| update| progress| news)"
    r"|cannot|\w+n['’]t(?! yet)|against|without|instead of|rather than|in place of"
    r"|(?:away|back|(?:switch|mov|migrat)\w*) from"
    r"|(?:stop|drop|scrap|abandon|cancel|reject|remov|disabl|replac|revert)"
    r"(?:e|es|s|[pl]?ed|[pl]?ing)?)(?![\w-])",
    re.IGNORECASE,
)
# Here the denied part ends, and what takes its place begins.
_IN_ITS_PLACE = regex(r"\b(?:with|by|to|in favou?r of)\b", re.IGNORECASE)
_EXCHANGING = regex(r"replac|.* from$", re.IGNORECASE)
_TAKING_BACK = regex(
    r"\b(?:after all|changed? (?:of )?(?:our|my|their) minds?|change of (?:plan|heart)"
    r"|on (?:reflection|second thoughts?)|was a mistake|(?:go|going|goes|went) back (?:to|on)"
    r"|(?:revers|overturn|rescind)\w+ (?:the|our|that|this|last)\b.{0,20}\bdecision)\b",
    re.IGNORECASE,
)
_NOT_DOING = regex(r"(?:\bnot|n['’]t|\bagainst) (?:going to |to )?(\w+)", re.IGNORECASE)
_UNSETTLED = regex(
    r"\b(?:if|unless|whether|maybe|perhaps|might|could|yet|until|so far|think)\b|\?", re.IGNORECASE
)
# One can like many things, but lives and works in one place at a time.
_ONE_AT_A_TIME = {
    "home": regex(r"(.*?)\b(?:liv(?:es?|ing) in|based in|moved to) (.+)", re.IGNORECASE),
    "work": regex(r"(.*?)\bwork(?:s|ing)? (?:at|for) (.+)", re.IGNORECASE),
    "own": regex(r"((?:my|our) (?:\w+ ){1,2})is (?:now )?(.+)", re.IGNORECASE),
}
_NUMBERS = content_words("one two three four five six seven eight nine ten twelve twenty hundred")
_USE = content_words("use")
_PURPOSE = regex(r"\bfor (.+)", re.IGNORECASE)
_ASSENT = regex(r"(?:agreed|approved|accepted|no objections?)(?:$|[,.;])", re.IGNORECASE)
# One version follows another.
_UPGRADING = regex(r"\b(?:upgrad|updat|bump|releas|publish)", re.IGNORECASE)
_TO_WHAT, _HOW = ("for", "of", "about", "from", "to"), ("in", "on", "at", "with", "by", "as")
_CHOICES = ("decision", "preference")
_SAME_SUBJECT, _MOST_OF = 0.7, 0.66
_LONGEST_OPTION = 2  # words


class Gist:
    """A label parted into its subject, what it affirms and what it denies, less its reason."""

    def __init__(self, label: str) -> None:
        subject, colon, said = without_addresses(label).partition(": ")
        subject, said = (subject, said) if colon else ("", subject)
        # "Subject: Speaker: sentence", and subjects with a colon of their own.
        more, _, last = said.rpartition(": ")
        self.subject = content_words(f"{subject} {more if len(more.split()) > 2 else ''}")
        self.is_assent = bool(_ASSENT.match(last))
        self.is_taken_back = bool(_TAKING_BACK.search(said))
        self.text = CHOOSING.sub("use", _TAKING_BACK.sub("", REASON.sub("", last)))
        self.is_unsettled = bool(_UNSETTLED.search(self.text))
        self.tickets = {ticket.rpartition("#")[2] for ticket in _TICKET.findall(last)}
        self.words = _telling(self.text)
        self.purpose = content_words(" ".join(_PURPOSE.findall(self.text)))
        self.denied = [*filter(None, map(_telling, _denied_parts(self.text)))]
        self.affirmed = self.words.difference(*self.denied)
        self.slot = None if self.denied else _slot_in(REASON.sub("", last))

    @cached_property
    def opening(self) -> "Gist":
        """Its first clause, where a long sentence gives its point."""
        return gist_of(_CLAUSE.split(self.text)[0])

    @property
    def is_personal(self) -> bool:
        """Where "I" live or work is one matter, under whatever heading it is said."""
        return bool(self.slot and not self.slot[1] and words(self.text)[:1] in (["i"], ["i'm"]))

    @cached_property
    def sequence(self) -> list[tuple[str, str]]:
        """Its telling words in order, each with the word before it."""
        every = [word for word in words(self.text) if word not in ("the", "a", "an", "our", "my")]
        pairs = zip(["", *every], every, strict=False)
        return [(stem, before) for before, word in pairs for stem in _telling(word)]


gist_of = lru_cache(maxsize=20_000)(Gist)


def _telling(text: str) -> set[str]:
    return content_words(_DENIAL.sub("", text)) - FRAME


def _denied_parts(text: str) -> Iterator[str]:
    for clause in _CLAUSE.split(text):
        if not (first := _DENIAL.search(clause)):
            continue
        second = _DENIAL.search(clause, first.end())
        # "Do not remove it" denies nothing that can be named.
        if second and second.start() - first.end() <= len(" going to "):
            continue
        rest = clause[first.end() : second.start() if second else None]
        yield _IN_ITS_PLACE.split(rest)[0] if _EXCHANGING.match(first[0]) else rest


def _slot_in(text: str) -> tuple[str, set[str], set[str]] | None:
    """Which fact it gives, whose, and its value."""
    for name, pattern in _ONE_AT_A_TIME.items():
        if found := pattern.match(text):
            return name, content_words(found[1]) - FRAME, content_words(found[2]) - FRAME
    return None


def share_subject(one: Gist, other: Gist) -> bool:
    """Whether the labels open with much the same subject, or one names the other's."""
    if not (one.subject and other.subject):
        return set() < one.subject <= other.words or set() < other.subject <= one.words
    both, either = one.subject & other.subject, one.subject | other.subject
    # "Release 2.4" is not "Release 2.3", nor "Order round tins" "Order square tins".
    is_swap = len(one.subject - both) == len(other.subject - both) == 1
    return bool(both) and len(both) >= _SAME_SUBJECT * len(either) and not is_swap


def opposition(earlier: Node, later: Node, *, on_one_subject: bool) -> str | None:
    """Why the two cannot both hold. Unless they are `on_one_subject`, their words must show it."""
    old, new = gist_of(earlier.label), gist_of(later.label)
    if old.is_unsettled or new.is_unsettled:
        return None
    if old.tickets and new.tickets and old.tickets != new.tickets:
        return None
    if old.purpose and new.purpose and old.purpose.isdisjoint(new.purpose) and not on_one_subject:
        return None
    if old.slot and new.slot and old.slot[:2] == new.slot[:2]:
        return "Both cannot be so at once." if old.slot[2].isdisjoint(new.slot[2]) else None
    is_choice = _is_choice(earlier) and _is_choice(later)
    # Under one subject a decision may say "it", where two findings must both name their matter.
    is_framed = on_one_subject and is_choice
    if is_framed and _takes_back(new, old):
        return "The later one takes something back."
    if old.words.isdisjoint(new.words) or _restates(new, old) or _restates(old, new):
        return None
    for one, other in ((old, new), (old.opening, new.opening)):
        if _denies(one, other, is_framed) or _denies(other, one, is_framed):
            return "One denies what the other says."
    pairs = [(old, new), (old.opening, new.opening)] if is_framed else [(old, new)]
    return next(filter(None, (_swap(*pair, is_choice, is_framed) for pair in pairs)), None)


def _is_choice(node: Node) -> bool:
    """`remember` takes "Use SQLite for the ledger" for a finding."""
    return node.type in _CHOICES or node.label.lower().startswith(("use ", "we use "))


def _takes_back(new: Gist, old: Gist) -> bool:
    # A broad subject has many decisions, so it must name this one, unless that says only "agreed".
    own = old.words - old.subject - _USE
    is_named = new.words & own or len(own) <= 1 or old.is_assent
    if old.is_assent and old.subject & content_words(" ".join(_NOT_DOING.findall(new.text))):
        return True
    return (
        new.is_taken_back and not old.is_taken_back and bool(is_named) and not _restates(new, old)
    )


def _denies(one: Gist, other: Gist, is_framed: bool) -> bool:
    shared = len(one.words & other.words)
    fewer, more = sorted((len(one.words), len(other.words)))
    if shared < (max(fewer / 2, more / 4) if is_framed else max(2, _MOST_OF * fewer, more / 3)):
        return False
    hits = ((denied, denied & other.affirmed) for denied in one.denied)
    return any(hit - _USE and len(hit) >= _MOST_OF * len(denied) for denied, hit in hits)


def _restates(one: Gist, other: Gist) -> bool:
    is_within = one.affirmed <= other.affirmed | other.subject and all(
        denied <= other.words - other.affirmed for denied in one.denied
    )
    return bool(one.words) and is_within and bool(one.denied) == bool(other.denied)


def _swap(old: Gist, new: Gist, is_choice: bool, is_framed: bool) -> str | None:
    """They are alike but for one place, which each fills in its own way."""
    ours, theirs = old.words - new.words - new.subject, new.words - old.words - old.subject
    shared = old.words & new.words
    if old.denied != new.denied or not (ours and theirs) or len(shared) < (1 if is_framed else 2):
        return None
    if max(len(ours), len(theirs)) > _LONGEST_OPTION or len(shared) < len(ours | theirs) / 2:
        return None
    if all(word in _NUMBERS or any(map(str.isdigit, word)) for word in ours | theirs):
        return None if _UPGRADING.search(new.text) else "Their figures differ."
    if is_choice and _is_option(old, ours) and _is_option(new, theirs):
        return "They seem to settle one matter in two ways."
    return None


def _is_option(gist: Gist, differing: set[str]) -> bool:
    """Whether the words say how a thing is done, and not what is done, to what, or what for."""
    places = [at for at, (stem, _) in enumerate(gist.sequence) if stem in differing]
    if not places or places[0] == 0 or places[-1] - places[0] >= len(places):
        return False
    before = gist.sequence[places[0]][1]
    if before in ("use", "prefer"):
        return True
    if any(word in _TO_WHAT for _, word in gist.sequence[: places[0] + 1]):
        return False
    # In "Paint the door green" the option comes last, after the verb and its object.
    return before in _HOW or (places[0] > 1 and places[-1] == len(gist.sequence) - 1)
