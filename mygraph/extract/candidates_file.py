"""The candidates file: its JSON Schema, and the way to and from a Proposal.

It may be a reply that was copied from a chat, with its code fence and its prose.
"""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from mygraph.core.candidates import Candidate, Proposal, ProposedEdge, ProposedNode, Quote, Refusal
from mygraph.core.commands import command_line
from mygraph.core.decoding import parse_json, read_text
from mygraph.core.errors import InputError
from mygraph.core.printing import one_line
from mygraph.core.records import Edge, Json, Node, edge_name, filled
from mygraph.core.redaction import fit_to_keep
from mygraph.core.vocabulary import CLAIM_TYPES, CONFIDENCES, EDGE_TYPES, RECORD_STATES, TASK_STATES
from mygraph.store.exports import keep_out_of_git

MAX_CANDIDATES_BYTES = 100 * 2**20
_LISTS = ("nodes", "proposals")

STDIN = "standard input"
PROMPT_OPENING = "Find what the owner of a note will want to remember"
_OPENING = re.compile(r'\{\s*["“]')
_MAX_FAULTS = 200


def _text(description: str, *, optional: bool = False) -> Json:
    return {"type": ["string", "null"] if optional else "string", "description": description}


_WORDS = {"type": "array", "items": {"type": "string"}}
_EVIDENCE = {
    "confidence": {
        "enum": list(CONFIDENCES),
        "description": "high: the note says it outright; medium: a paraphrase; low: inferred.",
    },
    "excerpt": _text(
        "The note's own words: three or more, unless they name the node. A node may leave this "
        "to its MENTIONED_IN edge, or that edge to its node. Without one, it is refused.",
        optional=True,
    ),
    "line": {
        "type": ["integer", "null"],
        "description": "The excerpt's line, where its words stand in several places.",
    },
}
_NODE = {
    "type": "object",
    "required": ["id", "type", "label", "confidence"],
    "properties": {
        "id": _text("type:slug in lower case, as in decision:use-slate. Reuse a known node's id."),
        "type": {"enum": list(CLAIM_TYPES)},
        "label": {**_text("The claim, worded to make sense without the note."), "pattern": r"\S"},
        "body": _text("More detail.", optional=True),
        "aliases": _WORDS,
        "tags": _WORDS,
        "owners": {**_WORDS, "type": ["array", "null"], "description": "Who is to do a task."},
        "due": _text("A task's last day, as YYYY-MM-DD.", optional=True),
        "state": {
            "enum": [*TASK_STATES, *RECORD_STATES, "", None],
            "description": "A goal that is open or done is a task. The rest are decision records'.",
        },
        "reason": _text("The note's own words that say why.", optional=True),
        **_EVIDENCE,
    },
}
_END = _text("The id of a node in this file or in the graph, or of the source.")
_EDGE = {
    "type": "object",
    "required": ["src", "dst", "type", "confidence"],
    "properties": {"src": _END, "dst": _END, "type": {"enum": list(EDGE_TYPES)}, **_EVIDENCE},
}
_SOURCE = {
    "type": "object",
    "required": ["id"],
    "properties": {
        "id": {**_text("What this file's edges call the note, as in source:roof."), "minLength": 1},
        "label": _text("How to cite the note. Its file name by default.", optional=True),
        "body": _text("What the note is.", optional=True),
    },
}


def _file_schema(node: Json, edge: Json) -> Json:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "mykg candidates",
        "description": "Claims proposed from one note, each with the words that support it.",
        "type": "object",
        "required": ["source", "nodes", "edges"],
        "properties": {
            "source": _SOURCE,
            "nodes": {"type": "array", "items": node},
            "edges": {"type": "array", "items": edge},
        },
    }


SCHEMA = _file_schema(_NODE, _EDGE)


def read_json(path: Path) -> Any:
    """The JSON of a candidates or proposals file, though prose may surround it."""
    return json_in(read_text(path, MAX_CANDIDATES_BYTES), path, _LISTS)


def read_candidates(file: "Path | Pasted") -> Proposal:
    """What a candidates file proposes. Raises InputError if it is not one."""
    path = file if isinstance(file, Path) else STDIN
    data = read_json(file) if isinstance(file, Path) else file.as_candidates()
    if isinstance(data, dict) and "proposals" in data and "nodes" not in data:
        raise InputError(
            f"{path}: this file holds links that `discover` suggested. "
            f"Run `{command_line('review', str(path))}`."
        )
    return parse_candidates(data, path)


def parse_candidates(data: Any, origin: object) -> Proposal:
    """A fault in the file's frame is an error. A fault in one candidate refuses only that one."""
    from jsonschema import Draft202012Validator

    for fault in Draft202012Validator(_file_schema({}, {})).iter_errors(data):
        raise InputError(
            f"{origin}: not a candidates file: at {fault.json_path}, "
            f"{one_line(fault.message, 120)}. `mykg schema` prints the format."
        )
    source = data["source"]
    nodes, bad_nodes = well_formed(data, "nodes", _NODE, skip=source["id"])
    edges, bad_edges = well_formed(data, "edges", _EDGE, skip=source["id"])
    return Proposal(
        tuple(map(_node, nodes)),
        tuple(map(_edge, edges)),
        source["id"],
        _clean(source.get("label")),
        _clean(source.get("body")),
        (*bad_nodes, *bad_edges),
    )


def well_formed(
    data: Json, part: str, schema: Json, skip: str = ""
) -> tuple[list[Json], list[Refusal]]:
    """The items of `data[part]` that fit `schema`, and refusals for the rest. `skip` is an id."""
    from jsonschema import Draft202012Validator

    validator, items, malformed = Draft202012Validator(schema), [], []
    for number, item in enumerate(data[part]):
        if skip and isinstance(item, dict) and item.get("id") == skip:
            continue
        if fault := next(validator.iter_errors(item), None):
            field = str(fault.path[0]) if fault.path else ""
            reason = f"bad_{field}" if field in ("type", "confidence") else "bad_field"
            hint = _clean(one_line(f"{field} {fault.message}", 400))
            malformed.append(_refusal(item, f"{part}[{number}]", reason, hint))
        else:
            items.append(item)
    return items, malformed


def _refusal(item: object, place: str, reason: str, hint: str) -> Refusal:
    fields = item if isinstance(item, dict) else {}
    if "src" in fields or "dst" in fields:
        src, kind, dst = (_clean(str(fields.get(part, "?"))) for part in ("src", "type", "dst"))
        return Refusal(edge_name(src, kind, dst), reason, hint, edge=(src, kind, dst))
    return Refusal(_clean(str(fields.get("id") or place)), reason, hint)


def _clean(text: str | None) -> str:
    return fit_to_keep(text or "").replace("\0", "").strip()


def _quote(item: Json) -> Quote:
    return Quote(_clean(item.get("excerpt")), line=item.get("line"))


def _node(item: Json) -> ProposedNode:
    aliases, tags, owners = (
        tuple(filter(None, map(_clean, item.get(k) or ()))) for k in ("aliases", "tags", "owners")
    )
    node = Node(
        _clean(item["id"]),
        item["type"],
        one_line(_clean(item["label"])),
        _clean(item.get("body")),
        item["confidence"],
        aliases=aliases,
        tags=tags,
        owners=tuple(dict.fromkeys(map(one_line, owners))),
        due=_clean(item.get("due")),
        state=item.get("state") or "",
    )
    reason = _clean(item.get("reason"))
    return ProposedNode(node, _quote(item), Quote(reason) if reason else None)


def _edge(item: Json) -> ProposedEdge:
    ends = _clean(item["src"]), _clean(item["dst"])
    return ProposedEdge(*ends, item["type"], item["confidence"], _quote(item))


def candidate_json(candidate: Candidate, edge: Edge) -> Json:
    """A verified candidate with one of its quotes, as a candidates file would hold it."""
    quote = Quote(edge.excerpt, line=edge.proof.line if edge.proof else None)
    if candidate.node:
        reason = next((Quote(each.excerpt) for each in candidate.reasons), None)
        return _node_json(ProposedNode(candidate.node, quote, reason))
    return _edge_json(ProposedEdge(edge.src, edge.dst, edge.type, edge.confidence, quote))


def _node_json(proposed: ProposedNode) -> Json:
    node = proposed.node
    fields = {name: getattr(node, name) for name in ("id", "type", "label", "body", "confidence")}
    extras = filled(
        aliases=[*node.aliases],
        tags=[*node.tags],
        owners=[*node.owners],
        due=node.due,
        state=node.state,
        reason=proposed.reason and proposed.reason.text,
    )
    return fields | _quote_json(proposed.quote) | extras


def _edge_json(edge: ProposedEdge) -> Json:
    fields = {name: getattr(edge, name) for name in ("src", "type", "dst", "confidence")}
    return fields | _quote_json(edge.quote)


def _quote_json(quote: Quote) -> Json:
    return {"excerpt": quote.text, "line": quote.line}


def candidates_json(source: Node, proposal: Proposal) -> Json:
    """The candidates file of a proposal."""
    return {
        "source": {
            "id": proposal.source_name or source.id,
            "label": source.label,
            "body": source.body,
        },
        **lists_json(proposal),
    }


def lists_json(proposal: Proposal) -> Json:
    """Its nodes and edges, as a candidates file has them."""
    return {
        "nodes": list(map(_node_json, proposal.nodes)),
        "edges": list(map(_edge_json, proposal.edges)),
    }


def write_candidates(path: Path, source: Node, proposal: Proposal) -> None:
    """Write a proposal as a candidates file, which git is told to ignore."""
    data = candidates_json(source, proposal)
    keep_out_of_git(path)
    try:
        path.write_bytes(json.dumps(data, ensure_ascii=False, indent=2).encode() + b"\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Leave out --keep-candidates.") from None


class Pasted(NamedTuple):
    """A candidates file as a chat gave it."""

    text: str
    origin: str = STDIN

    def as_candidates(self) -> Any:
        """A chat may leave out the frame, which says nothing that the command does not."""
        if PROMPT_OPENING in self.text:
            raise InputError(
                f"{self.origin}: this is the prompt itself. Give the chat's reply instead."
            )
        try:
            data = json_in(self.text, self.origin, ["nodes"])
        except InputError as error:
            cause = str(error).partition(". Mend it")[0].rstrip(".")
            if "{" not in self.text:
                cause = f"{self.origin}: it holds no JSON"
            elif self.text.count("{") > self.text.count("}"):
                cause = f"{self.origin}: the reply is cut off"
            raise InputError(f"{cause}. Ask the chat for one whole, valid JSON object.") from None
        data = {"nodes": data} if isinstance(data, list) else data
        frame = {"source": {"id": "source:note"}, "edges": []}
        return frame | data if isinstance(data, dict) else data


def json_in(text: str, origin: object, keys: Collection[str]) -> Any:
    """The text as JSON, or else the one object in it that has any of `keys`."""
    with suppress(InputError):
        return parse_json(text, origin)
    whole: dict[str, Any] = {}
    broken, at, faults = None, 0, 0
    while opening := _OPENING.search(text, at):
        start = opening.start()
        try:
            data, at = json.JSONDecoder().raw_decode(text, start)
        except json.JSONDecodeError as error:
            at = max(error.pos, start + 1)
            # An object that is cut off must not give way to an earlier draft.
            if (not whole and broken is None) or any(f'"{k}"' in text[start:at] for k in keys):
                broken = start
            # Each error counts the lines before it, so going on would take quadratic time.
            if (faults := faults + 1) > _MAX_FAULTS:
                broken = start if broken is None else broken
                break
        except (RecursionError, ValueError):
            break
        else:
            if any(key in data for key in keys):
                whole[json.dumps(data)], broken = parse_json(text[start:at], origin), None
    if broken is not None:
        # With the prose blanked, the error has the right line.
        return parse_json(re.sub(r"[^\n]", " ", text[:broken]) + text[broken:], origin)
    filled = [data for data in whole.values() if any(data.get(key) for key in keys)]
    if len(filled) > 1:
        raise InputError(f"{origin}: it holds {len(filled)} JSON replies. Give one at a time.")
    return (filled or [*whole.values()])[0] if whole else parse_json(text, origin)
