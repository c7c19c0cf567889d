"""An agent's own words as a claim, and its links."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mygraph.changes.agents.agent import Agent, Written
from mygraph.changes.agents.draft import Draft
from mygraph.changes.agents.pending import require_reviewed
from mygraph.changes.curation.claims import link_type
from mygraph.changes.curation.plans import claim_named
from mygraph.changes.curation.remarks import claim_in, names_in
from mygraph.core.change import Amendment
from mygraph.core.errors import UsageError
from mygraph.core.records import Edge, Node
from mygraph.core.redaction import clean
from mygraph.core.vocabulary import MEDIUM, RETRACTED, UNREVIEWED

# A text of any length is stored whole, but only this many characters give its label and its links.
OPENING = 10_000


def remember(
    agent: Agent, text: str, node_type: str = "", links: Sequence[tuple[str, str]] = ()
) -> Written[tuple[Node, bool]]:
    """Each of `links` is a type, and the id or label of the claim that it leads to.

    The result is the claim, and whether it is in the graph now.
    """
    text = said(text)
    for _, name in links:
        require_reviewed(agent, name)

    def plan(draft: Draft) -> tuple[Node, bool]:
        graph, asserter = draft.graph, draft.asserter()
        node = standing(draft, claim_in(graph, text[:OPENING], node_type, "finding"), text)
        asked = [(link_type(word), claim_named(graph, clean(name)).id) for word, name in links]
        if node.id in (ends := {end for _, end in asked}):
            raise UsageError(f"That text is {node.id} itself, so it cannot link to it.")
        named = [link for link in names_in(graph, text[:OPENING], node) if link[1] not in ends]
        edges = [asserter.link(node.id, kind, end, text, {}) for kind, end in (*named, *asked)]
        note(draft, node, asserter.mention(node.id, text, {}), edges)
        held = graph.node(node.id)
        return held or replace(node, status=UNREVIEWED), bool(held) or not draft.proposes_only

    return agent.write(f"remember {text[:OPENING]}", plan)


def overheard(
    agent: Agent, sentence: str, gist: str, conversation: str
) -> Written[tuple[Node, bool]]:
    """A prompt's request to remember, as the assistant's note. The result is as for `remember`."""
    sentence = said(sentence)

    def plan(draft: Draft) -> tuple[Node, bool]:
        claim = replace(claim_in(draft.graph, gist, "", "finding"), conversation=conversation)
        node = standing(draft, claim, sentence)
        if held := draft.graph.vouched_for(node.id):
            return held, True
        note(draft, node, draft.asserter().mention(node.id, sentence, {}))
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


def said(text: str) -> str:
    text = str(clean(text)).strip()
    if not any(map(str.isalnum, text)):
        raise UsageError("There is nothing to store: the text is empty, or all private.")
    return text


def standing(
    draft: Draft, node: Node, words: str, will_do: Callable[[Node], bool] = lambda _: True
) -> Node:
    """The claim that these words are evidence for: the graph's, or else a new one."""
    graph = draft.graph
    if (held := graph.node(node.id)) and held.status == RETRACTED:
        mention = draft.asserter().mention(node.id, words, {})
        if graph.edge(mention.key):
            raise UsageError("The owner has rejected these words before. Nothing was stored.")
    return draft.placed(replace(node, confidence=MEDIUM), words, will_do)


def note(draft: Draft, node: Node, mention: Edge, links: Sequence[Edge] = ()) -> None:
    """Each link stands alone, so that one which must be proposed holds up nothing else."""
    new = [edge for edge in (mention, *links) if not draft.graph.edge(edge.key)]
    if draft.proposes_only:
        draft.add(Amendment((node,), tuple(new)) if new else Amendment())
        return
    for edge in new:
        draft.add(Amendment(nodes=(node,) if edge is mention else (), edges=(edge,)))
