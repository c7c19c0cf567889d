"""The events of mykg's OpenCode plugin, and the replies that it reads."""

from collections.abc import Iterator

from mygraph.assistants.hooks.conversation import Conversation
from mygraph.core.errors import UsageError
from mygraph.core.records import Json
from mygraph.core.redaction import fit_to_keep
from mygraph.core.source import without_echoes
from mygraph.core.vocabulary import ASSISTANT, USER

TO_USER = "message"
UNANSWERED = "mykg was busy or hit an error, and may not have done this. Check before trying again."


def folder(event: Json) -> str:
    return event.get("cwd") or "."


def replies(conversation: Conversation, event: Json) -> Iterator[Json]:
    name = event.get("event")
    if name == "start":
        yield (reply := {"context": "", "compact_at": conversation.limits.compact_at})
        warning = {TO_USER: conversation.warning} if conversation.warning else {}
        yield reply | warning | {"context": conversation.start()}
    elif name == "prompt":
        for told in conversation.prompt(event["prompt"], lambda: event.get("typed", True)):
            yield {"context": told.to_model} | ({TO_USER: told.to_user} if told.to_user else {})
    elif name == "compacting":
        yield {"context": ""}
        yield {"context": conversation.for_summary()}
    elif name == "compacted":
        conversation.given.forget()
        yield from ({} for _ in conversation.compacted(event["summary"]))
    elif name == "end":
        conversation.end(messages=[*_kept(event["messages"])], part=event.get("part") or "")
    elif name == "tool":
        yield {"output": UNANSWERED}
        from mygraph.assistants.hooks.tool import use

        yield {"output": use(conversation, event)}
    else:
        raise UsageError(f"mykg has nothing to do at the event {name!r}.")


def _kept(messages: list[Json]) -> Iterator[Json]:
    for message in messages:
        text = without_echoes(fit_to_keep(message.get("text") or "")).strip()
        if text and message.get("role") in (USER, ASSISTANT):
            yield {"role": message["role"], "text": text, "time": message.get("time")}
