"""What a purge erases, and what it leaves of each record."""

import json
import re
from dataclasses import dataclass, field, replace

from mygraph.core.change import EDGE, FORGOTTEN, MERGED, NODE, PROPOSAL, SEEN, VERDICT, Op
from mygraph.core.ids import name_key
from mygraph.core.records import Json, Node, filled
from mygraph.store.disk import encode

_LISTS = ("aliases", "tags")


@dataclass
class Doomed:
    """All that one purge is to erase. `kept` applies it to an operation."""

    sources: dict[str, str] = field(default_factory=dict)  # where each is, by id
    claims: set[str] = field(default_factory=set)
    standing: int = 0  # of those claims, how many are in the graph now
    remarks: list[str] = field(default_factory=list)
    edges: set[str] = field(default_factory=set)
    versions: set[str] = field(default_factory=set)  # of the sources' texts
    asserted: set[str] = field(default_factory=set)  # the keys of edges that hold their own words
    names: set[str] = field(default_factory=set)  # labels, as other records may cite them
    paths: set[str] = field(default_factory=set)
    details: dict[str, set[str]] = field(default_factory=dict)  # to take from claims that stay
    bereft: set[str] = field(default_factory=set)  # sources that stay, and lose a claim
    named: set[str] = field(default_factory=set)  # the claims that the purge is about
    phrases: set[str] = field(default_factory=set)  # what was remembered, as bare words
    quotes: set[str] = field(default_factory=set)  # the same of a note's claims. They bar nothing.
    conversations: set[str] = field(default_factory=set)  # by their keys

    def kept(self, op: Op) -> Op | None:
        """What is left of an operation."""
        key, fields = op.key, op.fields
        if op.kind == EDGE:
            if key in self.edges or self._has(key.partition("\t")[0]):
                return None
            cited = re.findall("“(.*?)”", fields.get("rationale", ""))
            is_cited = any(name_key(name) in self.names for name in cited)
            return _without(op, "rationale") if is_cited else op
        if op.kind == PROPOSAL:
            return None if self.is_in(encode(fields)) else op
        if op.kind == SEEN:
            return None if self._has(key.partition(" ")[0]) else op
        if op.kind == VERDICT:
            names = [fields.get("source_id", ""), *fields.get("id", "").split(" ")[::2]]
            is_ours = names[0] in self.sources or (
                self.claims.intersection(names) and len(names) > 2
            )
            return None if is_ours else op
        if op.kind in (NODE, FORGOTTEN, MERGED) and (
            self._has(key) or self._has(fields.get("into", ""))
        ):
            return None
        return (
            replace(op, fields=self._scrubbed(op)) if op.kind in (NODE, FORGOTTEN, MERGED) else op
        )

    def is_in(self, content: bytes) -> bool:
        """Whether a log line, an inbox row or a set-aside file names any of it."""
        text = content.decode(errors="replace")
        ids = {name.rstrip(":.") for name in re.findall(r"[a-z]+:[^\s\"\\]+", text)}
        if any(map(self._has, ids)):
            return True
        phrases = (*self.paths, *(detail for key in ids for detail in self.details.get(key, ())))
        return any(json.dumps(phrase, ensure_ascii=False) in text for phrase in phrases)

    def _has(self, node_id: str) -> bool:
        return node_id in self.sources or node_id in self.claims

    def _scrubbed(self, op: Op) -> Json:
        fields = dict(op.fields)
        if op.kind == NODE and not op.deletes and (details := self.details.get(op.key)):
            fields["body"] = "" if fields["body"] in details else fields["body"]
            for name in fields.keys() & {"aliases", "tags"}:
                fields[name] = [word for word in fields[name] if word not in details]
            node = Node.from_json(fields)
            if node.due in details:
                del fields["due"]
            if not details.isdisjoint(node.owners):
                del fields["owners"]
                fields |= filled(owners=[owner for owner in node.owners if owner not in details])
        if any(alias in self.claims for alias in fields.get("aliases", ())):
            others = (a for a in fields["aliases"] if a not in self.claims)
            fields["aliases"] = [alias for alias in others if name_key(alias) not in self.names]
        if op.kind == FORGOTTEN and not op.deletes:
            fields["nodes"] = [key for key in fields["nodes"] if not self._has(key)]
            fields["edges"] = [key for key in fields["edges"] if key not in self.edges]
        elif op.kind == MERGED and not op.deletes:
            fields["edges"] = {k: v for k, v in fields["edges"].items() if k not in self.edges}
        # A node's record has no empty list.
        return {k: v for k, v in fields.items() if v != [] or op.kind != NODE or k not in _LISTS}


def _without(op: Op, name: str) -> Op:
    return replace(op, fields={key: value for key, value in op.fields.items() if key != name})
