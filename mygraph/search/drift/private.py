"""Whether words that a note no longer shows have been made private."""

import re
from contextlib import suppress
from pathlib import Path

from mygraph.core.candidates import Quote
from mygraph.core.decoding import read_text
from mygraph.core.errors import MykgError
from mygraph.core.proof.locate import Locator
from mygraph.core.records import Node
from mygraph.core.redaction import private_parts, with_private, without_private, without_tags
from mygraph.core.source import SourceText
from mygraph.search.drift.files import FileState
from mygraph.sources.reading import CONVERTED, MAX_NOTE_BYTES


class PrivateParts:
    """What a file has inside `<private>`, which no reader gives out."""

    def __init__(self, source: Node, state: FileState) -> None:
        self._whole = self._public = Locator(SourceText("", ()))
        self._may_hide_any = False
        if source.kind not in CONVERTED and not state.is_deleted:
            with suppress(MykgError):
                self._compare(read_text(Path(source.path), MAX_NOTE_BYTES, source.encoding))
        elif state.changed:
            note = state.changed.reading
            self._may_hide_any = bool(note.unclosed)
            parts = (f"<private>{without_tags(part)}</private>" for part in note.private)
            self._compare("\n\n".join([note.text, *parts]))

    def _compare(self, text: str) -> None:
        if private_parts(text):
            self._whole = Locator(SourceText(with_private(text), ()))
            self._public = Locator(SourceText(without_private(text), ()))

    def hide(self, words: str) -> bool:
        """Whether any of these words, which the note no longer shows, are in a private part."""
        if self._may_hide_any or not self._whole.source.text:
            return self._may_hide_any
        pieces = dict.fromkeys((words, *re.split(r"\n|(?<=[.!?]) ", words)))
        quotes = (Quote(piece.strip()) for piece in pieces if piece.strip())
        return any(self._whole.find(quote) and not self._public.find(quote) for quote in quotes)
