"""The nodes of one type, narrowed by owner, due date and state."""

from mygraph.core.errors import UsageError
from mygraph.core.ids import name_key
from mygraph.core.records import Node, last_day_of
from mygraph.core.vocabulary import (
    ENDINGS,
    OPEN,
    RECORD_STATES,
    RETIRED,
    RETRACTED,
    TASK,
    TASK_STATES,
    UNREVIEWED,
)
from mygraph.search.resolve import resolve_type
from mygraph.store.graph import END_OF_TIME, Graph

STATES = (*TASK_STATES, *RECORD_STATES, RETRACTED, UNREVIEWED)


def listing(graph: Graph, node_type: str, owner: str, due: str, state: str) -> list[Node]:
    """By label; but of tasks the open come first, and the soonest due among them."""
    if state and state not in STATES:
        raise UsageError(f"{state!r} is not a state. Use one of: {', '.join(STATES)}.")
    if node_type.lower().removesuffix("s") == TASK:
        found = [node for node in graph.of_type("goal") if node.is_task]
        found.sort(key=lambda task: (state_of(task) != OPEN, task.due or END_OF_TIME))
    else:
        found = graph.of_type(resolve_type(graph, node_type))
    if owner:
        wanted, others = _key(owner), _other_names(graph, _key(owner))
        found = [
            node
            for node in found
            if any(_is_called(name, wanted) or _key(name) in others for name in node.owners)
        ]
    if due:
        last = last_day_of(due)
        found = [node for node in found if node.due and node.due <= last]
    return [node for node in found if not state or state_of(node) == state]


def state_of(node: Node) -> str:
    """Where it stands. A record may still call itself accepted after another has superseded it."""
    if node.status in RETIRED and node.state not in ENDINGS:
        return node.status
    return node.state or (OPEN if node.is_task else node.status)


def _other_names(graph: Graph, wanted: str) -> set[str]:
    """Each name of the people whom it may mean."""
    people = ((person.label, *person.aliases) for person in graph.of_type("person"))
    meant = (names for names in people if any(_is_called(each, wanted) for each in names))
    return {_key(each) for names in meant for each in names}


def _is_called(name: str, wanted: str) -> bool:
    """In full, or by its first name."""
    return wanted in (_key(name), _key(name).partition(" ")[0])


def _key(name: str) -> str:
    return name_key(name).removeprefix("@")
