"""Edits that are made on the canvas: the owner's are curation, and an agent's are amendments."""

from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Literal

from mygraph.changes.agents.agent import Agent, Written
from mygraph.changes.agents.draft import Draft
from mygraph.changes.agents.notes import add_note, claim_for
from mygraph.changes.curation import claims, forgetting, remarks
from mygraph.changes.curation.curator import Curator
from mygraph.changes.curation.plans import Curated, Plan, claim_named, link_named, quoted
from mygraph.core.change import NODE, Amendment
from mygraph.core.errors import ConflictError, UsageError
from mygraph.core.ids import node_id
from mygraph.core.printing import one_line
from mygraph.core.records import Node
from mygraph.core.vocabulary import RETIRED
from mygraph.store.graph import Graph
from mygraph.store.store import Store

ADD, EDIT, DELETE, LINK = "add", "edit", "delete", "link"
Drawn = Written[tuple[str, str]]  # what was done, in words, and the id of the node that it is about


@dataclass(frozen=True)
class CanvasEdit:
    """One edit, as the page sends it."""

    action: Literal["add", "edit", "delete", "link", "unlink"]
    version: int  # of the picture on which it was begun
    id: str = ""  # of the claim, or of the one that a link leaves
    to: str = ""
    type: str | None = None  # of the claim, or of the link
    label: str | None = None
    body: str | None = None

    @property
    def text(self) -> str:
        return f"{self.label or ''}\n\n{self.body or ''}".strip()

    @property
    def link(self) -> list[str]:
        """As SRC TYPE DST."""
        return [self.id, (self.type or "?").upper(), self.to]

    def wording(self, graph: Graph) -> dict[str, str]:
        given = {"type": self.type, "label": self.label, "body": self.body}
        return {
            k: claims.checked_field(graph, k, text) for k, text in given.items() if text is not None
        }

    def new_node(self, graph: Graph) -> Node:
        given = replace(self, type=self.type or "finding", label=self.label or "").wording(graph)
        kind, label = given["type"], given["label"]
        if not any(map(str.isalnum, self.text)):
            raise UsageError("That has no letter or digit in it. Say it in words.")
        namesakes = [node for node in graph.named(label) if node.type == kind]
        if held := next((node for node in namesakes if node.status not in RETIRED), None):
            raise UsageError(f"The {kind} “{one_line(held.label, 80)}” is there already.")
        # A claim keeps its id when it is reworded, so the usual id may be another claim's.
        usual = node_id(kind, label)
        keys = chain([usual], (f"{usual}-{number}" for number in count(2)))
        free = (key for key in keys if not graph.node(graph.survivor(key)))
        key = namesakes[0].id if namesakes else graph.survivor(next(free))
        return Node(key, kind, label, given.get("body", ""))

    def check_fresh(self, graph: Graph) -> None:
        """Only a change to what it is about is a conflict: agents may be writing all the time."""
        for key in filter(None, (self.id, self.to)):
            changed = graph.version_of(NODE, key)
            if self.action == DELETE:
                changed = max(changed, graph.version_around(key))
            if changed > self.version:
                node = graph.node(key)
                what = f"“{one_line(node.label, 80)}” has changed" if node else f"{key} has gone"
                raise ConflictError(f"{what} since this was drawn. Reload, and look again.")


def draw_as_owner(store: Store, edit: CanvasEdit) -> Curated:
    """An edit on the served page. Raises ConflictError if it was made on an outdated picture."""
    remark = None
    if edit.action == ADD:
        store.read(edit.new_node)  # Its refusals are worded for a form, and a remark's are not.
        remark = remarks.remark(edit.text)

    def plan(graph: Graph) -> Plan:
        edit.check_fresh(graph)
        if remark:
            return remarks.remember(graph, remark, worded=edit.new_node(graph))
        if edit.action == EDIT:
            return claims.edit(graph, edit.id, edit.wording(graph))
        if edit.action == DELETE:
            return forgetting.forget(graph, [edit.id])
        if edit.action == LINK:
            return claims.link(graph, edit.id, edit.type or "", edit.to, "")
        return claims.retract(graph, edit.link, "")

    return Curator(store).commit(plan, remark)


def draw_as_agent(agent: Agent, edit: CanvasEdit) -> Drawn:
    """An edit in a chat. It arrives as a tool call, which a model could make too."""

    def plan(draft: Draft) -> tuple[str, str]:
        graph = draft.graph
        edit.check_fresh(graph)
        if edit.action == ADD:
            node = edit.new_node(graph)
            words = node.body or node.label
            node = claim_for(draft, node, words)
            add_note(draft, node, words)
            return f"Added the {node.type} {quoted([node])}.", node.id
        node = claim_named(graph, edit.id)
        if edit.action == EDIT:
            wording = {k: v for k, v in edit.wording(graph).items() if getattr(node, k) != v}
            draft.add(Amendment(edits={node.id: wording} if wording else {}))
            told = "".join(f" Its {field} is now “{text}”." for field, text in wording.items())
            return f"Edited {quoted([node])}.{told}", node.id
        if edit.action == DELETE:
            draft.add(Amendment(removed_nodes=(node.id,)))
            return f"Deleted {quoted([node])}.", node.id
        kind, other = edit.link[1], claim_named(graph, edit.to)
        if edit.action == LINK:
            claims.two_claims(graph, node.id, other.id)
            words = "Linked on the canvas."
            edge = draft.asserter().link(node.id, claims.link_type(kind), other.id, words, {})
            draft.add(Amendment(edges=() if graph.edge(edge.key) else (edge,)))
        else:
            edges = link_named(graph, [node.id, kind, other.id]) or {}
            draft.add(Amendment(removed_edges=tuple(edges)))
        done = "Linked" if edit.action == LINK else "Unlinked"
        return f"{done} {quoted([node])} {kind} {quoted([other])}.", node.id

    return agent.write(f"{edit.action} on the canvas", plan)
