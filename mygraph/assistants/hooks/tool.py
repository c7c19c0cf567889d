"""The one tool of the OpenCode plugin. It is an agent like any other."""

from collections.abc import Iterator
from functools import partial

from mygraph.assistants.hooks.conversation import Conversation
from mygraph.changes.agents.agent import Agent
from mygraph.compat import episodes
from mygraph.core.errors import MykgError, NotFoundError, UsageError
from mygraph.core.printing import one_line
from mygraph.core.records import Json, Node
from mygraph.core.redaction import fit_to_keep
from mygraph.core.vocabulary import ACCEPTED, CONVERSATION, PROJECT, USER
from mygraph.search import lookup
from mygraph.search.context.opening import MOST_TOKENS, opening
from mygraph.search.request import CLAIM, Filters
from mygraph.store.graph import Graph
from mygraph.store.store import Store

TYPES = (
    "project-config", "architecture", "error-solution", "preference", "learned-pattern",
    CONVERSATION,
)  # fmt: skip
_DEFAULT_TYPE = "learned-pattern"
_LIMIT, _MOST, _SHOWN = 10, 50, 400
_HELP = f"""The user's memory, kept by mykg. The modes:
- add: store `content`, one fact, as your note. `type` is one of {", ".join(TYPES)}.
- search: find memories by the words of `query`.
- profile: what is known of the user.
- list: the newest memories.
- forget: remove the memory `id`. If the user has accepted it, this is only proposed to them.
`scope` is "project", or "user" for what holds in all projects. add and list use the project \
unless told otherwise; search and forget use both. `limit` is for search and list."""


def use(conversation: Conversation, call: Json) -> str:
    modes = {"add": _add, "search": _search, "profile": _profile, "list": _list, "forget": _forget}
    try:
        if (mode := _text(call, "mode") or "help") == "help":
            return _HELP
        if mode not in modes:
            raise UsageError(f"mode is one of {', '.join(modes)} or help.")
        return modes[mode](conversation, call)
    except MykgError as error:
        return f"Error: {error}"


def _add(conversation: Conversation, call: Json) -> str:
    if (tag := _text(call, "type") or _DEFAULT_TYPE) not in TYPES:
        raise UsageError(f"type is one of {', '.join(TYPES)}.")
    scope, store = _scopes(conversation, call)[0]
    agent = Agent(store, conversation.client, conversation.agent_writes)
    written = episodes.add(agent, f"[TYPE: {tag}] {_needed(call, 'content')}", {})
    if not (written.change or written.proposed):
        return f"It is stored already, as {written.result} ({scope})."
    return written.notice or f"Stored as {written.result} ({scope}), for the user to review."


def _search(conversation: Conversation, call: Json) -> str:
    query, limit = _needed(call, "query"), _limit(call)
    graph = conversation.graph
    services = {each.store: each.search for each in (graph, graph.user or graph)}
    found = [
        (hit, scope, store)
        for scope, store in _scopes(conversation, call)
        for hit in lookup.search(services[store], query, limit, Filters(CLAIM))
    ]
    rows = (
        _row(scope, lookup.show(store, hit.id, limit=1).node, hit.excerpt)
        for hit, scope, store in sorted(found, key=lambda each: -each[0].score)[:limit]
    )
    return "\n".join(rows) or "No memory matches."


def _profile(conversation: Conversation, _: Json) -> str:
    context = opening([(conversation.graph.scopes()[-1], MOST_TOKENS, True)], lambda _: False)
    return str(context) if context.sections else "Nothing is known of the user yet."


def _list(conversation: Conversation, call: Json) -> str:
    scope, store = _scopes(conversation, call)[0]

    def rows(graph: Graph) -> Iterator[str]:
        for episode in episodes.newest(graph, _limit(call)):
            if node := graph.node(episode.id):
                yield _row(scope, node, episode.text)

    agent = Agent(store, conversation.client, conversation.agent_writes)
    return agent.read(lambda graph: "\n".join(rows(graph))) or "There are no memories yet."


def _forget(conversation: Conversation, call: Json) -> str:
    key = _needed(call, "id")
    for scope, store in _scopes(conversation, call):
        agent = Agent(store, conversation.client, conversation.agent_writes)
        if agent.read(partial(episodes.episode, node_id=key)):
            return episodes.delete(agent, key).notice or f"Forgot {key} ({scope})."
    raise NotFoundError(f"There is no memory {one_line(key, 100)}. search and list give the ids.")


def _row(scope: str, node: Node, quote: str) -> str:
    marks = [scope, *node.tags]
    if node.status != ACCEPTED:
        marks.append(node.status)
    text = quote if node.label.casefold() in quote.casefold() else f"{node.label}: {quote}"
    return f"- {one_line(node.id)} ({one_line(', '.join(marks))}): {one_line(text, _SHOWN)}"


def _scopes(conversation: Conversation, call: Json) -> list[tuple[str, Store]]:
    """The project's first. Outside a project there is only the user's."""
    if (scope := _text(call, "scope")) not in ("", PROJECT, USER):
        raise UsageError(f"scope is {PROJECT} or {USER}.")
    graph = conversation.graph
    if not graph.user:
        return [(USER, graph.store)]
    both = [(PROJECT, graph.store), (USER, graph.user.store)]
    return [each for each in both if scope in ("", each[0])]


def _text(call: Json, name: str) -> str:
    return fit_to_keep(str(call.get(name) or "")).strip()


def _needed(call: Json, name: str) -> str:
    if not (text := _text(call, name)):
        raise UsageError(f"This mode needs `{name}`, and it is missing or all private.")
    return text


def _limit(call: Json) -> int:
    limit = call.get("limit")
    return int(min(limit, _MOST)) if isinstance(limit, int | float) and limit >= 1 else _LIMIT
