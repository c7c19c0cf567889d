"""The transcript of an OpenCode session."""

from mygraph.core.decoding import encodable
from mygraph.core.records import Json
from mygraph.core.vocabulary import ASSISTANT, USER
from mygraph.sources.chats import Chat, Message, field, objects, text_in, when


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
