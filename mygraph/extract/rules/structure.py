"""What a note's structure names: its own topic, its links, tags, references and attendees."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote

from mygraph.core.ids import name_key, node_id, title_of
from mygraph.core.proof.normalise import COMMENT, blank_code
from mygraph.core.records import Node
from mygraph.core.source import Span
from mygraph.core.vocabulary import CHAT_KINDS, HIGH, MEDIUM, NAME_TYPES
from mygraph.core.words import content_words, plain_spaces
from mygraph.extract.rules import labels
from mygraph.extract.rules.attendance import PEOPLE_KEYS
from mygraph.extract.rules.draft import MAX_QUOTE, NameResolver, ProposalDraft
from mygraph.extract.rules.lexicon import RELATIONS, UNTITLED
from mygraph.extract.rules.namesakes import is_of_a_day
from mygraph.extract.rules.outline import MAX_OPENING, Outline
from mygraph.extract.rules.word_classes import is_imperative
from mygraph.sources.bookkeeping import ORG_LINK, ORG_TAGS, notion_relations
from mygraph.sources.document import ITEM, Block
from mygraph.sources.frontmatter import tags_in
from mygraph.sources.markdown import TAG
from mygraph.sources.reading import ORG, SOURCE_CODE, TALK

_WIKILINK = re.compile(r"\[\[([^\[\]|#^\n\\]{1,200}(?:#(?=[\]|]))?)[^\[\]\n]{0,300}\]\](?!\()")
_LINK = re.compile(
    r"(?<![!\[])\[([^\[\]]{1,300})\]\(<?((?:[^()\s>]|\([^()\s]*\)){1,2000}+)[^()]*\)"
)
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|pdf|mp[34]|mov|wav|canvas|excalidraw)$", re.I
)
_RELATION = re.compile(r'"?([a-z_ ]{4,20}?)"?:{0,2} \[\[[^\[\]]+\]\](?: \([^()]*\))?')
_CITES = re.compile(r"\b(?:see|read|per|from|source|according to|based on)\W{1,3}$", re.IGNORECASE)
_READING = re.compile(r"\b(?:resources|references|links|reading|sources|see also)\b", re.IGNORECASE)
_MAX_ALIASES = 50  # Each is looked for in the quote of every link to the topic.


def note_topic(outline: Outline, names: NameResolver) -> Node | None:
    """The node that the note's title names, if it has a usable one."""
    if outline.title is None or outline.is_template:
        return None
    document, name = outline.document, outline.title.name
    declared = next(iter(document.values("type")), "").lower()
    node_type = declared if declared in NAME_TYPES[:-1] else "topic"
    aliases = [labels.plain(a) for v in document.values("aliases", "alias") for a in v.split(",")]
    # A note that has gained a date or a title since it was first read keeps its topic.
    heading = outline.plain(outline.title.block) if outline.title.block else ""
    earlier = (each for each in (heading, document.name) if each not in ("", name))
    if held := next(
        filter(None, (names.namesakes.first_given_by(document.path, e) for e in earlier)), None
    ):
        aliases += [] if name in held.label else [name]
        name, node_type = held.label, held.type
    # Links find a note by its file's name. Those of a subject's many meetings are no use.
    is_one_of_many = document.date and (is_of_a_day(document.path) or names.find(name))
    if not (is_one_of_many or document.kind in TALK or document.name.lower() in UNTITLED):
        aliases.append(labels.plain(document.name))
    # A link may also give the end of a Logseq namespace, or of a basic-memory permalink.
    paths = [*document.values("permalink")]
    if "/" in document.name:
        paths.append(name)
    aliases += [path.rpartition("/")[2] for path in paths]
    others = tuple(alias for alias in aliases if alias and name_key(alias) != name_key(name))
    topic = Node(node_id(node_type, name), node_type, name, aliases=others[:_MAX_ALIASES])
    return names.namesakes.apart(topic, document.path)


def propose_structure(draft: ProposalDraft) -> None:
    """Add what the note's markup names to the draft."""
    if draft.document.kind in (*CHAT_KINDS, SOURCE_CODE):
        return  # There, a `#` or a list of links is seldom the owner's own filing.
    _propose_topic(draft)
    _propose_properties(draft)
    _propose_people(draft)
    for block in draft.outline.blocks:
        for node, place in named_in(draft, Span(block.start, block.end)):
            quote = draft.sentence_around(block, place)
            draft.add(node, HIGH, quote)
            draft.link(draft.topic, _relation(draft, block, place), node, HIGH, quote)
        _propose_references(draft, block)


def named_in(draft: ProposalDraft, span: Span) -> Iterator[tuple[Node, Span]]:
    """The topics that wikilinks, links to other notes and tags name, with their places."""
    raw = draft.document.text_of(span)
    shape = COMMENT.sub(lambda comment: " " * len(comment[0]), blank_code(raw))
    wikilinks = _WIKILINK.finditer(shape)
    found = [(link, _note_name(draft, raw[slice(*link.span(1))])) for link in wikilinks]
    for link in _LINK.finditer(shape):
        target = unquote(link[2]).split("#")[0]
        is_note = target.endswith(".md") and "://" not in target
        if is_note and draft.names.find(name := _note_name(draft, target)):
            found.append((link, name))
    if draft.document.kind == ORG:
        to_notes = (x for x in ORG_LINK.finditer(shape) if re.match(r"id:|file:.*\.org$", x[1]))
        found += [(link, link[2]) for link in to_notes]
        found += [(tags, tag) for tags in ORG_TAGS.finditer(shape) for tag in tags[1].split(":")]
    prose = _LINK.sub(lambda link: "x" * len(link[0]), shape)
    found += [(tag, tag[1]) for tag in TAG.finditer(prose)]
    for match, name in found:
        is_name = not _ATTACHMENT.search(name) and not labels.is_a_day(name)
        if is_name and any(map(str.isalnum, name)) and "{{" not in name and "<%" not in name:
            place = Span(span.start + match.start(), span.start + match.end())
            yield draft.names.resolve(name), place


def _note_name(draft: ProposalDraft, target: str) -> str:
    parts = PurePosixPath(target.strip().removesuffix(".md")).parts
    path = "/".join(title_of(f"{part}.md") for part in parts if part != "/")
    return "" if labels.is_a_day(path) else draft.names.linked(labels.plain(path))


def _relation(draft: ProposalDraft, block: Block, place: Span) -> str:
    if draft.document.text_of(place).lstrip().startswith(("#", ":")):
        return "ABOUT"
    is_short_item = block.kind == ITEM and block.end - block.start <= MAX_QUOTE
    stated = _RELATION.fullmatch(draft.outline.raw(block)) if is_short_item else None
    return RELATIONS.get(stated[1].replace(" ", "_") if stated else "", "RELATES_TO")


def _propose_topic(draft: ProposalDraft) -> None:
    topic, title = note_topic(draft.outline, draft.names), draft.outline.title
    if not topic or not title:
        return
    if title.block:
        quote = Span(title.block.start, title.block.end)
    elif title.name in " ".join(draft.document.values("title")):
        quote = draft.document.properties["title"].span
    else:
        # The name is only the file's, so the note's opening words stand for it.
        opening = (span for block in draft.outline.blocks for span in draft.sentences(block))
        short = (span for span in opening if span.end - span.start <= MAX_OPENING)
        usable = (s for s in short if 3 <= len(content_words(draft.document.text_of(s))) <= 60)
        if (found := next(usable, None)) is None:
            return
        quote = found
    draft.topic = draft.add(draft.names.learn(topic), HIGH, quote)


def _propose_properties(draft: ProposalDraft) -> None:
    for key, entry in draft.document.properties.items():
        is_quotable = entry.span.end - entry.span.start <= MAX_OPENING
        if key in ("tags", "tag") and is_quotable:
            for tag in tags_in(entry):
                if not tag.isdigit() and not labels.is_placeholder(tag):
                    node = draft.add(draft.names.resolve(tag), HIGH, entry.span)
                    draft.link(draft.topic, "ABOUT", node, HIGH, entry.span)
        elif key.endswith(" relation"):
            for name, (start, end) in notion_relations(draft.document.text_of(entry.span)):
                place = Span(entry.span.start + start, entry.span.start + end)
                node = draft.add(draft.names.resolve(labels.plain(name)), HIGH, place)
                draft.link(draft.topic, "RELATES_TO", node, HIGH, place)
        elif key not in PEOPLE_KEYS and "[[" in draft.document.text_of(entry.span):
            relation = RELATIONS.get(key.replace("-", "_"), "RELATES_TO")
            for node, place in named_in(draft, entry.span):
                quote = entry.span if is_quotable else place
                draft.link(draft.topic, relation, draft.add(node, HIGH, quote), HIGH, quote)


def _propose_people(draft: ProposalDraft) -> None:
    for person, span in draft.people.listed:
        draft.link(draft.topic, "INVOLVES", draft.add(person, HIGH, span), HIGH, span)
    for person, block in draft.people.speaking:
        turn = draft.sentence_around(block, Span(block.start, draft.people.said(block)))
        draft.link(draft.topic, "INVOLVES", draft.add(person, MEDIUM, turn), MEDIUM, turn)
    for person, span in draft.people.called:
        draft.add(person, MEDIUM, span)


def _propose_references(draft: ProposalDraft, block: Block) -> None:
    """Links that are given as something to read. Most links only decorate a sentence."""
    raw = plain_spaces(draft.document.text_of(block))
    for link in _LINK.finditer(blank_code(raw)):
        name = labels.title(labels.plain(raw[slice(*link.span(1))]))
        is_listed = block.kind == ITEM and link.start() <= 2 and not block.children
        is_listed = is_listed and not re.match(r"\W{0,2} [a-z]", raw[link.end() :])
        # In minutes and journals a listed link is an item of business, unless a heading says so.
        if draft.document.date and not _READING.search(draft.outline.plain(block.parent or block)):
            is_listed = False
        is_cited = _CITES.search(raw[max(0, link.start() - 16) : link.start()])
        if not link[2].startswith("http") or not (is_listed or is_cited) or block.checkbox:
            continue
        if _is_work_title(name, link[1]) and not labels.is_furniture(name):
            place = Span(block.start + link.start(), block.start + link.end())
            quote, level = draft.sentence_around(block, place), HIGH if is_listed else MEDIUM
            node = Node(node_id("reference", name), "reference", name, body=link[2])
            draft.link(draft.topic, "REFERENCES", draft.add(node, level, quote), level, quote)


def _is_work_title(name: str, link_text: str) -> bool:
    parts = name.split()
    capitals = sum(not part.islower() for part in parts)
    is_named = capitals >= 2 or (capitals == 1 and len(parts) <= 3)
    is_prose = link_text.endswith((".", "!")) or labels.points_outside(name)
    return len(parts) <= 12 and is_named and not is_prose and not is_imperative(name)
