"""Give each statement a label that stands alone, and link it to its topics and people."""

import re

from mygraph.core.ids import node_id
from mygraph.core.proof.locate import is_long_enough, names_any
from mygraph.core.records import Node
from mygraph.core.source import Span
from mygraph.core.vocabulary import HIGH, MEDIUM, TASK
from mygraph.extract.rules import labels, wording
from mygraph.extract.rules.draft import ProposalDraft
from mygraph.extract.rules.lexicon import VERDICTS
from mygraph.extract.rules.outline import BlockSubject
from mygraph.extract.rules.statements import Statement, find_statements
from mygraph.extract.rules.structure import named_in
from mygraph.sources.document import ITEM

# What the decision in a decision record amounts to, by the record's status.
_BY_STATUS = {
    **dict.fromkeys(("proposed", "draft"), "idea"),
    **dict.fromkeys(("rejected", "superseded", "deprecated", "withdrawn"), ""),
}
_ERRAND = re.compile(r"\b(?:(?:write|leave|post|add) (?:an? |the )?)?comment\b| \(.*")
_THIS_THING = re.compile(r"(?:\S+ ){0,9}(?:this|that) (?!(?:we|is|i)\b)")
_OWNER = ("me", "user", "human")
_MAX_CAUSE_WORDS = 7


def propose_claims(draft: ProposalDraft) -> None:
    """Add the note's statements and their links to the draft."""
    for statement in find_statements(draft):
        kind = "goal" if statement.kind == TASK else statement.kind
        if kind == "decision":
            kind = _BY_STATUS.get(draft.outline.status, kind)
        subject = draft.outline.subject_of(statement.block)
        label = _label(statement, subject)
        quote = draft.document.text_of(statement.span)
        if not kind or not label or not (is_long_enough(quote) or names_any(quote, [label])):
            continue
        tags = (TASK,) if statement.kind == TASK else tuple(filter(None, [statement.category]))
        level = HIGH if statement.is_explicit else MEDIUM
        claim = Node(node_id(kind, label), kind, label, tags=tags)
        draft.add(claim, level, statement.span)
        _link_subject(draft, claim, subject, level, statement.span)
        _link_names(draft, claim, statement, level)
        _link_cause(draft, statement)


def _label(statement: Statement, subject: BlockSubject | None) -> str | None:
    """None if the statement would puzzle a reader who has not got the note."""
    owners = wording.owners_of(statement.text, is_task=True) if statement.kind == TASK else []
    text = labels.statement(statement.text, capitalise=not owners)
    # "Ines to reply" is no use to anyone later; "Ines to reply to the roofer's quote" is.
    size = labels.substance(_ERRAND.sub("", text) if owners else text) - len(owners)
    if subject and subject.is_title and labels.is_furniture(subject.name):
        subject = None
    if not text or not _makes_sense(statement, text, size, subject):
        return None
    # In someone else's mouth, "I" is not the owner.
    if statement.speaker and not statement.block.speaker and wording.is_personal(text):
        text = f"{statement.speaker}: {text}" if statement.speaker.lower() not in _OWNER else text
    # "Run it in batches", under the heading "Ideas", is an idea for what the note is about.
    leans_on_note = (statement.kind == "idea" and statement.is_listed) or text.startswith(
        ('"', "“", "The goal is")
    )
    is_complete = size >= 5 or (size >= 2 and not labels.points_outside(text))
    if subject is None or labels.mentions(text, subject.name):
        return text
    if subject.is_title and is_complete and not leans_on_note:
        return text
    return labels.with_subject(text, subject.name)


def _makes_sense(statement: Statement, text: str, size: int, subject: BlockSubject | None) -> bool:
    has_section = subject is not None and not subject.is_title
    is_vague = labels.points_outside(text)
    # A nested remark is about something. If we cannot tell what, nor can a reader.
    is_nested = statement.block.parent is not None and statement.block.parent.kind == ITEM
    if is_vague and is_nested and not has_section:
        return False
    if statement.kind == "decision" and statement.is_explicit:
        is_verdict = wording.is_imperative(text) or text.lower() in VERDICTS
        is_stray_word = (
            statement.is_listed and text.isascii() and " " not in text and not is_verdict
        )
        return not is_stray_word and (subject is not None or size >= 3 or not is_vague)
    if labels.points_at_page(text):
        return False
    # Right below its subject, "it" is that subject. Deeper down it could be anything.
    if statement.kind == "decision" and _is_right_below(statement, subject):
        return True
    if not is_vague:
        return size >= _words_needed(statement, text)
    if statement.kind == "decision":
        return has_section and (size >= 6 or "decided" in text)
    is_marked = statement.is_explicit and statement.kind != "question"
    return is_marked and size >= 4 and not _THIS_THING.match(text)


def _words_needed(statement: Statement, text: str) -> int:
    """The less the author did to mark a statement, the more it has to say."""
    if statement.is_explicit:
        return 2 if statement.is_listed or statement.kind == TASK else 1
    names_something = any(word[0].isupper() and len(word) > 1 for word in text.split()[1:])
    if names_something or statement.kind not in ("question", "goal", TASK):
        return 2
    if statement.kind == "question":
        return 4 if statement.block.kind == ITEM else 2
    return 2 if statement.kind == TASK and " the " in text else 3


def _is_right_below(statement: Statement, subject: BlockSubject | None) -> bool:
    above = list(statement.block.ancestors())[: 1 + statement.is_listed]
    return subject is not None and not subject.is_title and subject.block in above


def _link_subject(
    draft: ProposalDraft, claim: Node, subject: BlockSubject | None, level: str, span: Span
) -> None:
    if subject and subject.block and not subject.is_title and not labels.has_address(subject.name):
        place = Span(subject.block.start, subject.block.end)
        topic = draft.add(draft.names.resolve(subject.name), level, place)
        draft.link(claim, "INVOLVES" if topic.type == "person" else "ABOUT", topic, level, span)
    if draft.topic:
        draft.link(claim, "ABOUT", draft.topic, level, span)


def _link_names(draft: ProposalDraft, claim: Node, statement: Statement, level: str) -> None:
    span = statement.span
    named = [(node, level) for node, _ in named_in(draft, span)]
    if statement.kind == TASK:
        owners = wording.owners_of(statement.text, is_task=True)
        named += [(node, level) for node in map(draft.people.new_owner, owners) if node]
    said = f"{statement.speaker}: {statement.text}" if statement.speaker else statement.text
    named += [(node, MEDIUM) for node in draft.names.mentioned_in(said)]
    for node, confidence in named:
        relation = "INVOLVES" if node.type == "person" else "ABOUT"
        draft.link(claim, relation, draft.add(node, confidence, span), confidence, span)


def _link_cause(draft: ProposalDraft, statement: Statement) -> None:
    found = wording.cause_in(statement.text) if statement.kind == "finding" else None
    ends = [labels.statement(end) for end in (found.cause, found.effect)] if found else []
    if ends and all(
        len(end.split()) <= _MAX_CAUSE_WORDS and not labels.points_outside(end) and ">" not in end
        for end in ends
    ):
        cause, effect = (
            draft.add(draft.names.find(end) or draft.names.event(end), MEDIUM, statement.span)
            for end in ends
        )
        draft.link(cause, "CAUSES", effect, MEDIUM, statement.span)
