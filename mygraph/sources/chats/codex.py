"""The transcript of a Codex session, which it calls a rollout."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

from mygraph.core.decoding import encodable
from mygraph.core.ids import conversation_key
from mygraph.core.records import Json
from mygraph.core.vocabulary import ASSISTANT, USER
from mygraph.sources import streams
from mygraph.sources.chats import Chat, Message, field, objects, text_in, when
from mygraph.sources.chats.injected import without_injected
from mygraph.sources.folders import file_at
from mygraph.sources.reading import File

_TYPES = ("session_meta", "turn_context", "response_item", "event_msg")
_SPEAKERS = {
    **dict.fromkeys(("user_message", "UserMessage"), USER),
    **dict.fromkeys(("agent_message", "AgentMessage"), ASSISTANT),
}
_RESPONSE, _ANSWER = "response_item", "answer"
# What begins a turn in which a person writes. A goal's turn has only what was typed during it.
_TYPED_TRIGGER = re.compile(r"user|composer\w*|queue\w*|edit\w*|goal")
# Scripts, and Claude Code's plugin, through which a model gives Codex its tasks.
_PROGRAMS = ("codex_exec", "codex_sdk_ts", "Claude Code")
# A button or a command sends these, in a record like that of typing.
_CANNED = re.compile(
    r"Implement the plan\.$|PLEASE IMPLEMENT THIS PLAN:|Read the approved plan at "
    r"|A previous agent produced the plan below|Another language model started to solve"
    r"|Generate a file named AGENTS\.md|# AGENTS\.md instructions|#+ Code review guidelines:"
    r"|Review the (?:current code changes \(|code changes (?:against the base|introduced by))"
    r"|Automation: .*\nAutomation ID:|Warning: (?:The maximum number of unified|apply_patch was)"
)
_AFTER_CONTEXT = re.compile(r"\A\s*[#<].*?^## My request(?: for Codex)?:", re.DOTALL | re.MULTILINE)
_REPLY = re.compile(r"<send_user_message_question_reply>(.*)</", re.DOTALL)
_GOAL = re.compile(r'<codex_internal_context source="user_goal">\nUser set the goal: (".*")')


@dataclass(frozen=True)
class _Entry:
    """`messages` are what is kept of a record, or `undone` is how many prompts it takes back."""

    via: str
    speaker: str = ""
    raw: str = ""
    messages: tuple[Message, ...] = ()
    undone: int = 0


def is_record(record: object) -> bool:
    if field(record, "type") in _TYPES:
        return isinstance(field(record, "payload"), dict)
    is_bare = field(record, "type") == "message" and field(record, "role")
    return bool(is_bare or field(record, "record_type") == "state")


def unwrapped(data: object) -> list[Json]:
    """The header and items of the very first format, which is one JSON object. Else nothing."""
    header, items = field(data, "session"), [*objects(field(data, "items"))]
    return [header, *items] if field(header, "id") and any(map(is_record, items)) else []


def is_attended(meta: object, trigger: object) -> bool:
    """Whether a person sent the prompt of a turn. Older versions give turns no trigger."""
    if trigger:
        return bool(_TYPED_TRIGGER.fullmatch(str(trigger))) and not _is_subagent(meta)
    return (
        field(meta, "source") in (None, "cli", "vscode")
        and field(meta, "thread_source") in (None, "user")
        and field(meta, "originator") not in _PROGRAMS
    )


def _is_subagent(meta: object) -> bool:
    return bool(field(meta, "source", "subagent") or field(meta, "source", "internal"))


def chat(file: File, records: Iterator[Json]) -> Chat:
    first = next(records, {})
    # The oldest files open with a bare header, and their items have no wrapper and no time.
    meta = first.get("payload") if first.get("type") == "session_meta" else first
    session, lacks = str(field(meta, "id") or ""), ""
    conversation = conversation_key("codex", encodable(session)) if session else ""
    if _is_subagent(meta):
        return Chat("codex", session, "", [])
    try:
        earlier = _before_rewind(file, meta)
    except FileNotFoundError:
        # Under the thread's id, it would take the place of the whole conversation.
        earlier, session = [], f"{session} {first.get('timestamp')}"
        lacks = "what was said before a rewind, which is in another file of Codex's folder"
    entries = [*_entries(meta, chain(earlier, [first], records))]
    return Chat("codex", session, "", _not_undone(_once(entries)), conversation, lacks)


def _before_rewind(file: File, meta: object) -> list[Json]:
    """A rewind goes on in a new file, which says how much of the last one still counts.

    A fork says the same of another conversation, which is a source of its own.
    """
    thread, earlier, seen = str(field(meta, "id")), list[Json](), set[str]()
    while (base := str(field(meta, "history_base", "thread_id") or "")) and base not in seen:
        seen.add(base)
        if not (path := _rollout(file, thread, base)):
            if field(meta, "forked_from_id"):
                break
            raise FileNotFoundError(base)
        records = _records_in(path, field(meta, "history_base", "end_ordinal_exclusive"))
        earlier, meta = records + earlier, records and records[0].get("payload")
    return earlier


def _rollout(file: File, thread: str, base: str) -> Path | None:
    """Beside this one, in the folder of another day, or among the archived."""
    name = thread if base == thread else f"{thread}_{base}"
    if file.part or not re.fullmatch(r"[\w-]+", name):
        return None
    path, pattern = Path(file.path), f"rollout-*-{name}.jsonl*"
    homes = [up.parent for up in path.parents if up.name in ("sessions", "archived_sessions")]
    places = (f"sessions/*/*/*/{pattern}", f"archived_sessions/{pattern}")
    elsewhere = (found for home in homes[:1] for place in places for found in home.glob(place))
    return next(filter(Path.is_file, chain(path.parent.glob(pattern), elsewhere)), None)


def _records_in(path: Path, end: object) -> list[Json]:
    def is_before(record: object) -> bool:
        ordinal = field(record, "ordinal")
        return not (isinstance(ordinal, int) and isinstance(end, int) and ordinal >= end)

    file = file_at(path, path.name)
    with file.open() as stream, ExitStack() as stack:
        if file.suffix == ".zst":
            text = stack.enter_context(streams.unpacked(file, stream))
        else:
            text = streams.as_text(stream, b"")
        values = (value for _, value in streams.lines(text, path, lambda _: None))
        return [*objects([*takewhile(is_before, values)])]


def _entries(meta: object, records: Iterable[Json]) -> Iterator[_Entry]:
    time, is_persons = "", is_attended(meta, None)
    asked: dict[str, object] = {}  # the questions of each call that put some to the user
    for record in records:
        time = when(record.get("timestamp")) or time
        payload = record.get("payload", record)
        via = str(field(payload, "type")) if record.get("type") == "event_msg" else _RESPONSE
        item = field(payload, "item") or payload
        kind, call = str(field(item, "type")), str(field(item, "call_id"))
        if "payload" in record and record.get("type") not in ("event_msg", _RESPONSE):
            continue
        if via == "task_started":
            is_persons = is_attended(meta, field(item, "turn_attribution", "turn_trigger"))
        elif via == "thread_rolled_back" and isinstance(turns := field(item, "num_turns"), int):
            yield _Entry(via, undone=turns)
        elif kind == "function_call" and field(item, "name") == "request_user_input":
            asked[call] = field(_parsed(field(item, "arguments")), "questions")
        elif kind == "function_call_output" and call in asked:
            said = _answers(asked.pop(call), field(_parsed(field(item, "output")), "answers"))
            yield _Entry(_ANSWER, messages=tuple(Message(*each, time) for each in said))
        elif speaker := field(item, "role") if via == _RESPONSE else _SPEAKERS.get(kind):
            yield from _spoken(via, speaker, item, time, is_persons)


def _spoken(via: str, speaker: str, item: Json, time: str, is_persons: bool) -> Iterator[_Entry]:
    content = item.get("message") or item.get("content") or item.get("text")
    raw = text_in(content)
    if speaker == ASSISTANT:
        yield _Entry(via, speaker, raw, (Message(speaker, raw, time),))
    elif speaker == USER and (goal := _GOAL.match(raw)):
        yield _Entry(_ANSWER, messages=(Message(USER, text_in(_parsed(goal[1])), time),))
    elif speaker == USER:
        kinds = field(item, "internal_chat_message_metadata_passthrough", "content_item_kinds")
        is_context = isinstance(kinds, list) and "user.text" not in kinds
        is_context |= item.get("kind") not in (None, "plain")
        said = tuple(Message(*each, time) for each in _prompt(content) if each[1])
        # Among the responses, one that leaves no words was only context, and began no turn.
        if not is_context and (said or via != _RESPONSE):
            yield _Entry(via, speaker, raw, said if is_persons else ())


def _prompt(content: object) -> Iterator[tuple[str, str]]:
    raw = text_in(content)
    if reply := _REPLY.match(raw):
        for each in objects(_parsed(reply[1])):
            yield ASSISTANT, text_in(each.get("question"))
            yield USER, text_in(each.get("answer"))
    elif not _CANNED.match(raw):
        context = _AFTER_CONTEXT.match(raw)
        text = without_injected(raw[context.end() :] if context else content)
        yield USER, "" if _CANNED.match(text) else text


def _answers(questions: object, answers: object) -> Iterator[tuple[str, str]]:
    for question in (each for each in objects(questions) if not each.get("isSecret")):
        yield ASSISTANT, text_in(question.get("question"))
        given = field(answers, str(question.get("id")), "answers")
        for answer in given if isinstance(given, list) else ():
            if answer != "None of the above":
                yield USER, text_in(answer).removeprefix("user_note: ")


def _parsed(text: object) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text_in(text))


def _once(entries: list[_Entry]) -> Iterator[_Entry]:
    """Codex writes most turns twice or more. A prompt among the responses is the last resort."""
    has_events = any(entry.speaker == USER and entry.via != _RESPONSE for entry in entries)
    # The third "yes" in one kind of record is the third "yes" in another.
    seen, given = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for entry in entries:
        if has_events and (entry.via, entry.speaker) == (_RESPONSE, USER):
            continue
        words = entry.speaker, " ".join(entry.raw.split())
        seen[entry.via, *words] += 1
        if not entry.speaker or seen[entry.via, *words] > given[words]:
            given[words] += 1
            yield entry


def _not_undone(entries: Iterable[_Entry]) -> list[Message]:
    turns: list[list[Message]] = [[]]  # what came before the first prompt, and then each turn
    for entry in entries:
        if entry.undone > 0:
            del turns[max(1, len(turns) - entry.undone) :]
        if entry.speaker == USER:
            turns.append([])
        turns[-1] += entry.messages
    return [message for turn in turns for message in turn]
