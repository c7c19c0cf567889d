"""Finds the people whom no list names, by how they take turns, are given tasks or are called."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from mygraph.core.proof.normalise import COMMENT, blank_code
from mygraph.core.source import Span
from mygraph.core.words import wordlist
from mygraph.extract.rules.attendance import HANDLE, Entry
from mygraph.extract.rules.names import FIRST_NAMES, WORD_NAMES, is_initials, is_name, is_ordinary
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.word_classes import VERBS
from mygraph.sources.document import HEADING, TABLE_ROW, Block
from mygraph.sources.markdown import TIMESTAMP

ABBREVIATIONS = wordlist(
    """AI AM API BTW CD CI CLI DB DNS EG ETA FAQ FYI HR ID IE IT ML NB OK OS PM PR PS QA RE RFC TBD
    TIL TL UI UK URL US UX VM WIP"""
)
_WHO = r"@?[^\W\d_][\w.'’-]{0,30}(?:(?: |/|, | & )@?[^\W\d_][\w.'’-]{0,30}){0,4}"
_LABEL = re.compile(
    rf"(?:{TIMESTAMP} +)?[*_]{{0,2}}(?:"
    rf"(?:\[\[)?(?P<colon>{_WHO})(?:\]\])?[*_]{{0,2}}"
    rf"(?: \([^()]{{1,30}}\)| {TIMESTAMP})?[*_]{{0,2}}"
    rf"(?::[*_]{{0,2}}(?:\s+|$)|：)"
    rf"|\[(?P<square>{_WHO})\][*_]{{0,2}}:?\s+|<[ +]?(?P<angle>{_WHO})>\s+)"
)
_SEVERAL = re.compile(r"/|, | & | and ")
_TASK = re.compile(
    r"(?:\W*(?i:action|next|todo)[\w* ]{0,12}:\** )?"
    r"(@?[^\W\d_][\w.-]+(?: [A-Z][\w-]+)?) to ([a-z]+) \S"
)
_CALLED = re.compile(
    r"(?i)(?:\b(?:by|cc|ping|ask|asked|thanks?|thank you|kudos|with|from|to)\W{1,3})$"
)
_FIRST_PERSON = re.compile(r"\bI\b(?![./])|\b(?i:my|me|we|let['’]s)\b")
_REPLY = re.compile(
    r"\b(?i:you|your|thanks|agreed?)\b|\?|^(?i:yes|yeah|no|ok|okay|sure|right)[,.!]"
)
# A word that follows one of these in lower case is a noun, a verb or an adjective.
_IN_USE = re.compile(
    r"\b(?:[Tt]he|[Aa]n?|[Oo]ur|their|its|no|any|some|each|[Ww]e|be|been|more|very) ([a-z]{3,})\b"
)
_DERIVED = re.compile(
    r"[\w-]{3,}(?:ing|(?<!m)ed|[st]ion|ment|ness|ity|[ai]ble|ful|ive|ism|ogy|ure|ance|ence)s?"
    r"|\w{4,}(?<![lr])ly|\w{2,}ally|\w{3,}[^aeiouns]s|\w+ies"
)


@dataclass(frozen=True)
class Label:
    """What opens a block in the way that a speaker's name does. It may be any word."""

    text: str
    end: int  # where the words after it start, in the note
    is_speech: bool  # Those words say "I" or "we", or are a reply.
    is_reply: bool  # They ask, answer or address somebody.

    @property
    def names(self) -> list[str]:
        return _SEVERAL.split(self.text)


class Voices:
    """The signs, in one note, that a word is somebody's name."""

    def __init__(self, outline: Outline, blocks: Sequence[Block]) -> None:
        self.labels: dict[Block, Label] = {}
        self.assigned: list[str] = []  # as Ana is in "Ana to renew the lease"
        self.called: list[Entry] = []  # by handle
        self.words = set(_IN_USE.findall(outline.document.source.text if blocks else ""))
        for block in blocks:
            raw = outline.raw(block)
            if block.kind != TABLE_ROW and (label := _LABEL.match(raw)):
                name = (label["colon"] or label["square"] or label["angle"]).rstrip("_")
                said = raw[label.end() :]
                is_reply = bool(label["angle"] or _REPLY.search(said))
                is_speech = is_reply or bool(_FIRST_PERSON.search(said))
                self.labels[block] = Label(name, block.start + label.end(), is_speech, is_reply)
            if block.kind != HEADING and (task := _TASK.match(raw)) and task[2] in VERBS:
                self.assigned.append(task[1])
            if "@" in raw:
                self.called += _called(raw, block.start)
        self.labelled = {label.text for label in self.labels.values()}


def could_be_person(name: str, in_use: Container[str]) -> bool:
    """A stricter test than a listed name must pass. `in_use` has the notes' ordinary words."""
    if name.startswith("@"):
        return bool(HANDLE.fullmatch(name)) and not is_ordinary(name[1:])
    first, *others = name.split() or [""]
    if not is_name(name) or any(c.isdigit() or c in "._" for c in first):
        return False
    # Capitals inside a word mark a product or an abbreviation, except in "McKay" or "Jean-Luc".
    if any(re.search(r"[A-Z]{2}|(?<!Mc)(?<!Mac)(?<=[a-z])[A-Z]", word) for word in name.split()):
        return False
    word = first.lower()
    if word in FIRST_NAMES:
        is_word = False
    elif word in WORD_NAMES:
        is_word = first.islower()
    else:
        is_word = word in in_use or word.removesuffix("s") in in_use
        is_word = is_word or bool(_DERIVED.fullmatch(word))
    return not is_word and not any(is_ordinary(w) or w.lower() in in_use for w in others[-1:])


def unlisted(notes: Sequence[Voices], in_use: Container[str]) -> set[str]:
    """The names, handles and initials that these notes show to be people's, as written."""
    turns, speech, replies, tasks = (Counter[str]() for _ in range(4))
    written: set[str] = set()
    for note in notes:
        possible = {
            block: label
            for block, label in note.labels.items()
            if could_be_person(label.text, in_use)
            or (is_initials(label.text) and label.text.upper() not in ABBREVIATIONS)
        }
        for label in possible.values():
            turns[label.text.lower()] += 1
            speech[label.text.lower()] += label.is_speech
        replies.update(_taking_turns(possible))
        owners = [name for name in note.assigned if could_be_person(name, in_use)]
        tasks.update(name.lower() for name in owners)
        written.update(owners, (label.text for label in possible.values()))

    def is_person(name: str) -> bool:
        key = name.lower()
        talks = speech[key] >= 2 and 4 * speech[key] >= turns[key]
        if is_initials(name):
            return talks or bool(replies[key])
        if name.startswith("@") or key.partition(" ")[0] in FIRST_NAMES:
            return True
        # Any word may open a line in lower case, so it takes two kinds of sign.
        if name.islower():
            return bool(replies[key] and (talks or tasks[key]))
        is_familiar = key.partition(" ")[0] in WORD_NAMES and speech[key]
        return bool(replies[key] or is_familiar or (tasks[key] and tasks[key] + turns[key] >= 2))

    return set(filter(is_person, written))


def _taking_turns(labels: dict[Block, Label]) -> Iterator[str]:
    """Those in a conversation. A diary's subjects also recur and say "I", but get no reply."""
    together: dict[Block | None, list[Label]] = {}
    roots: dict[Block | None, Block | None] = {}
    for block, label in labels.items():
        # A reply may stand under what it replies to.
        roots[block] = roots.get(block.parent, block.parent)
        together.setdefault(roots[block], []).append(label)
    for run in together.values():
        names = [label.text.lower() for label in run]
        talking = {name for name, label in zip(names, run, strict=True) if label.is_speech}
        replying = {label.text.lower() for label in run if label.is_reply}
        counts, changes = Counter(names), sum(one != other for one, other in pairwise(names))
        has_person = any(name.partition(" ")[0] in FIRST_NAMES for name in counts)
        is_exchange = changes >= len(counts) and replying
        if is_exchange or has_person:
            yield from (n for n in counts if n in replying or (n in talking and counts[n] > 1))
        if is_exchange and len(counts) == 2:
            yield from counts


def _called(raw: str, start: int) -> Iterator[Entry]:
    """Handles in prose. Decorators and tags such as `@home` are not thanked or asked."""
    prose = COMMENT.sub(lambda comment: " " * len(comment[0]), blank_code(raw))
    for handle in HANDLE.finditer(prose):
        before = prose[max(0, handle.start() - 14) : handle.start()]
        if _CALLED.search(before) and not is_ordinary(handle[1]):
            yield Entry("", (handle[1],), Span(start + handle.start(), start + handle.end()))
