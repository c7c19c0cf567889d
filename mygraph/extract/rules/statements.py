"""Find the places where a note states something, by marker, checkbox, emphasis or wording."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from mygraph.core.proof.locate import is_long_enough
from mygraph.core.source import Span
from mygraph.core.vocabulary import ASSISTANT, CHAT_KINDS, TASK
from mygraph.core.words import STOP_WORDS, content_words, sentences, wordlist, words
from mygraph.extract.rules import labels, wording
from mygraph.extract.rules.draft import MAX_QUOTE, ProposalDraft
from mygraph.extract.rules.lexicon import ERRANDS, bare_marker, leading_marker
from mygraph.extract.rules.outline import MAX_OPENING, opening_of
from mygraph.sources.document import HEADING, ITEM, PARAGRAPH, Block
from mygraph.sources.reading import SOURCE_CODE

# A sentence that hands over to the list below it.
_HANDS_OVER = re.compile(
    r"(?:(?<!because)(?<!reasons):|\b(?:to|following)|(?:ed|is|was) (?:that|on))$"
)
_BOLD_SENTENCE = re.compile(r"\*\*[^*]{25,}?(?:[.!]\*\*|\*\*[.!])")
_QUOTED = re.compile(r"""[*_~]{0,2}(?:["“']|\[[^\]]*\]\([^)]*\)\W*$)""")
_NO_DECISION = re.compile(
    r"^(?:no|not yet|none)\b.{0,20}\b(?:consensus|decision|conclusion|reached)"
    r"|^(?:undecided|deferred|pending|tabled|to be (?:made|decided))\b",
    re.IGNORECASE,
)
_OPTIONS = re.compile(r"(?:\w+ )?(?:alternative|option|proposal)s?(?::|$| \(| \w\b)", re.I)
_FINISHED = re.compile(r"(?:DONE|CANCELL?ED) ")
_TRAILS_OFF = re.compile(r"\b(?:of|the|an|and|or|which|one that)$")
# A last clause that only the list below it completes.
_UNFINISHED = re.compile(r"; [^;]{1,80}(?::|, we (?:need|want|must))$")
# An item that starts with one of these remarks on the item before it.
_ASIDES = wordlist("although because could e eg maybe note perhaps possibly there though which")
_RIDERS = wordlist("and but except however otherwise then unless")
_MAX_SENTENCES = 20

# More questions than this in a row are a checklist or a survey.
_MAX_QUESTIONS = 3
_REPLY = re.compile(
    r"(?:answer|a): (?!\W*(?:tb[adc]|todo|unknown|not sure|no idea|don.t know)\b)\w", re.I
)


@dataclass(frozen=True)
class Statement:
    """A place where a note states something, before it has a label."""

    kind: str
    text: str  # plain, and without its marker
    span: Span
    block: Block
    is_explicit: bool
    speaker: str = ""
    category: str = ""
    is_listed: bool = False  # it stands below its marker


def find_statements(draft: ProposalDraft) -> Iterator[Statement]:
    """One statement for each stretch of text: the first rule to take it has it."""
    outline = draft.outline
    taken: set[Span] = set()
    for block in outline.blocks:
        if block.kind not in (HEADING, ITEM, PARAGRAPH) or outline.is_specimen(block):
            continue
        for statement in _in_block(draft, block):
            last = Span(statement.block.start, statement.span.end)
            if last not in taken and _is_usable(draft, statement):
                spans = draft.sentences(statement.block)
                low, high = (bisect_right(spans, at, key=lambda s: s.end) for at in statement.span)
                taken.update(Span(statement.block.start, span.end) for span in spans[low:high])
                yield _with_enough_words(draft, _with_its_question(draft, statement))


def _in_block(draft: ProposalDraft, block: Block) -> Iterable[Statement]:
    outline, kind = draft.outline, draft.document.kind
    if _FINISHED.match(outline.raw(block)):
        return ()
    marked = list(_marked(draft, block))
    # An assistant hands out ideas and next steps by the dozen, and is asked things all the time.
    if kind in CHAT_KINDS and block.speaker == ASSISTANT:
        return [statement for statement in marked if statement.kind == "decision"]
    if marked or kind == SOURCE_CODE:
        return marked
    found = (*_task(draft, block), *_worded(draft, block))
    return [
        s for s in found if kind not in CHAT_KINDS or s.kind != "question" or _is_a_choice(s.text)
    ]


def _with_its_question(draft: ProposalDraft, statement: Statement) -> Statement:
    """ "No, but keep the glass" answers whatever was asked just before."""
    if statement.kind != "decision" or not wording.is_answer(statement.text):
        return statement
    marker = (statement.block.parent if statement.is_listed else None) or statement.block
    for block in (draft.outline.preceding.get(marker), marker.parent):
        if block and block.end - block.start <= MAX_QUOTE and draft.sentences(block):
            asked = labels.plain(draft.document.text_of(draft.sentences(block)[-1]))
            if asked.endswith("?") and len(asked) <= labels.MAX_SUBJECT:
                question = wording.split_speaker(asked)[1]
                return replace(statement, text=f"{question} {labels.statement(statement.text)}")
    return statement


def _with_enough_words(draft: ProposalDraft, statement: Statement) -> Statement:
    """ "Ship it" is too short to be a quote, so the quote starts on the lines before."""
    span, block = statement.span, statement.block
    while not is_long_enough(draft.document.text_of(span)) and block in draft.outline.preceding:
        block = draft.outline.preceding[block]
        if span.end - block.start > MAX_OPENING:
            break
        span = Span(min(block.start, span.start), span.end)
    return replace(statement, span=span)


def _is_usable(draft: ProposalDraft, statement: Statement) -> bool:
    raw = draft.document.text_of(statement.span)
    is_done = statement.kind == TASK and (
        statement.block.checkbox in ("x", "X", "-") or re.search(r"\(done\)|✅|✔", raw, re.I)
    )
    is_struck = raw.lstrip("*_[").startswith("~~") or raw.rstrip(".*_").endswith("~~")
    return not (
        is_done
        or is_struck
        or (statement.kind == "question" and _has_reply(draft, statement.block))
        or len(raw) > MAX_OPENING
        or labels.is_placeholder(raw)
        or labels.is_placeholder(statement.text)
        or _NO_DECISION.match(statement.text)
        or _TRAILS_OFF.search(statement.text)
        or (statement.kind == "question" and len(statement.text) > labels.MAX_STATEMENT)
    )


def _marked(draft: ProposalDraft, block: Block) -> Iterator[Statement]:
    outline = draft.outline
    marker = leading_marker(outline.raw(block), is_item=block.kind == ITEM)
    if kind := bare_marker(outline.plain(block)):
        yield from _listed(draft, block, kind, is_explicit=True)
    elif marker and not _means_something_else(draft, block):
        lead = _opening(draft, block, marker.kind, marker.length, marker.category)
        # "Resolved: (Ines)" only says who will see to what stands below.
        if lead and block.children and (_is_lead_in(lead.text) or lead.text.startswith("(")):
            yield from _listed(draft, block, marker.kind, is_explicit=True)
        elif lead and lead.kind == "decision" and wording.is_mood(lead.text):
            yield replace(lead, text=labels.plain(draft.document.text_of(lead.span)))
        elif lead:
            yield lead


def _means_something_else(draft: ProposalDraft, block: Block) -> bool:
    """A screen has a resolution, a fault gets resolved, and an essay's plan has a conclusion."""
    text = draft.outline.plain(block).lower()
    if text.startswith("conclusion") and not draft.document.date:
        earlier = draft.document.text_of(Span(max(block.start - 300, 0), block.start))
        return bool(re.search(r"\d\. [\w ]+:.*\n *\d+\. $", earlier))
    return bool(re.match(r"resolution: \d", text)) or bool(
        re.match(r"resolved: (?:the|an?) ", text) and not wording.has_verb(text)
    )


def _is_lead_in(text: str) -> bool:
    """Whether the list below holds the claims. After a long lead it holds only their details."""
    is_short = len(content_words(text)) < 4
    return bool(_HANDS_OVER.search(text)) and (is_short or not text.endswith(":") or " to:" in text)


def _opening(
    draft: ProposalDraft,
    block: Block,
    kind: str,
    skip: int = 0,
    category: str = "",
    explicit: bool = True,
) -> Statement | None:
    """The first sentence of a block, or more where that says too little."""
    document, start = draft.document, block.start + skip
    text, end = "", start
    for span in islice(sentences(document.source.text, start, block.end), _MAX_SENTENCES):
        if span.end - block.start > MAX_OPENING:
            return None
        text, end = labels.plain(document.text_of(Span(start, span.end))), span.end
        still_to_ask = kind == "question" and "?" in document.text_of(Span(end, block.end))
        if len(content_words(text)) >= 3 and ("?" in text or not still_to_ask):
            break
    text = _UNFINISHED.sub("", text)
    asks = text.rstrip(')"”').endswith(("?", "？"))
    if not words(text) or (asks and kind not in ("question", "idea")):
        return None
    is_errand = words(text)[0] in ERRANDS and re.search(
        r"comment|ping|ask|meeting|e?mail", text, re.I
    )
    if (kind == "decision" and is_errand) or (
        kind in ("decision", "idea") and wording.owners_of(text)
    ):
        kind = TASK
    return Statement(kind, text, Span(block.start, end), block, explicit, category=category)


def _listed(draft: ProposalDraft, block: Block, kind: str, *, is_explicit: bool) -> list[Statement]:
    """The claims that stand below a marker or below "we agreed to:"."""
    found: list[Statement] = []
    for item in _items(draft, block, kind, is_explicit):
        last = found[-1] if found else None
        # "But only under a flag" means nothing without the item before it.
        is_rider = words(item.text)[0] in _RIDERS and item.kind == "decision"
        if is_rider and re.match(r"(?i)but if [^,]*$", item.text):
            continue  # The writer never finished it.
        if last and is_rider and item.span.end - last.span.start <= MAX_QUOTE:
            text = f"{last.text.rstrip('.,; ')}; {item.text}"
            found[-1] = replace(last, text=text, span=Span(last.span.start, item.span.end))
        else:
            found.append(item)
    return found


def _items(draft: ProposalDraft, block: Block, kind: str, is_explicit: bool) -> Iterator[Statement]:
    outline = draft.outline
    below = [child for child in block.children if child.kind in (ITEM, PARAGRAPH)]
    following = outline.following.get(block)
    if not below and following and following.kind == block.kind == PARAGRAPH:
        below = [following] if outline.plain(block).endswith(":") else []
    # A guide's lists of questions, goals or ideas are there for the reader to pick from.
    lead = outline.plain(block).lower()
    if outline.is_advice and not re.search(r"open|decision|decided|\b(?:i|my)\b", lead):
        return
    for number, child in enumerate(below):
        text = outline.plain(child)
        if leading_marker(outline.raw(child), is_item=child.kind == ITEM) or bare_marker(text):
            continue
        is_title = kind != "question" and outline.is_ticket(child)
        # Under a note's own title, the first paragraph only introduces it.
        is_answer = number == 0 and (block is not outline.title_block or not lead.endswith("s"))
        if is_title and block.kind != HEADING:
            return  # The list has run on into the next item of business.
        if child.children and (_is_lead_in(text) or (is_title and kind == "decision")):
            yield from _listed(draft, child, kind, is_explicit=is_explicit)
        elif not is_title and (child.kind == ITEM or is_answer or kind == "question"):
            found = _opening(draft, child, kind, explicit=is_explicit)
            if found and _fits_list(found, lead):
                yield replace(found, is_listed=True)


def _fits_list(statement: Statement, lead: str = "") -> bool:
    text = statement.text
    if statement.kind == TASK:
        _, task = wording.split_speaker(text)
        # "Report error in parser #12" is a ticket's title, and "Design review booked" is news.
        is_order = wording.is_imperative(task) and not re.search(r"#\d+$|^\w+ \w+ \w+ed\b", task)
        return is_order or bool(wording.owners_of(task, is_task=True))
    if statement.kind == "question":
        is_open_matter = statement.block.kind == ITEM and re.search("open|unresolved", lead)
        return wording.asks(text) or bool(is_open_matter)
    if statement.kind in ("goal", "decision") and (
        words(text)[0] in _ASIDES
        or wording.is_mood(text)
        or re.match(
            r"(?i)in (?:particular|other words)|for example|i\.e|we (?:can|could) either", text
        )
        or (words(text)[0] == "would" and "like" not in words(text)[:2])
    ):
        return False
    # What follows "we agreed to" starts with a verb; other items there are remarks.
    return not lead.rstrip(":").endswith(" to") or words(text)[0] not in STOP_WORDS - {"not", "do"}


def _task(draft: ProposalDraft, block: Block) -> Iterator[Statement]:
    outline = draft.outline
    if block.checkbox in (" ", "/") and not outline.is_routine(block) and not outline.is_advice:
        found = _opening(draft, block, TASK)
        # Minutes tick off remarks as well as tasks; elsewhere a checkbox is a task in any language.
        is_worded = found and len(words(found.text)) >= 3 and not draft.document.date
        if found and (is_worded or _fits_list(found)) and not outline.is_ticket(block):
            yield found


def _worded(draft: ProposalDraft, block: Block) -> Iterator[Statement]:
    if block.quoted or block.kind == HEADING:
        return
    outline, spans = draft.outline, draft.sentences(block)
    is_minutes = bool(draft.document.date) and block.kind == ITEM and not outline.is_ticket(block)
    is_option = block.parent and _OPTIONS.match(outline.plain(block.parent))
    is_minutes = is_minutes and not (block.speaker or outline.status or is_option)
    in_quotation = False
    for span in spans:
        raw = draft.document.text_of(span)
        was_quoted = in_quotation
        in_quotation ^= (raw.count('"') + raw.count("“") + raw.count("”")) % 2 == 1
        if was_quoted or len(raw) > MAX_QUOTE:
            continue
        speaker, text = wording.split_speaker(labels.plain(raw))
        kind = wording.kind_of(text, is_advice=outline.is_advice)
        # An experiment has an outcome too, but not one that gives an order.
        if speaker.lower() == "outcome" and wording.is_imperative(text):
            speaker, kind = "", "decision"
        if not kind and not speaker:
            if is_minutes and wording.closes_item(text):
                kind = "decision"
            elif _BOLD_SENTENCE.fullmatch(raw) and wording.is_maxim(text):
                kind = "idea"
        if not kind or _QUOTED.match(raw):
            continue
        if span is spans[-1] and block.children and _is_lead_in(text):
            if kind in ("decision", "goal"):
                yield from _listed(draft, block, kind, is_explicit=False)
        elif kind != "question" or _is_left_open(draft, block, span):
            yield Statement(kind, text, span, block, is_explicit=False, speaker=speaker)


def _is_a_choice(question: str) -> bool:
    return not {"should", "shall", "decide", "decided", "whether"}.isdisjoint(words(question)[:4])


def _has_reply(draft: ProposalDraft, block: Block) -> bool:
    """Whether "Answer: ..." comes next, or a plain yes or no stands right below."""
    after = draft.outline.following.get(block)
    text = draft.outline.plain(after) if after else ""
    is_below = bool(after and after.parent is block and len(block.children) == 1)
    return not text.endswith("?") and bool(
        _REPLY.match(text) or (is_below and wording.is_answer(text))
    )


def _is_left_open(draft: ProposalDraft, block: Block, span: Span) -> bool:
    """A question is not open if its author goes on to answer it, or if it is one of a list."""
    rest = draft.document.text_of(opening_of(Span(span.end, block.end))).strip()
    siblings = block.parent.children if block.parent and block.kind == ITEM else [block]
    asked = sum(draft.outline.plain(sibling).count("?") for sibling in siblings[:50])
    is_list = asked > _MAX_QUESTIONS and asked * 2 > len(siblings)
    if is_list or _is_concluded(draft, block):
        return False
    return not rest or rest.endswith("?") or rest.startswith(("--", "—", "#"))


def _is_concluded(draft: ProposalDraft, block: Block) -> bool:
    """Whether a marked decision follows it, or follows the "Question for today:" above it."""
    outline = draft.outline
    if (
        block.parent
        and block.parent.kind == ITEM
        and "question" in words(outline.plain(block.parent))[:2]
    ):
        block = block.parent
    after = outline.following.get(block)
    while after and block in after.ancestors():
        after = outline.following.get(after)
    if not after or after.parent is not block.parent or after.kind != ITEM:
        return False
    marker = leading_marker(outline.raw(after), is_item=True)
    kind = marker.kind if marker else bare_marker(outline.plain(after).partition(" (")[0])
    # In a flat list, the next item may be about anything.
    return kind == "decision" and bool(block.parent and block.parent.kind == ITEM)
