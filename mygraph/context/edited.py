"""A note may have been edited since it was read. A context must say which words have left it."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from mygraph.context.budget import Offer
from mygraph.context.forms import Claim
from mygraph.errors import InputError
from mygraph.model.candidates import Quote
from mygraph.model.decoding import read_text
from mygraph.model.source import SourceText
from mygraph.model.text import without_private
from mygraph.model.vocabulary import VERIFIED
from mygraph.proof.locate import Locator
from mygraph.search.hits import Hit
from mygraph.store.graph import Graph
from mygraph.store.whereabouts import was_here

# Other formats take too long to convert. `mykg check` reads them all.
_PLAIN = (".md", ".markdown", ".txt")
_MOST_BYTES = 2**20


def with_edits_marked(graph: Graph, offers: list[Offer]) -> list[Offer]:
    @cache
    def now(source_id: str) -> tuple[str, Locator] | None:
        text = _edited_text(graph, source_id)
        return None if text is None else (text, Locator(SourceText(text, ())))

    def is_gone(source_id: str, words: str) -> bool:
        live = now(source_id)
        return bool(live and words not in live[0] and not live[1].find(Quote(words)))

    def marked(item: Claim | Hit) -> Claim | Hit:
        if isinstance(item, Hit):
            return (
                replace(item, is_gone=True)
                if is_gone(item.id.rpartition("#")[0], item.text)
                else item
            )
        quote = item.quote
        if quote and quote.evidence == VERIFIED and is_gone(quote.source_id, quote.excerpt):
            return replace(item, quote=replace(quote, is_gone=True))
        return item

    return [replace(offer, item=marked(offer.item)) for offer in offers]


def _edited_text(graph: Graph, source_id: str) -> str | None:
    """None if the note has not been saved since it was read, or cannot be looked at here."""
    source = graph.node(source_id)
    if source and source.path.lower().endswith(_PLAIN) and not source.part:
        path = Path(source.path)
        with suppress(OSError, ValueError, InputError):
            is_newer = path.stat().st_mtime >= graph.copies.saved_at(source.hash)
            if is_newer and path.is_absolute() and was_here(graph, source):
                return without_private(read_text(path, _MOST_BYTES))
    return None
