"""Who is who: one node for each person, and what a name stands for in one note."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from mygraph.core.ids import name_key, node_id
from mygraph.core.records import Node
from mygraph.core.source import Span
from mygraph.core.vocabulary import CHAT_KINDS
from mygraph.extract.rules.attendance import Entry, attendance_lists
from mygraph.extract.rules.names import WORD_NAMES, is_initials, is_ordinary
from mygraph.extract.rules.outline import Outline
from mygraph.extract.rules.speakers import ABBREVIATIONS, Voices, could_be_person, unlisted
from mygraph.sources.document import Block, Document
from mygraph.sources.reading import MAIL, SOURCE_CODE, TALK
from mygraph.sources.talk import SOMEONE, sections

PERSON = "person"


class Survey:
    """What one note shows of people, before anything is known of who they are."""

    def __init__(self, outline: Outline) -> None:
        # In a chat or a program, a list of names is seldom of people whom the owner has met.
        is_note = outline.document.kind not in (*CHAT_KINDS, SOURCE_CODE)
        is_read = is_note and not outline.is_template
        self.lists = _without_repeats(attendance_lists(outline)) if is_read else []
        self.voices = Voices(outline, outline.blocks if is_read else ())
        if outline.document.kind in TALK:
            self.lists.append(_speakers(outline.document))


def _speakers(document: Document) -> list[Entry]:
    """Less "Speaker 2", and the shops and programs that send mail."""
    first = {each.speaker: each.name for each in reversed([*sections(document.source.text)])}
    return [
        Entry(name, (), span)
        for name, span in reversed(first.items())
        if span and name != SOMEONE and not re.search(r"[\d@]", name)
        if document.kind != MAIL or (" " in name and could_be_person(name, ()))
    ]


@dataclass(eq=False)
class _Identity:
    """Names and `@handles` that are known to be one person's."""

    forms: Counter[str]  # with how often each is written
    lists: set[int] = field(default_factory=set)  # Two entries of one list are two people.
    held: list[Node] = field(default_factory=list)

    def absorb(self, other: "_Identity") -> None:
        self.forms.update(other.forms)
        self.lists |= other.lists
        self.held += other.held

    @property
    def handles(self) -> set[str]:
        return {_fold(form) for form in self.forms if form.startswith("@")}

    @property
    def names(self) -> list[str]:
        """The fullest first."""
        names = (form for form in self.forms if not form.startswith("@"))
        return sorted(names, key=lambda n: (-len(_fold(n)), n.islower(), -self.forms[n], n))

    @property
    def vagueness(self) -> int:
        """0 with a full name, 1 with a handle or a last initial, and 2 with one word alone."""
        if any(map(_is_full, self.forms)):
            return 0
        return 1 if any(form.startswith("@") or " " in form for form in self.forms) else 2


class Directory:
    """The people of the graph and of the notes being read. The notes' order makes no difference."""

    def __init__(
        self, held: Iterable[Node], surveys: Sequence[Survey], find: Callable[[str], Node | None]
    ) -> None:
        """`find` gives the node of any type that has a name."""
        self._find = find
        self._in_use = {word for survey in surveys for word in survey.voices.words}
        self.unlisted = {
            name
            for name in unlisted([survey.voices for survey in surveys], self._in_use)
            if not self._is_thing(name)
        }
        identities = [_Identity(Counter((n.label, *n.aliases)), held=[n]) for n in held]
        lists = (entries for survey in surveys for entries in survey.lists)
        for number, entries in enumerate(lists):
            identities += (_Identity(Counter(forms), {number}) for forms in _forms(entries))
        called = {f"@{e.handles[0]}" for survey in surveys for e in survey.voices.called}
        others = (name for name in self.unlisted | called if not is_initials(name))
        identities += (_Identity(Counter([name])) for name in others)
        people = _joined_where_sure(_joined_by_key(identities))
        first_names = Counter(key for person in people for key in _first_names(person.forms))
        self.nodes = [self._node(person, first_names) for person in people]
        self._by_form = _index(self.nodes)
        self._by_entry = {
            form: node
            for person, node in zip(people, self.nodes, strict=True)
            for form in person.forms
        }

    def named(self, name: str) -> list[Node]:
        """All whom this could stand for."""
        return self._by_form.get(_fold(name), [])

    def listed(self, forms: Sequence[str]) -> Node:
        """The person whom an entry's forms were found to be."""
        return self._by_entry[forms[-1]]

    def is_new_name(self, name: str) -> bool:
        return could_be_person(name, self._in_use) and not self._is_thing(name)

    def _is_thing(self, name: str) -> bool:
        node = self._find(name)
        return node is not None and node.type != PERSON

    def _node(self, person: _Identity, first_names: Counter[str]) -> Node:
        names, handles = person.names, sorted(f for f in person.forms if f.startswith("@"))
        label = next(filter(_is_full, names), names[0] if names else handles[0][1:])
        if handles and not _is_full(label) and first_names[_fold(label)] > 1:
            label = handles[0][1:]
        # The graph's node keeps its id and label. So does a note that has the person's name.
        by_name = [node for node in person.held if _fold(node.label) not in person.handles]
        held = max(by_name or person.held, key=lambda n: (len(n.label), n.id), default=None)
        page = self._find(label) if not held and self._is_thing(label) else None
        base = held or page or Node(node_id(PERSON, label), PERSON, label)
        first = [name.split()[0] for name in names[:1] if re.match(r"[^\Wa-z]\w", name)]
        forms = (*first, *reversed(names), *reversed(handles))
        aliases = {name_key(f): f for f in forms if first_names[_fold(f)] <= 1 or f[0] == "@"}
        aliases |= {name_key(alias): alias for alias in base.aliases}
        aliases.pop(name_key(base.label), None)
        return Node(base.id, base.type, base.label, aliases=tuple(sorted(aliases.values())))


class Roster:
    """The people of one note."""

    def __init__(self, directory: Directory, survey: Survey) -> None:
        self._directory, self._voices = directory, survey.voices
        self._has_list = bool(survey.lists)
        self._written: set[str] = set()  # how the lists write them
        self.listed: list[tuple[Node, Span]] = []
        for entries in survey.lists:
            for entry, forms in zip(entries, _forms(entries), strict=True):
                self.listed.append((directory.listed(forms), entry.span))
                self._written.update(form.lstrip("@") for form in forms)
        self._here = _index(node for node, _ in self.listed)
        self._initials: dict[str, list[Node]] = {}
        first_turns = {
            node.id: (node, block)
            for block, label in reversed(self._voices.labels.items())
            for name in label.names
            if not is_initials(name) and self.speaker(block) and (node := self.person(name))
        }
        self.speaking = [*first_turns.values()]
        present = [node for node, _ in (*self.listed, *self.speaking)]
        self._here, self._initials = _index(present), _by_initials(present)
        self.called = [
            (node, entry.span)
            for entry in self._voices.called
            if (node := self.person(f"@{entry.handles[0]}"))
        ]

    def person(self, name: str) -> Node | None:
        """Whom a name, a first name, a handle or initials stand for in this note."""
        found = self._here.get(key := _fold(name)) or self._directory.named(key)
        if found and self._is_meant(name):
            return found[0] if len(found) == 1 else self._by_handle(name, found)
        if not self._initials or not is_initials(name):
            return None
        matches = self._initials.get(name.upper(), [])
        is_meant = name.upper() not in ABBREVIATIONS or name in self._voices.labelled
        return matches[0] if len(matches) == 1 and is_meant else None

    def speaker(self, block: Block) -> str:
        """The label that opens the block, as written, if it is a person's."""
        label = self._voices.labels.get(block)
        return label.text if label and all(map(self._is_somebody, label.names)) else ""

    def has_label(self, block: Block) -> bool:
        """Whether it opens as a turn does, though perhaps with a name that we do not know."""
        return block in self._voices.labels

    def said(self, block: Block) -> int:
        """Where the words after the speaker's label start."""
        return self._voices.labels[block].end if self.speaker(block) else block.start

    def new_owner(self, name: str) -> Node | None:
        """Whom a task's owner is: a known person, or a new one if it can be nothing else."""
        if known := self.person(name):
            return known
        label = name.removeprefix("@")
        # Beside a list of who came, another word is a name only where a task opens with it.
        is_unmarked = self._has_list and name not in self._voices.assigned and " " not in name
        if name == label and (name.islower() or is_unmarked):
            return None
        if self._directory.named(name) or not self._directory.is_new_name(name):
            return None
        return Node(node_id(PERSON, label), PERSON, label, aliases=(name,) if name != label else ())

    def _is_meant(self, name: str) -> bool:
        """ "Mark" is a name, and "mark" is one only where the note lists it so."""
        if name.startswith("@") or " " in name or name in self._written:
            return True
        word = name.lower()
        if name.islower():
            return not (word in WORD_NAMES or word in self._voices.words or is_ordinary(word))
        is_word = is_ordinary(word) or is_initials(name) or (name.isupper() and word in WORD_NAMES)
        return not is_word or any(
            name in (n.label, *n.aliases) for n in self._directory.named(name)
        )

    def _by_handle(self, name: str, found: Sequence[Node]) -> Node | None:
        """`@ines` is whoever has that handle, though there are two Ineses."""
        handle = name.lower() if name.startswith("@") else ""
        return next((node for node in found if handle in map(str.lower, node.aliases)), None)

    def _is_somebody(self, name: str) -> bool:
        """It may be a person though we cannot tell which."""
        if self.person(name) or name in self._directory.unlisted:
            return True
        if is_initials(name):
            return len(self._initials.get(name.upper(), ())) > 1
        return bool(self._directory.named(name)) and self._is_meant(name)


def _fold(name: str) -> str:
    """The same with or without `@`, accents, stops, capitals or a middle initial."""
    if name.isascii() and name.isalpha():  # Every word of a note comes here.
        return name.lower()
    letters = unicodedata.normalize("NFD", name.casefold().lstrip("@").replace("’", "'"))
    return re.sub(r"[\u0300-\u036f.]| \w\.?(?= )", "", letters).replace("_", "-")


def _is_full(form: str) -> bool:
    return " " in form and len(_fold(form).rpartition(" ")[2]) > 1


def _without_repeats(lists: Sequence[list[Entry]]) -> list[list[Entry]]:
    """The Ines of "Scribe: Ines" is the one whom the note's other list has in full."""
    in_full = {
        (i, *_first_names([e.name])) for i, each in enumerate(lists) for e in each if " " in e.name
    }
    listed = Counter(first for _, first in in_full)
    return [
        [e for e in each if e.handles or not listed[_fold(e.name)] or (i, _fold(e.name)) in in_full]
        for i, each in enumerate(lists)
    ]


def _forms(entries: Sequence[Entry]) -> Iterator[list[str]]:
    """Each entry's name and handles. A handle that several have is their company's."""
    holders = Counter(
        handle for _, handles in {(e.name, e.handles) for e in entries} for handle in {*handles}
    )
    for entry in entries:
        own = (f"@{handle}" for handle in entry.handles if holders[handle] == 1 or not entry.name)
        yield [*filter(None, [entry.name]), *own]


def _first_names(forms: Iterable[str]) -> set[str]:
    return {_fold(form).partition(" ")[0] for form in forms if not form.startswith("@")}


def _spellings(forms: Iterable[str]) -> set[str]:
    """How a full name is usually shortened, or made into a handle."""
    found = set()
    for form in filter(_is_full, forms):
        first, *middle, last = _fold(form).split()
        rest = "".join((*middle, last))
        found |= {f"{first} {last[0]}", first + last, first + rest, f"{first}-{last}"}
        # Shorter ones, such as "time" for Tim Eden, are too often something else.
        found |= {short for short in (first[0] + last, first[0] + rest) if len(short) > 5}
    return found


def _joined_by_key(identities: Iterable[_Identity]) -> list[_Identity]:
    """Those that share a full name or a handle are one. So are vaguer ones that are the same."""
    holders: dict[str, _Identity] = {}

    def keys(identity: _Identity) -> set[str]:
        sure = {_fold(f) for f in identity.forms if _is_full(f)} | {
            f"@{h}" for h in identity.handles
        }
        return sure or {*map(_fold, identity.forms)}

    for identity in identities:
        first, *others = [
            *dict.fromkeys(holders[k] for k in keys(identity) if k in holders),
            identity,
        ]
        for other in others:
            first.absorb(other)
        for joined in others or [first]:
            holders |= dict.fromkeys(keys(joined), first)
    return [*dict.fromkeys(holders.values())]


def _joined_where_sure(identities: Sequence[_Identity]) -> list[_Identity]:
    """A vaguer identity joins a fuller one if it fits that one and no other."""
    people: list[_Identity] = []
    by_first: dict[str, set[_Identity]] = defaultdict(set)
    by_last: dict[str, set[_Identity]] = defaultdict(set)
    by_spelling: dict[str, set[_Identity]] = defaultdict(set)
    for vagueness in range(3):
        level = [identity for identity in identities if identity.vagueness == vagueness]
        level.sort(key=lambda identity: sorted(identity.forms))
        rivals = Counter(name for identity in level for name in _first_names(identity.forms))
        for identity in level:
            fits: set[_Identity] = set()
            for key in {*map(_fold, identity.forms)} if vagueness else ():
                fits |= by_spelling[key]
                # With a handle of its own, a first name is not that of one who has another.
                if rivals[key] <= 1:
                    fits |= {p for p in by_first[key] if not (p.handles and identity.handles)}
            if not fits and vagueness == 2:
                fits = {*by_last[_fold(identity.names[0])]}
            person = fits.pop() if len(fits) == 1 else identity
            if person is identity or person.lists & identity.lists:
                people.append(person := identity)
            else:
                person.absorb(identity)
            for key in _first_names(person.forms):
                by_first[key].add(person)
            for form in filter(_is_full, person.forms):
                by_last[_fold(form).rpartition(" ")[2]].add(person)
            for key in _spellings(person.forms) | person.handles:
                by_spelling[key].add(person)
    return people


def _index(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    index: dict[str, list[Node]] = {}
    for node in {node.id: node for node in nodes}.values():
        forms = (node.label, *node.aliases)
        for key in {*map(_fold, forms)} | _first_names(forms) | _spellings(forms):
            index.setdefault(key, []).append(node)
    return index


def _by_initials(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    index: dict[str, list[Node]] = {}
    for node in {node.id: node for node in nodes}.values():
        names = (name for name in (node.label, *node.aliases) if " " in name)
        letters = ["".join(p[:1] for p in re.split("[ -]", name)).upper() for name in names]
        for initials in {*letters, *(each[0] + each[-1] for each in letters)}:
            index.setdefault(initials, []).append(node)
    return index
