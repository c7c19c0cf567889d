"""A compaction summary as an agent's note. A conversation's next one takes its place."""

from mygraph.changes.agents.agent import Agent
from mygraph.changes.agents.draft import Draft
from mygraph.changes.purge.barred import Barred
from mygraph.core.change import Amendment
from mygraph.core.ids import summary_id
from mygraph.core.records import Node, today
from mygraph.core.vocabulary import CONVERSATION, MEDIUM, SUMMARY, UNREVIEWED


def save_summary(agent: Agent, conversation: str, summary: str) -> None:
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
