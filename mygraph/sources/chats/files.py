"""Tell which program wrote a JSON file, and read its chats."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from mygraph.core.commands import command_line
from mygraph.core.errors import InputError, UnsupportedError
from mygraph.core.printing import counted, listed
from mygraph.sources import streams
from mygraph.sources.chats import Chat, claude_code, codex, exports, field, transcripts
from mygraph.sources.reading import MAX_NOTE_BYTES, File, PassedOver, Reading

_SAMPLE = 50
_OTHER_COMMANDS = {
    "entityType": "This is the memory server's file: use `{}`.",
    "nodes": "A graph goes to `{}`, and a candidates file after --candidates-file.",
    "data_files": "This file only lists the zip files of an export. Download those, and name them.",
}


def read_chats(
    file: File, text: IO[str], *, by_line: bool
) -> Iterator[Reading | PassedOver | InputError]:
    damaged: list[int] = []
    values = streams.array_items(text, file)
    if by_line:
        values = (value for _, value in streams.lines(text, file, damaged.append))
    empty = strange = found = 0
    for chat in _chats(file, values, by_line):
        reading = chat.reading(file) if chat else None
        if reading and len(reading.text) > MAX_NOTE_BYTES:
            yield InputError(
                f"{file}: “{reading.part}” is over the limit of 10 MB, and is left out. "
                "Copy what matters of it into a note."
            )
        elif reading:
            yield reading
        if chat and chat.lacks:
            yield PassedOver(str(file), chat.lacks)
        found += bool(reading)
        empty += bool(chat and not reading)
        strange += not chat
    if not found:
        raise UnsupportedError(f"{file}: it holds no messages. Name another file.")
    if empty:
        yield PassedOver(str(file), f"{counted(empty, 'empty conversation')}")
    if strange:
        yield InputError(f"{file}: {counted(strange, 'item')} of an unsupported shape left out.")
    if damaged:
        numbers = listed([f"line {number}" for number in damaged[:5]])
        yield PassedOver(str(file), f"{numbers}, which is cut off or damaged")


def _chats(file: File, values: Iterator[object], by_line: bool) -> Iterator[Chat | None]:
    sample = list(islice(values, _SAMPLE if by_line else 1))
    values = chain(sample, values)
    records = (value for value in values if isinstance(value, dict))
    if any(map(exports.conversation, sample[:1])):
        yield from map(exports.conversation, values)
    elif any(map(transcripts.is_opencode, sample)):
        yield from map(transcripts.opencode, records)
    elif sample and (unwrapped := codex.unwrapped(sample[0])):
        yield codex.chat(file, iter(unwrapped))
    elif any(map(codex.is_record, sample)):
        yield codex.chat(file, records)
    elif any(map(claude_code.is_record, sample)):
        yield claude_code.chat(records)
    elif sample:
        mends = (
            mend.format(command_line("import"))
            for key, mend in _OTHER_COMMANDS.items()
            if field(sample[0], key) is not None
        )
        known = "mykg reads the JSON of ChatGPT, Claude, Claude Code, Codex and Slack."
        raise UnsupportedError(f"{file}: JSON of this shape is unsupported. {next(mends, known)}")
