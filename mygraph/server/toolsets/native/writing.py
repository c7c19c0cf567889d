"""The tools that add to the memory."""

import json
import re
from typing import Annotated, Any, NotRequired

from mcp.types import CallToolResult
from pydantic import Field, WithJsonSchema
from typing_extensions import TypedDict

from mygraph.changes.agents import notes, proposing
from mygraph.core.records import filled
from mygraph.core.vocabulary import CLAIM_TYPES, RELATION_TYPES
from mygraph.extract.candidates_file import SCHEMA
from mygraph.server.toolsets.native import rows
from mygraph.server.toolsets.native.rows import Claim, Name
from mygraph.server.toolsets.tools import Tools, reply


def _schema_of(part: str) -> WithJsonSchema:
    """Without lists of types, which some models' APIs refuse."""
    text = json.dumps(SCHEMA["properties"][part])
    return WithJsonSchema(json.loads(re.sub(r'\[("\w+"), "null"\]', r"\1", text)))


# Described by the candidates file's schema, but checked one by one: a bad item refuses only itself.
Nodes = Annotated[list[Any], Field(max_length=200), _schema_of("nodes")]
Edges = Annotated[list[Any], Field(max_length=400), _schema_of("edges")]


class LinkTo(TypedDict):
    type: Annotated[str, Field(json_schema_extra={"enum": [*RELATION_TYPES]})]
    to: Name


class Refused(TypedDict):
    id: str
    reason: str
    hint: str


class Proposed(TypedDict):
    waiting: list[str]
    refused: list[Refused]
    warned: list[Refused]
    already_known: int
    rejected_before: int
    advice: str


class Remembered(Claim):
    stored: bool
    proposed: NotRequired[list[str]]
    advice: str


class Forgotten(TypedDict):
    id: str
    forgotten: bool
    advice: str


def add_to(tools: Tools) -> None:
    @tools.adding
    def propose(
        nodes: Nodes,
        edges: Edges = [],  # noqa: B006
        source: Annotated[
            str,
            Field(description="A note, by its path, id or title. With `text`, a title for that."),
        ] = "",
        text: Annotated[
            str,
            Field(description="The user's or a document's exact words, if they are in no note."),
        ] = "",
    ) -> Annotated[CallToolResult, Proposed]:
        """Propose claims from one note, or from `text`, for the user to review. Each node and edge
        needs an `excerpt`: three or more words copied exactly from it, with any "not" or "maybe".
        What is not found there is refused, with the nearest passage as a hint: mend those and call
        again. Search first, and reuse the id of a claim that is known."""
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
        text: Annotated[str, Field(description="One statement that makes sense on its own.")],
        type: Annotated[
            str,
            Field(
                description="By default the wording decides.",
                json_schema_extra={"enum": ["", *CLAIM_TYPES]},
            ),
        ] = "",
        links: Annotated[
            list[LinkTo] | None,
            Field(
                max_length=20,
                description="SUPERSEDES corrects a claim; ANSWERS settles a question.",
            ),
        ] = None,
    ) -> Annotated[CallToolResult, Remembered]:
        """Store one statement in your own words. It can be read at once, marked as unreviewed until
        the user accepts it. To correct what they have accepted, link with SUPERSEDES: that link is
        proposed to them. Where you can quote the user or a note, prefer `propose`."""
        with tools.agent() as agent:
            done = notes.remember(agent, text, type, [(to["type"], to["to"]) for to in links or ()])
        node, is_stored = done.result
        told = "Stored. The user will see it in review." if done.change else "It was known already."
        data = rows.claim(node) | {"stored": is_stored} | filled(proposed=[*done.proposed])
        if done.proposed:
            told = f"The statement is stored. {done.notice}" if is_stored else done.notice
        return reply(data | {"advice": told})

    @tools.changing
    def forget(id: Name) -> Annotated[CallToolResult, Forgotten]:
        """Take a claim out of the memory, when the user asks or you got it wrong. An agent's
        unreviewed note or waiting proposal goes at once. For what the user has accepted, this only
        proposes it to them."""
        with tools.agent() as agent:
            done = notes.forget(agent, id)
        told = {"forgotten": not done.proposed, "advice": done.notice or "It is gone."}
        return reply({"id": done.result.id} | told)
