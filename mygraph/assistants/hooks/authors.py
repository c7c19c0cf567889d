"""Whether a person typed a prompt. A script's or a schedule's comes in just such an event."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mygraph.core.records import Json

_FLUSH_SECONDS = 0.2  # Claude Code writes its transcript every tenth of a second.


def is_typed(client: str, event: Json, project: Path) -> bool:
    transcript = Path(event.get("transcript_path") or "").expanduser()
    if client == "codex":
        return _in_codex(transcript)
    return _in_claude_code(event, transcript, project)


def _in_codex(transcript: Path) -> bool:
    """By then its transcript says what began the turn."""
    from mygraph.sources.chats import field
    from mygraph.sources.chats.codex import is_attended

    meta = trigger = None
    for record in _records(transcript, b'"session_meta"', b'"task_started"'):
        if field(record, "type") == "session_meta":
            meta = meta or field(record, "payload")
        elif field(record, "payload", "type") == "task_started":
            trigger = field(record, "payload", "turn_attribution", "turn_trigger")
    return is_attended(meta, trigger)


def _in_claude_code(event: Json, transcript: Path, project: Path) -> bool:
    from mygraph.sources.chats.claude_code import ATTENDED

    entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT") or "cli"
    # Most builds send no source. An editor or the desktop app sends what was typed as `sdk`.
    typed = (None, "user") if entrypoint == "cli" else (None, "user", "sdk")
    if not ATTENDED.fullmatch(entrypoint) or event.get("source") not in typed:
        return False
    prompt = event["prompt"].strip()
    return not any(text.strip() == prompt for text in _scheduled(transcript, project))


def _scheduled(transcript: Path, project: Path) -> Iterator[str]:
    """The prompts that were set to come later, for the project or in this conversation."""
    from mygraph.sources.chats import field, objects, text_in

    if (durable := project / ".claude/scheduled_tasks.json").is_file():
        with suppress(ValueError):
            tasks = field(json.loads(durable.read_bytes()), "tasks")
            yield from (text_in(task.get("prompt")) for task in objects(tasks))
        # One that runs once has just left that file, and is on its way into the transcript.
        time.sleep(_FLUSH_SECONDS)
    for path in (transcript, *(transcript.parent / transcript.stem).glob("subagents/*.jsonl")):
        for record in _records(path, b'"prompt"'):
            if field(record, "subtype") == "scheduled_task_fire":
                yield text_in(field(record, "prompt"))
            for call in objects(field(record, "message", "content")):
                yield text_in(field(call, "input", "prompt"))


def _records(transcript: Path, *words: bytes) -> Iterator[object]:
    """Only those that hold one of the words: a hook has no time to parse the rest."""
    if not transcript.is_file():  # Nothing has been said yet.
        return
    with transcript.open("rb") as lines:
        for line in lines:
            if any(word in line for word in words):
                with suppress(ValueError):
                    yield json.loads(line)
