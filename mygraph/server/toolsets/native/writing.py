"""The tools that add to the memory."""

import json
import re
from typing import Annotated, Any

from mcp.types import CallToolResult
from pydantic import Field, WithJsonSchema
from typing_extensions import TypedDict

from mygraph.changes.agents import notes, proposing
from mygraph.core.records import filled
from mygraph.core.vocabulary import CLAIM_TYPES, RELATION_TYPES
from mygraph.extract.candidates_file import SCHEMA
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.tools import Tools, reply


def _schema_of(part: str) -> WithJsonSchema:
    """Without lists of types, which some models' APIs refuse. An edge's fields are as a node's."""
    text = json.dumps(SCHEMA["properties"][part])
    if part == "edges":
        text = re.sub(r', "description": "[^"]*"', "", text)
    text = text.replace(', "", null]', "]")
    return WithJsonSchema(json.loads(re.sub(r'\[("\w+"), "null"\]', r"\1", text)))


# Described by the candidates file's schema, but checked one by one: a bad item refuses only itself.
Nodes = Annotated[list[Any], Field(max_length=200), _schema_of("nodes")]
Edges = Annotated[list[Any], Field(max_length=400), _schema_of("edges")]


class LinkTo(TypedDict):
    type: Annotated[str, Field(json_schema_extra={"enum": [*RELATION_TYPES]})]
    to: str


def add_to(tools: Tools) -> None:
    @tools.adding
    def propose(
        nodes: Nodes,
        edges: Edges = [],  # noqa: B006
        source: str = "",
        text: str = "",
    ) -> CallToolResult:
        """Propose claims from a note (`source`: its path or id) or from `text` (exact words), for
        the user to review. An id is type:slug; reuse known ones. A label makes sense alone. Each
        node and edge needs an `excerpt` of 3+ words copied exactly, with any "not". Mend what is
        refused."""
        with tools.agent() as agent:
            done = proposing.propose(
                agent, {"nodes": nodes, "edges": edges}, source, text, tools.hub.folders
            )
        steps = ["Mend what was refused, and propose only that again."] if done.refused else []
        if done.waiting:
            steps.append("What is waiting joins the memory once the user accepts it.")
        return reply(
            {
                "waiting": done.waiting,
                "refused": [
                    {"id": r.id, "reason": r.reason, "hint": r.advice} for r in done.refused
                ],
                "warned": [{"id": w.id, "reason": w.reason, "hint": w.detail} for w in done.warned],
                "already_known": done.known,
                "rejected_before": done.rejected_before,
                "advice": " ".join(steps) or "Nothing here is new.",
            }
        )

    @tools.adding
    def remember(
        text: str,
        type: Annotated[
            str,
            Field(
                json_schema_extra={"enum": ["", *CLAIM_TYPES]},
            ),
        ] = "",
        links: Annotated[
            list[LinkTo] | None,
            Field(max_length=20),
        ] = None,
    ) -> CallToolResult:
        """Store one self-contained statement in your own words, as unreviewed. A SUPERSEDES link
        corrects a claim."""
        with tools.agent() as agent:
            done = notes.remember(agent, text, type, [(to["type"], to["to"]) for to in links or ()])
        node, is_stored = done.result
        told = "Stored. The user will see it in review." if done.change else "It was known already."
        data = rows.claim(node) | {"stored": is_stored} | filled(proposed=[*done.proposed])
        if done.proposed:
            told = f"The statement is stored. {done.notice}" if is_stored else done.notice
        return reply(data | {"advice": told})

    @tools.changing
    def forget(id: str) -> CallToolResult:
        """Remove a claim. If the user accepted it, this only proposes that."""
        with tools.agent() as agent:
            done = notes.forget(agent, id)
        told = {"forgotten": not done.proposed, "advice": done.notice or "It is gone."}
        return reply({"id": done.result.id} | told)
