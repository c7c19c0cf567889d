"""An agent's own words as a claim: a note with its links, or a conversation's summary."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mygraph.changes.agents.agent import Agent, Written
from mygraph.changes.agents.draft import Draft
from mygraph.changes.agents.pending import require_reviewed
from mygraph.changes.curation.claims import link_type
from mygraph.changes.curation.plans import claim_named
from mygraph.changes.curation.remarks import claim_in, names_in
from mygraph.changes.purge.barred import Barred
from mygraph.core.change import Amendment
from mygraph.core.errors import UsageError
from mygraph.core.ids import summary_id
from mygraph.core.records import Json, Node, today
from mygraph.core.redaction import clean
from mygraph.core.vocabulary import CONVERSATION, MEDIUM, RETRACTED, SUMMARY, UNREVIEWED

# A text of any length is stored whole, but only this many characters give its label and its links.
OPENING = 10_000


def remember(
    agent: Agent, text: str, node_type: str = "", links: Sequence[tuple[str, str]] = ()
) -> Written[tuple[Node, bool]]:
    """Each of `links` is a type, and the id or label of the claim that it leads to.

    The result is the claim, and whether it is in the graph now.
    """
    text = storable(text)
    for _, name in links:
        require_reviewed(agent, name)

    def plan(draft: Draft) -> tuple[Node, bool]:
        graph = draft.graph
        node = claim_for(draft, claim_in(graph, text[:OPENING], node_type), text)
        asked = [(link_type(word), claim_named(graph, clean(name)).id) for word, name in links]
        if node.id in (ends := {end for _, end in asked}):
            raise UsageError(f"That text is {node.id} itself, so it cannot link to it.")
        named = [link for link in names_in(graph, text[:OPENING], node) if link[1] not in ends]
        add_note(draft, node, text, [*named, *asked])
        held = graph.node(node.id)
        return held or replace(node, status=UNREVIEWED), bool(held) or not draft.proposes_only

    return agent.write(f"remember {text[:OPENING]}", plan)


def overheard(
    agent: Agent, sentence: str, gist: str, conversation: str
) -> Written[tuple[Node, bool]]:
    """A prompt's request to remember, as the assistant's note. The result is as for `remember`."""
    sentence = storable(sentence)

    def plan(draft: Draft) -> tuple[Node, bool]:
        claim = replace(claim_in(draft.graph, gist), conversation=conversation)
        node = claim_for(draft, claim, sentence)
        if held := draft.graph.vouched_for(node.id):
            return held, True
        add_note(draft, node, sentence)
        return replace(node, status=UNREVIEWED), not draft.proposes_only

    return agent.write(f"remember {gist}", plan)


def forget(agent: Agent, name: str) -> Written[Node]:
    """What an agent has only proposed, and still waits in the inbox, is withdrawn from there."""
    name, store = clean(name), agent.store
    waiting = store.inbox().of_agents()
    if nodes := [c.node for c in waiting if c.node and name in (c.id, c.node.label)]:
        is_known = agent.read(lambda graph: graph.node(nodes[0].id))
        with agent.acting():
            ours = (c for c in waiting if nodes[0].id in c.ends and (c.node or not is_known))
            store.inbox().withdraw(candidate.key for candidate in ours)
        if not is_known:
            return Written(nodes[0], agent.read(lambda graph: graph.version))

    def plan(draft: Draft) -> Node:
        node = claim_named(draft.graph, name)
        draft.add(Amendment(removed_nodes=(node.id,)))
        return node

    return agent.write(f"forget {name}", plan)


def storable(text: str) -> str:
    """An agent's text without its secrets and private parts. Raises if nothing is left."""
    text = str(clean(text)).strip()
    if not any(map(str.isalnum, text)):
        raise UsageError("There is nothing to store: the text is empty, or all private.")
    return text


def claim_for(
    draft: Draft, node: Node, words: str, will_do: Callable[[Node], bool] = lambda _: True
) -> Node:
    """The claim that these words are evidence for: the graph's, or else a new one."""
    graph = draft.graph
    if (held := graph.node(node.id)) and held.status == RETRACTED:
        mention = draft.asserter().mention(node.id, words, {})
        if graph.edge(mention.key):
            raise UsageError("The owner has rejected these words before. Nothing was stored.")
    return draft.placed(replace(node, confidence=MEDIUM), words, will_do)


def add_note(
    draft: Draft,
    node: Node,
    words: str,
    links: Sequence[tuple[str, str]] = (),
    *,
    link_words: str = "",
    form: str = "",
    about: Json | None = None,
) -> None:
    """Add a claim that rests on an agent's `words`, and its links, each a type and an id.

    `form` names another program whose tools it came through, and `about` is what else they said.
    """
    asserter = draft.asserter(form)
    mention = asserter.mention(node.id, words, about or {})
    edges = [asserter.link(node.id, kind, end, link_words or words, {}) for kind, end in links]
    new = [edge for edge in (mention, *edges) if not draft.graph.edge(edge.key)]
    if draft.proposes_only:
        draft.add(Amendment((node,), tuple(new)) if new else Amendment())
        return
    # Each link stands alone, so that one which must be proposed holds up nothing else.
    for edge in new:
        draft.add(Amendment(nodes=(node,) if edge is mention else (), edges=(edge,)))


def save_summary(agent: Agent, conversation: str, summary: str) -> None:
    """Keep a compaction summary as an agent's note, in place of the conversation's last."""
    # An event, since no overview lists those.
    label = f"Summary of a conversation with {agent.name} on {today()}"
    key, tags = summary_id(conversation), (CONVERSATION, SUMMARY)
    barred = Barred.of(agent.store)
    if barred.has(conversation) or barred.has(key) or barred.is_said_in(summary):
        return

    def plan(draft: Draft) -> None:
        new = Node(key, "event", label, confidence=MEDIUM, tags=tags)
        node = draft.placed(new, conversation, lambda held: held.status == UNREVIEWED)
        mention = draft.asserter().mention(node.id, summary, {})
        if not draft.graph.edge(mention.key):
            older = tuple(edge.key for edge in draft.graph.mentions(node.id))
            draft.add(Amendment((node,), (mention,), removed_edges=older))

    agent.write("save a compaction summary", plan)
