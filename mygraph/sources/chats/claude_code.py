"""The transcript of a Claude Code session. Many a record of the type `user` is a program's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mygraph.core.decoding import encodable
from mygraph.core.ids import conversation_key
from mygraph.core.records import Json
from mygraph.core.vocabulary import ASSISTANT, USER
from mygraph.sources.chats import Chat, Message, branch, field, objects, text_in, when
from mygraph.sources.chats.injected import without_injected

# The ways into Claude Code that have a person at the keyboard. Scripts come in by `sdk-cli`.
ATTENDED = re.compile(
    r"cli|claude-(?:vscode|desktop(?:-3p)?)|local-agent|ssh-remote|remote(?:_desktop|_mobile)?"
)
# An editor or the desktop app sends what was typed as `sdk`.
_PROMPT_SOURCES = (None, "typed", "queued", "sdk", "suggestion_accepted")
_NOT_DIALOGUE = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
_SCHEDULED = ("scheduledTaskId", "wakeupSource")
_CANNED = re.compile(
    r"\[Request interrupted by user|This session is being continued from a previous conversation"
    r"|Caveat: The messages below were generated|Stop hook feedback:|Tool loaded\.$"
    r"|Continue from where you left off\.$|Base directory for this skill:"
    r"|The user wants to clarify these questions|Another Claude session sent a message"
)
_MEMORY = re.compile(r"<user-memory-input>(.*)</user-memory-input>", re.DOTALL)  # typed after a #
_PLAN = "Implement the following plan:"
_PLAN_FEEDBACK = "\nUser feedback on this plan: "
_REFUSAL = re.compile(
    r"(?:The user doesn't want to proceed with|Permission for) this tool use[^\n]*"
    r"[Tt]he user said:\s(.*?)(?:\n\nNote: The user's next message.*)?",
    re.DOTALL,
)


def is_record(record: object) -> bool:
    is_turn = field(record, "type") in (USER, ASSISTANT) and field(record, "message")
    return bool(is_turn or field(record, "sessionId") or field(record, "leafUuid"))


def chat(records: Iterable[Json]) -> Chat:
    parents: dict[str, str | None] = {}
    turns = _Turns()
    title, session, latest, previous, leaf, is_tree = "", "", "", None, None, False
    for number, record in enumerate(records):
        title = record.get("customTitle") or title or record.get("summary") or ""
        key, kind = str(record.get("uuid") or number), record.get("type")
        is_turn = kind in (USER, ASSISTANT)
        # After a compaction, old rows can come again.
        if record.get("isSidechain") or key in parents:
            continue
        if not (is_turn or "uuid" in record):
            if previous:  # A queued prompt may have no place in the tree, and goes with the last.
                turns.add(previous, record)
            continue
        parent = record.get("parentUuid") or record.get("logicalParentUuid")
        is_tree = is_tree or bool(parent)
        is_root = is_tree and not parent and kind == USER and not record.get("isCompactSummary")
        # A link that leads nowhere was broken by a compaction or a damaged line.
        parents[key] = str(parent) if str(parent) in parents else None if is_root else previous
        previous = key
        turns.add(key, record)
        if is_turn and not any(map(record.get, _NOT_DIALOGUE)):
            leaf, latest = key, str(record.get("sessionId") or latest)
            session = session or f"{record.get('sessionId')} {key} {when(record.get('timestamp'))}"
        elif turns.said.get(key):
            leaf = key
    messages = [message for key in branch(leaf, parents) for message in turns.said.get(key, ())]
    conversation = conversation_key("claude-code", encodable(latest)) if latest else ""
    return Chat("claude-code", session, str(title), messages, conversation)


class _Turns:
    """What was said in each record, by its key."""

    def __init__(self) -> None:
        self.said: dict[str, list[Message]] = defaultdict(list)
        self._calls: dict[str, tuple[str, str]] = {}  # each tool call's record and tool
        self._fires: set[str] = set()  # the records that announce a scheduled prompt

    def add(self, key: str, record: Json) -> None:
        if record.get("subtype") == "scheduled_task_fire":
            self._fires.add(key)
        if any(map(record.get, _NOT_DIALOGUE)) or str(record.get("parentUuid")) in self._fires:
            return
        kind, content = record.get("type"), field(record, "message", "content")
        result = next((b for b in objects(content) if b.get("type") == "tool_result"), None)
        said: Iterable[tuple[str, str]] = ()
        if kind == ASSISTANT:
            calls = (block for block in objects(content) if block.get("type") == "tool_use")
            self._calls |= {str(call.get("id")): (key, str(call.get("name"))) for call in calls}
            said = [(ASSISTANT, text_in(content))]
        elif kind == USER and result:
            # It goes with its call: of parallel calls, only the last has its result on the branch.
            key, tool = self._calls.get(str(result.get("tool_use_id")), (key, ""))
            said = _in_result(record, result, tool) if _is_persons(record) else ()
        elif kind == USER:
            said = [(USER, _prompt(record, content))]
        elif field(record, "attachment", "type") == "queued_command":
            queued = record | record["attachment"]
            if queued.get("commandMode") in (None, "prompt") and not queued.get("isMeta"):
                said = [(USER, _prompt(queued, queued.get("prompt")))]
        time = when(record.get("timestamp"))
        self.said[key] += [Message(speaker, text, time) for speaker, text in said if text]


def _is_persons(record: Json) -> bool:
    """Older versions write none of these fields."""
    origin, entrypoint = record.get("origin"), str(record.get("entrypoint") or "cli")
    if origin:
        return field(origin, "kind") == "human" and entrypoint != "sdk-cli"
    return (
        bool(ATTENDED.fullmatch(entrypoint))
        and record.get("promptSource") in _PROMPT_SOURCES
        and not any(map(record.get, _SCHEDULED))
    )


def _prompt(record: Json, content: object) -> str:
    text, is_typed = text_in(content), field(record, "origin", "kind") == "human"
    if "planContent" in record or (text.startswith(_PLAN) and not is_typed):
        return text_in(record.get("planFeedback")) or text.partition(_PLAN_FEEDBACK)[2]
    if not _is_persons(record):
        return ""
    if text.startswith(("<command-name>", "<command-message>")):
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
        # One word is a setting, as in `/model sonnet`.
        return arguments if len(arguments.split()) > 1 else ""
    if memory := _MEMORY.fullmatch(text):
        return memory[1].strip()
    rest = without_injected(content, is_typed=is_typed)
    return "" if _CANNED.match(rest) else rest


def _in_result(record: Json, result: Json, tool: str) -> Iterator[tuple[str, str]]:
    """The user's answers to questions, or words given with a yes or a no."""
    if tool == "AskUserQuestion":
        yield from _answers(record.get("toolUseResult"))
    decider = str(field(record, "permissionDecision", "source") or USER)
    if decider.startswith(USER):
        refusal = _REFUSAL.fullmatch(text_in(result.get("content")))
        reason = refusal[1] if refusal and result.get("is_error") else ""
        for content in (record.get("userFeedback") or reason, record["message"]["content"]):
            text = without_injected(content)
            yield USER, "" if _CANNED.match(text) else text


def _answers(outcome: object) -> Iterator[tuple[str, str]]:
    answers = field(outcome, "answers")
    if field(outcome, "afkTimeoutMs"):  # Nobody was there.
        return
    for question, answer in answers.items() if isinstance(answers, dict) else ():
        about = field(outcome, "annotations", question)
        yield ASSISTANT, question
        if not field(about, "unanswered") and answer != "[No preference]":
            yield USER, text_in(answer)
        yield USER, text_in(field(about, "notes"))
    yield USER, text_in(field(outcome, "response"))
