"""One conversation of a ChatGPT or a Claude export."""

import re
from collections.abc import Iterator

from mygraph.core.records import Json
from mygraph.core.vocabulary import ASSISTANT, USER
from mygraph.sources.chats import Chat, Message, branch, field, objects, text_in, when

# ChatGPT's citations: between two private-use characters, or in the brackets that came before.
_CITATION = re.compile(
    " ?(?:\ue200[^\ue201]{0,2000}\ue201|【[^】†]{0,40}†[^】]{0,200}】)|[\ue200-\ue206]"
)
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')
_UNSEEN = ("is_visually_hidden_from_conversation", "is_user_system_message")
_UNSUPPORTED = re.compile(r"(?:```\n)?This block is not supported[^\n]*(?:\n```)?")


def conversation(data: object) -> Chat | None:
    """None if it is neither."""
    if isinstance(data, dict) and isinstance(data.get("mapping"), dict):
        name = data.get("conversation_id") or data.get("id") or ""
        return Chat("chatgpt", str(name), str(data.get("title") or ""), list(_chatgpt(data)))
    if isinstance(data, dict) and "chat_messages" in data:
        name, title = str(data.get("uuid") or ""), str(data.get("name") or "")
        return Chat("claude", name, title, list(_claude(data)))
    return None


def _chatgpt(data: Json) -> Iterator[Message]:
    nodes = data["mapping"]
    parents: dict[str, str | None] = {
        key: str(field(node, "parent")) for key, node in nodes.items()
    }
    leaf = str(data.get("current_node"))
    if leaf not in nodes:
        inner = set(parents.values())
        leaves = [key for key in reversed(nodes) if key not in inner]
        leaf = max(
            leaves, key=lambda k: when(field(nodes[k], "message", "create_time")), default=""
        )
    time = when(data.get("create_time"))
    for key in branch(leaf, parents):
        message = field(nodes[key], "message")
        speaker, parts = field(message, "author", "role"), field(message, "content", "parts")
        time = when(field(message, "create_time")) or time
        if (
            speaker in (USER, ASSISTANT)
            and isinstance(parts, list)
            and field(message, "content", "content_type") in ("text", "multimodal_text", None)
            and field(message, "recipient") in ("all", None)
            and not any(field(message, "metadata", flag) for flag in _UNSEEN)
        ):
            text = "\n\n".join(filter(None, map(_words_of, parts)))
            yield Message(speaker, _CITATION.sub("", _ENTITY.sub(r"\1", text)), time)


def _words_of(part: object) -> str:
    """Any other kind of part is a picture or a file."""
    if field(part, "content_type") in ("audio_transcription", "text"):
        return text_in(field(part, "text"))
    return text_in(part)


def _claude(data: Json) -> Iterator[Message]:
    messages = list(objects(data["chat_messages"]))
    by_id = {str(message.get("uuid")): message for message in messages}
    parents: dict[str, str | None] = {
        k: str(m.get("parent_message_uuid")) for k, m in by_id.items()
    }
    if any(parent in by_id and parent != "None" for parent in parents.values()):
        leaf, inner = str(data.get("current_leaf_message_uuid")), set(parents.values())
        if leaf not in by_id:
            leaves = [key for key in reversed(by_id) if key not in inner]
            leaf = max(leaves, key=lambda key: when(by_id[key].get("created_at")), default="")
        messages = [by_id[key] for key in branch(leaf, parents)]
    for message in messages:
        speaker = {"human": USER, ASSISTANT: ASSISTANT}.get(str(message.get("sender")))
        # Where there are blocks, `text` may repeat the thinking among them.
        text = text_in(message.get("content") or message.get("text"))
        if speaker:
            time = when(message.get("created_at")) or when(data.get("created_at"))
            yield Message(speaker, _UNSUPPORTED.sub("", text), time)
