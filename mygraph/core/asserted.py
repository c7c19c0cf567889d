"""Edges whose only evidence is the word of an agent or of another program's file."""

from dataclasses import dataclass

from mygraph.core.records import Edge, Json, Node, now
from mygraph.core.vocabulary import ASSERTED, MEDIUM, MENTIONED_IN, SOURCE, UNREVIEWED

# The field of an edge that holds what the other program wrote, to give it back as it was.
PEER = "peer"
# On an agent's edge, the program whose tools it used. An import's source says that itself.
PEER_FORMAT = "peer_format"


@dataclass(frozen=True)
class Asserter:
    """Whose word new edges rest on: a file's, or an agent's through some program's tools."""

    source: Node
    format: str = ""

    def link(self, src: str, kind: str, dst: str, words: str, peer: Json, time: str = "") -> Edge:
        extra: Json = {PEER: peer} if self.format else {}
        if self.format and self.source.id != f"{SOURCE}:{self.format}":
            extra[PEER_FORMAT] = self.format
        time = time or now()
        return Edge(
            src=src,
            dst=dst,
            type=kind,
            source_id=self.source.id,
            excerpt=words,
            confidence=MEDIUM,
            status=UNREVIEWED,
            evidence=ASSERTED,
            created_at=time,
            last_seen=time,
            extra=extra,
        )

    def mention(self, node_id: str, words: str, peer: Json, time: str = "") -> Edge:
        return self.link(node_id, MENTIONED_IN, self.source.id, words, peer, time)


def peer_of(edge: Edge, form: str) -> Json | None:
    """None unless the edge was written in that program's terms."""
    is_its = edge.extra.get(PEER_FORMAT) == form or edge.source_id == f"{SOURCE}:{form}"
    peer = edge.extra.get(PEER) if is_its else None
    return peer if isinstance(peer, dict) else None
