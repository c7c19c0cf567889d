"""Give each statement a label that stands alone, and link it to its topics and people."""

from dataclasses import replace

from mygraph.core.ids import node_id
from mygraph.core.printing import one_line
from mygraph.core.proof.locate import is_long_enough, names_any
from mygraph.core.records import Node
from mygraph.core.source import Span
from mygraph.core.vocabulary import DONE, HIGH, MEDIUM, TASK
from mygraph.extract.rules import labels, records, tasks
from mygraph.extract.rules.classifier import Classifier
from mygraph.extract.rules.draft import ProposalDraft
from mygraph.extract.rules.lessons import lessons_in
from mygraph.extract.rules.outline import DATED, HOW_TO, RECORD, Subject
from mygraph.extract.rules.reasons import reason_for
from mygraph.extract.rules.sentences import UNKNOWN
from mygraph.extract.rules.statements import SURE, Statement, StatementFinder
from mygraph.extract.rules.structure import named_in
from mygraph.extract.rules.tables import tasks_in_tables
from mygraph.extract.rules.wording import cause_in
from mygraph.sources.document import ITEM
from mygraph.sources.reading import SLACK

_MAX_CAUSE_WORDS = 7
_MAX_COMMAND_IN_LABEL = 200


def propose_claims(draft: ProposalDraft, classifier: Classifier) -> None:
    """Add the note's statements and their links to the draft."""
    outline, finder = draft.outline, StatementFinder(draft, classifier)
    found, status = finder.find(), ""
    if outline.genre == RECORD:
        status = records.status_of(outline)
        records.link_superseded(draft)
        if not any(each.kind == "decision" and each.sentence.marker for each in found):
            found = finder.with_others(found, records.chosen_in(outline, finder))
    if outline.genre == HOW_TO and outline.title:
        for lesson, command in lessons_in(outline, finder):
            _propose_lesson(draft, lesson, command, outline.title)
            found = [each for each in found if each.sentence is not lesson.sentence]
    for statement in (*found, *tasks_in_tables(draft)):
        _propose(draft, finder, statement, status)


def _propose(draft: ProposalDraft, finder: StatementFinder, said: Statement, status: str) -> None:
    subject = draft.outline.subject_of(said.block)
    if not subject or subject.is_title:
        subject = _opening_as_subject(draft, finder, said) or subject
    owners = tasks.owners_of(draft, said) if said.kind == TASK else []
    is_done = said.kind == TASK and tasks.is_done(said)
    text = labels.statement(tasks.without_tick(said.text), capitalise=False)
    stated, said = said, finder.with_antecedent(replace(said, text=text))
    label = _label(draft, said, subject, has_owner=bool(owners))
    quote = draft.document.text_of(said.span)
    if not label or not (is_long_enough(quote) or names_any(quote, [label])):
        return
    claim, reason = _claim(said, label, status), None
    if said.kind == TASK:
        day = draft.outline.day_of(said.block)
        claim = _as_one_task(draft, claim, day)
        # Of the thousands of ticked boxes in a diary, few are worth a question.
        if is_done and not owners and not draft.names.is_known_task(claim):
            return
        # A ticked "by Friday" is copied from an earlier note, and does not count from this one.
        written = "" if is_done else day
        due = tasks.due_date(stated.text, written) or tasks.due_date(said.text, written)
        names = tuple(owner.label for owner in owners)
        claim = replace(claim, owners=names, due=due, state=DONE if is_done else "")
        draft.names.learn_task(claim)
    elif said.kind == "decision":
        reason = reason_for(stated, draft.outline, finder.sentences)
    level = HIGH if said.chance >= SURE and _is_plain(draft, said, subject) else MEDIUM
    if claim.is_task:
        draft.add_task(claim, level, said.span, draft.outline.day_of(said.block))
    else:
        draft.add(claim, level, said.span, reason)
    _link_subject(draft, claim, subject, level, said.span)
    _link_names(draft, claim, said, owners, level)
    _link_cause(draft, said)


def _as_one_task(draft: ProposalDraft, task: Node, day: str) -> Node:
    """Its id leaves out the deadline. So does its label, if the due date can stand in for that."""
    bare = tasks.without_deadline(task.label)
    if bare == task.label or labels.substance(bare) < 2 or draft.names.is_known_task(task):
        return task
    # "Pay the rent by 1 May" and "Pay the rent by 1 June", side by side, are two.
    if draft.task_wordings.setdefault((bare, day), task.label) != task.label:
        return task
    label = bare if tasks.due_date(task.label, day) else task.label
    return replace(task, id=node_id("goal", bare), label=label)


def _opening_as_subject(
    draft: ProposalDraft, finder: StatementFinder, said: Statement
) -> Subject | None:
    """In minutes that are written as prose, a paragraph's first sentence says what it is about."""
    if draft.outline.genre != DATED or said.block.kind != ITEM:
        return None
    first = finder.sentences[said.block][0]
    if said.span.start <= first.span.start:
        return None
    name = labels.statement(finder.text_of(first))
    return None if labels.points_outside(name) else Subject(name, said.block, is_name=False)


def _claim(said: Statement, label: str, status: str) -> Node:
    if said.kind == TASK:
        return Node(node_id("goal", label), "goal", label, tags=(TASK,))
    kind, state = said.kind, status if said.kind == "decision" else ""
    category = said.sentence.marker.category if said.sentence.marker else ""
    return Node(
        node_id(kind, label), kind, label, tags=(category,) if category else (), state=state
    )


def _propose_lesson(draft: ProposalDraft, lesson: Statement, command: str, title: Subject) -> None:
    label = labels.with_subject(labels.statement(lesson.text), title.name)
    if shown := one_line(command, _MAX_COMMAND_IN_LABEL):
        label, command = f"{label}: {shown}", "" if shown == command else command
    claim = draft.add(
        Node(node_id("finding", label), "finding", label, command), MEDIUM, lesson.span
    )
    _link_subject(draft, claim, None, MEDIUM, lesson.span)


def _label(
    draft: ProposalDraft, said: Statement, subject: Subject | None, *, has_owner: bool
) -> str | None:
    """None if the statement would puzzle a reader who has not got the note."""
    opens_with_name = has_owner and draft.people.person(said.text.partition(" ")[0])
    text = labels.statement(said.text, capitalise=not opens_with_name)
    # "Ines to reply" is no use to anyone later; "Ines to reply to the roofer's quote" is.
    size = labels.substance(text) - bool(opens_with_name)
    if subject and subject.is_title and labels.is_furniture(subject.name):
        subject = None
    if not text or not _makes_sense(draft, said, size, subject):
        return None
    if speaker := _speaker(draft, said):
        text = f"{speaker}: {text}"
    if subject is None or labels.mentions(text, subject.name):
        return text
    # "Run it in batches", under the heading "Ideas", is an idea for what the note is about.
    leans_on_note = draft.outline.genre == RECORD or (said.kind == "idea" and said.is_marked)
    is_complete = size >= 5 or (size >= 2 and not labels.points_outside(text))
    if subject.is_title and is_complete and (said.sentence.marker or not leans_on_note):
        return text
    if draft.document.kind == SLACK and is_complete:
        return text  # A thread's subject is only its opening words.
    # Half a sentence in front would only blur a claim that is whole.
    is_cut = not subject.is_name and len(subject.name) > labels.MAX_SUBJECT
    if is_cut and size >= 9 and not labels.points_outside(text):
        return text
    return labels.with_subject(text, subject.name)


def _speaker(draft: ProposalDraft, said: Statement) -> str:
    """In someone else's mouth, "I" is not the owner. Initials are written out."""
    name = said.sentence.speaker
    is_turn = said.sentence.is_first and draft.people.speaker(said.block)
    if name and name == said.block.speaker:
        return name  # The sender of a mail may be anybody, and so may their "we".
    if not name or not (labels.is_personal(said.text) or (is_turn and not said.sentence.marker)):
        return ""
    if name == UNKNOWN:
        return "In a letter"
    person = draft.people.person(name)
    return person.label if person and person.label in draft.document.source.text else name


def _makes_sense(draft: ProposalDraft, said: Statement, size: int, subject: Subject | None) -> bool:
    has_subject = subject is not None and (not subject.is_title or draft.outline.genre == RECORD)
    if said.is_marked and said.kind == "decision":
        return has_subject or size >= 3 or not labels.points_outside(said.text)
    if labels.points_at_page(said.text) and not (has_subject and said.chance >= SURE):
        return False
    if labels.points_outside(said.text):
        # Right below its subject, "it" is that subject. Deeper down it could be anything.
        return _is_right_below(draft, said, subject) or size >= (
            3 if said.is_marked else 5 if has_subject else 8
        )
    return size >= (1 if has_subject or said.is_marked else 2)


def _is_plain(draft: ProposalDraft, said: Statement, subject: Subject | None) -> bool:
    """Whether it can be accepted unseen: nothing in it leans on the lines around it."""
    if labels.points_at_page(said.text) or (subject and not subject.is_name):
        return False
    if draft.outline.genre == DATED and subject and not subject.is_title:
        # In the run of a discussion, a question may be answered and an idea dropped a line later.
        is_fragment = said.kind == TASK and labels.substance(said.text) < 3
        if said.kind in ("question", "idea") or (
            is_fragment and not draft.people.person(said.text.partition(" ")[0])
        ):
            return False
    return not labels.points_outside(said.text) or _is_right_below(draft, said, subject)


def _is_right_below(draft: ProposalDraft, said: Statement, subject: Subject | None) -> bool:
    above = [*said.block.ancestors()][: 1 + said.is_marked]
    return subject is not None and not subject.is_title and subject.block in above


def _link_subject(
    draft: ProposalDraft, claim: Node, subject: Subject | None, level: str, span: Span
) -> None:
    if subject and subject.block and subject.is_name and not subject.is_title:
        place = Span(subject.block.start, subject.block.end)
        topic = draft.add(draft.names.subject(subject.name, subject.key), level, place)
        draft.link(claim, "INVOLVES" if topic.type == "person" else "ABOUT", topic, level, span)
    if draft.topic:
        draft.link(claim, "ABOUT", draft.topic, level, span)


def _link_names(
    draft: ProposalDraft, claim: Node, said: Statement, owners: list[Node], level: str
) -> None:
    span = said.span
    named = [(node, level) for node in (*owners, *(node for node, _ in named_in(draft, span)))]
    named += [(node, MEDIUM) for node in draft.names.mentioned_in(said.text)]
    if said.sentence.is_first and (speaker := draft.people.person(said.sentence.speaker)):
        named.append((speaker, MEDIUM))
    for node, confidence in named:
        relation = "INVOLVES" if node.type == "person" else "ABOUT"
        added = draft.add(node, confidence, _naming(draft, node, said))
        draft.link(claim, relation, added, confidence, span)


def _naming(draft: ProposalDraft, node: Node, said: Statement) -> Span:
    """The words that name a node. A letter names its writer only at its head or its foot."""
    is_writer = node.label == said.sentence.speaker and not draft.people.speaker(said.block)
    start = draft.document.source.text.find(node.label) if is_writer else -1
    return Span(start, start + len(node.label)) if start >= 0 else said.span


def _link_cause(draft: ProposalDraft, said: Statement) -> None:
    found = cause_in(said.text) if said.kind == "finding" else None
    ends = [labels.statement(end) for end in (found.cause, found.effect)] if found else []
    if ends and all(
        len(end.split()) <= _MAX_CAUSE_WORDS and not labels.points_outside(end) and ">" not in end
        for end in ends
    ):
        cause, effect = (
            draft.add(draft.names.find(end) or draft.names.event(end), MEDIUM, said.span)
            for end in ends
        )
        draft.link(cause, "CAUSES", effect, MEDIUM, said.span)
