"""Claude Code's events, and the replies that it reads. Codex has the same."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from mygraph.assistants.hooks import authors
from mygraph.assistants.hooks.conversation import Conversation, Told
from mygraph.core.errors import UsageError
from mygraph.core.records import Json

TO_USER = "systemMessage"


def folder(event: Json) -> str:
    # The event's own follows the assistant's `cd`, which must not change the project.
    return os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or "."


def replies(conversation: Conversation, event: Json) -> Iterator[Json]:
    name = event.get("hook_event_name")
    if name == "SessionStart":
        yield {}
        # A resumed conversation still holds what it was given, and so does a fork, under a new id.
        opening = conversation.start(afresh=event.get("source") != "resume")
        is_fork = event.get("source") == "fork"
        yield _reply(name, Told("" if is_fork else opening, conversation.warning))
    elif name == "UserPromptSubmit":
        # A subagent's prompt is not the user's.
        if not event.get("agent_id"):
            is_typed = partial(authors.is_typed, conversation.client, event, Path(folder(event)))
            for told in conversation.prompt(event["prompt"], is_typed):
                yield _reply(name, told)
    elif name == "PostCompact":
        yield from ({} for _ in conversation.compacted(event["compact_summary"]))
    elif name == "SessionEnd":
        # There is none if nothing was said.
        if (transcript := Path(event.get("transcript_path") or "").expanduser()).is_file():
            conversation.end(str(transcript.resolve()))
    else:
        raise UsageError(f"mykg has nothing to do at the event {name!r}.")


def _reply(event: str, told: Told) -> Json:
    reply: Json = {TO_USER: told.to_user} if told.to_user else {}
    if told.to_model:
        reply["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": told.to_model}
    return reply
