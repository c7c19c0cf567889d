"""`remember`: the owner's own words become a source, and a claim that quotes all of it."""

from dataclasses import replace

from mygraph.changes.curation.plans import Plan, claim_named, commit, quoted
from mygraph.changes.merge import Merge
from mygraph.changes.review.suggestions import SuggestedLink, suggested_links
from mygraph.core.candidates import Candidate, Tie
from mygraph.core.change import Op
from mygraph.core.commands import command_line
from mygraph.core.errors import UsageError
from mygraph.core.ids import node_id, source_id
from mygraph.core.printing import one_line
from mygraph.core.records import Edge, Node, Proof, now, today
from mygraph.core.redaction import REDACTED, clean_query, fit_to_keep, private_parts
from mygraph.core.vocabulary import (
    ACCEPTED,
    ANSWERS,
    MENTIONED_IN,
    OWNER,
    REMARK,
    REMEMBERED,
    SOURCE,
    TASK,
    VERIFIED,
)
from mygraph.extract.rules import labels
from mygraph.extract.rules.draft import NameResolver
from mygraph.extract.rules.markers import leading_marker
from mygraph.extract.rules.statements import kind_of
from mygraph.search.resolve import resolve_type
from mygraph.search.reversals import Statement
from mygraph.sources.document import Document
from mygraph.sources.notes import parse_note
from mygraph.store.graph import Graph
from mygraph.store.inbox import Arrival
from mygraph.store.store import Store

_MAX_LENGTH = 10_000


def remark(text: str) -> Document:
    """The owner's words as a source. Raises UsageError if they cannot be kept."""
    if not all(part.is_closed for part in private_parts(text)):
        raise UsageError(
            "The text has a <private> with no </private>. Close it, or put it in backticks."
        )
    text = fit_to_keep(text).strip()
    if not any(map(str.isalnum, text)) or len(text) > _MAX_LENGTH:
        is_long = len(text) > _MAX_LENGTH
        cause = (
            "That is too long. Put it in a note, or shorten it"
            if is_long
            else "Say what to remember"
        )
        example = command_line('remember "I prefer short answers"')
        raise UsageError(f"{cause}, as in `{example}`.")
    return parse_note("", text)


def keep(store: Store, sentence: str, gist: str, conversation: str) -> tuple[Node, list[str]]:
    """For words said to an assistant. The claim is the `gist`, and quotes the whole sentence.

    It comes with a hint for each claim that it may reverse or answer.
    """
    said, gist = remark(sentence), clean_query(gist)

    def planning(graph: Graph) -> Plan:
        return remember(graph, said, worded=claim_in(graph, gist), conversation=conversation)

    done = commit(store, planning, said)
    return store.read(lambda graph: claim_named(graph, done.ids[0])), done.remarks


def remember(
    graph: Graph,
    remark: Document,
    *,
    node_type: str = "",
    answers: str = "",
    worded: Node | None = None,
    conversation: str = "",
) -> Plan:
    """The claim is `worded` by the owner, or else from the remark."""
    text, version, day = remark.source.text, remark.source.hash, today()
    if graph.is_purged(version):
        raise UsageError("Those exact words were purged. To remember it anyway, use other words.")
    # Said again on another day, it is said twice.
    source = Node(source_id(f"remark {day}", version), SOURCE, f"remembered {day}")
    source = replace(source, hash=version, kind=REMARK, date=day, conversation=conversation)
    question = claim_named(graph, answers) if answers else None
    node = worded or claim_in(graph, text, node_type, "decision" if question else "finding")
    node = graph.vouched_for(graph.survivor(node.id)) or node
    node = replace(node, tags=(*dict.fromkeys((*node.tags, REMEMBERED)),))
    proof = Proof(version, 0, len(text), 1, OWNER)

    def said(edge_type: str, dst: str) -> tuple[Edge]:
        return (Edge(node.id, dst, edge_type, source.id, text, evidence=VERIFIED, proof=proof),)

    links = [said(*link) for link in names_in(graph, text, node)]
    merge = Merge(graph)
    merge.arrive(Arrival(source, ""))
    merge.accept(
        [Candidate(node, said(MENTIONED_IN, source.id)), *(Candidate(None, e) for e in links)]
    )
    if question:
        merge.tie(Tie(node.id, ANSWERS, question.id))
    ops = merge.ops()
    if (held := graph.vouched_for(node.id)) and held.status != ACCEPTED:
        ops.append(Op.put(replace(held, status=ACCEPTED, ended_at="")))
    elif held and REMEMBERED in held.tags:
        # Said again, it must leave a trace: another device may have removed it meanwhile.
        ops.append(Op.put(replace(held, confirmed_at=now())))
    hints = [
        _hint(offer)
        for offer in suggested_links(
            graph, Statement(node, day), (), [question.id] if question else ()
        )
        if offer.tie.src == node.id
    ]
    if REDACTED in text:
        hints.append("mykg does not store keys or passwords, so that part was left out.")
    summary = f"Remembered {quoted([node])} as {node.id}."
    return Plan(f"remember {node.id}", summary, [node.id], ops, hints)


def _hint(offer: SuggestedLink) -> str:
    tie, other = offer.tie, quoted([offer.other])
    if tie.type == ANSWERS:
        return f"It may answer {other}. If so: {command_line('link', tie.src, ANSWERS, tie.dst)}"
    return f"It may reverse {other}. If so: {command_line('supersede', tie.dst, tie.src)}"


def names_in(graph: Graph, text: str, claim: Node) -> list[tuple[str, str]]:
    """A link's type and end, for each known name that the text holds."""
    named = (
        other for other in NameResolver(graph.named).mentioned_in(text) if other.id != claim.id
    )
    return [("INVOLVES" if other.type == "person" else "ABOUT", other.id) for other in named]


def claim_in(graph: Graph, text: str, node_type: str = "", default: str = "finding") -> Node:
    """The claim that a text makes. Unless its type is given, a marker or its wording decides."""
    marker = leading_marker(text, is_item=False)
    plain = labels.plain(text[marker.length :] if marker else text)
    worded = "question" if plain.endswith(("?", "？")) else kind_of(plain)
    kind = marker.kind if marker else worded or default
    kind = (TASK if node_type == TASK else resolve_type(graph, node_type)) if node_type else kind
    if kind == SOURCE:
        raise UsageError("A claim cannot be a source. Give --type another type, such as decision.")
    label = labels.statement(plain) or one_line(text, 200)
    tags = (TASK,) if kind == TASK else ()
    kind = "goal" if kind == TASK else kind
    return Node(node_id(kind, label), kind, label, tags=tags)
