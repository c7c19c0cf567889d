"""The transcript of a Claude Code, Codex or OpenCode session."""

import re
from collections import Counter
from collections.abc import Iterable

from mygraph.core.decoding import encodable
from mygraph.core.ids import conversation_key
from mygraph.core.records import Json
from mygraph.core.vocabulary import ASSISTANT, USER
from mygraph.sources.chats import Chat, Message, branch, field, objects, text_in, when

# What these programs put into the user's mouth.
_INJECTED = re.compile(
    r"<(system-reminder|(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|task-notification"
    r"|user-prompt-submit-hook|environment_context|user_instructions|INSTRUCTIONS|turn_aborted"
    r"|user_shell_command|permissions instructions|skill|subagent_notification)>.*?(?:</\1>|\Z)"
    r"|\A\[Request interrupted by user[^\]]*\]|\A# AGENTS\.md instructions.*"
    r"|\AThis session is being continued from a previous conversation.*"
    r"|\A.*?## My request for Codex:",
    re.DOTALL,
)
_CODEX_TYPES = ("session_meta", "turn_context", "response_item", "event_msg")
_CODEX_SPEAKERS = {
    **dict.fromkeys(("user_message", "UserMessage"), USER),
    **dict.fromkeys(("agent_message", "AgentMessage"), ASSISTANT),
}


def is_claude_code(record: object) -> bool:
    is_turn = field(record, "type") in (USER, ASSISTANT) and field(record, "message")
    return bool(is_turn or field(record, "sessionId") or field(record, "leafUuid"))


def is_codex(record: object) -> bool:
    return field(record, "type") in _CODEX_TYPES and isinstance(field(record, "payload"), dict)


def is_opencode(record: object) -> bool:
    return bool(field(record, "client") == "opencode" and field(record, "messages"))


def opencode(record: Json) -> Chat:
    """As our own plugin hands it over."""
    messages = [
        Message(each["role"], text_in(each.get("text")), when(each.get("time")))
        for each in objects(record.get("messages"))
        if each.get("role") in (USER, ASSISTANT)
    ]
    conversation = encodable(str(record.get("conversation") or ""))
    return Chat("opencode", f"{conversation}{record.get('part') or ''}", "", messages, conversation)


def _message(speaker: str, content: object, record: Json) -> Message:
    text = text_in(content)
    text = _INJECTED.sub("", text) if speaker == USER else text
    return Message(speaker, text, when(record.get("timestamp")))


def claude_code(records: Iterable[Json]) -> Chat:
    parents: dict[str, str | None] = {}
    said: dict[str, Message] = {}
    title, session, latest, previous, is_tree = "", "", "", None, False
    for number, record in enumerate(records):
        title = record.get("customTitle") or title or record.get("summary") or ""
        key, kind = str(record.get("uuid") or number), record.get("type")
        is_turn = kind in (USER, ASSISTANT)
        # After a compaction, old rows can come again.
        if record.get("isSidechain") or key in parents or not (is_turn or "uuid" in record):
            continue
        parent = record.get("parentUuid") or record.get("logicalParentUuid")
        is_tree = is_tree or bool(parent)
        is_root = is_tree and not parent and kind == USER and not record.get("isCompactSummary")
        # A link that leads nowhere was broken by a compaction or a damaged line.
        parents[key] = str(parent) if str(parent) in parents else None if is_root else previous
        previous = key
        if is_turn and not any(
            map(record.get, ("isMeta", "isCompactSummary", "isApiErrorMessage"))
        ):
            said[key] = _message(str(kind), field(record, "message", "content"), record)
            latest = str(record.get("sessionId") or latest)
            session = session or f"{record.get('sessionId')} {key} {said[key].time}"
    messages = [said[key] for key in branch(next(reversed(said), None), parents) if key in said]
    conversation = conversation_key("claude-code", encodable(latest)) if latest else ""
    return Chat("claude-code", session, str(title), messages, conversation)


def codex(records: Iterable[Json]) -> Chat:
    """Codex writes most turns twice or more. The copy in `response_item` is the last resort."""
    session, found = "", list[tuple[str, Message]]()
    for record in records:
        kind, payload = record.get("type"), record.get("payload")
        item = field(payload, "item") or payload
        if kind == "session_meta" and not session:
            session = str(field(payload, "id") or "")
            if field(payload, "source", "subagent"):
                break
        elif kind == "event_msg" and (speaker := _CODEX_SPEAKERS.get(str(field(item, "type")))):
            content = field(item, "message") or field(item, "content") or field(item, "text")
            found.append((str(field(payload, "type")), _message(speaker, content, record)))
        elif kind == "response_item" and field(payload, "role") in (USER, ASSISTANT):
            found.append(
                (kind, _message(field(payload, "role"), field(payload, "content"), record))
            )
    # The third "yes" in one kind of record is the third "yes" in another.
    seen, once = Counter[tuple[str, ...]](), dict[tuple[object, ...], Message]()
    with_events = {message.speaker for kind, message in found if kind != "response_item"}
    for kind, message in found:
        if not (kind == "response_item" and message.speaker == USER and USER in with_events):
            words = message.speaker, " ".join(message.text.split())
            seen[kind, *words] += 1
            once.setdefault((*words, seen[kind, *words]), message)
    return Chat("codex", session, "", list(once.values()))
