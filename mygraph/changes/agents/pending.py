"""What agents have proposed and the owner has not seen. An agent must be able to recall it."""

from mygraph.changes.agents.agent import Agent
from mygraph.core.candidates import Candidate
from mygraph.core.errors import NotFoundError
from mygraph.core.printing import one_line
from mygraph.core.words import content_words
from mygraph.search.tokens import tokens

_MOST = 8


def recalled(agent: Agent, query: str, budget: int) -> str:
    """The end of a context: as many of them as fit in `budget` tokens, or nothing."""
    heading = text = "\nProposed by agents, and not yet accepted:"
    for each in _bearing_on(agent, query) if budget else ():
        line = f'\n- {each.id}: "{one_line(each.edges[0].excerpt, 300)}" [unreviewed]'
        if tokens(text + line) <= budget:
            text += line
    return "" if text == heading else text


def _bearing_on(agent: Agent, query: str) -> list[Candidate]:
    """Those that share most words with it; with no query, the newest."""
    wanted = content_words(query)

    def shared(candidate: Candidate) -> int:
        said = f"{candidate.node and candidate.node.label} {candidate.edges[0].excerpt}"
        return len(wanted & content_words(said))

    claims = [c for c in reversed(agent.store.inbox().of_agents()) if c.node]
    return sorted((c for c in claims if shared(c) or not query), key=shared, reverse=True)[:_MOST]


def require_reviewed(agent: Agent, name: str) -> None:
    """To be told that there is no such node would mislead an agent that has just proposed it."""
    if not agent.read(lambda graph: graph.node(name) or graph.named(name)):
        waiting = (c.node for c in agent.store.inbox().of_agents() if c.node)
        if any(name in (node.id, node.label) for node in waiting):
            raise NotFoundError(
                f"{name} still waits in the inbox, so it is not in the graph. "
                "`propose` can link to it, and `forget` withdraws it."
            )
