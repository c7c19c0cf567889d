"""The files of a workspace. Their names and keys are knowledge-worker's."""

import json
from dataclasses import dataclass

from mygraph.core.ids import node_id
from mygraph.core.records import Json, now
from mygraph.core.vocabulary import GENERATED
from mygraph.extract.candidates_file import candidate_json
from mygraph.reports.deepdive.dive import Dive
from mygraph.reports.deepdive.pages import render
from mygraph.reports.deepdive.profiles import PagePlan, pages_of, profile_of, signals

VERSION = "deep-dive/v1"
MANIFEST, PLAN = "manifest.json", "artifact-plan.json"
_GRAPH, _REPORT = "artifact-graph.json", "validation-report.json"


@dataclass(frozen=True)
class WorkspaceFiles:
    files: dict[str, str]  # by name, all but the manifest
    manifest: Json


def json_text(data: Json) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"


def contents(dive: Dive, *, with_candidates: bool) -> WorkspaceFiles:
    scores, time = signals(dive), now()
    pages = pages_of(profile_of(scores))
    artifacts = [{"path": page.file, "purpose": page.purpose} for page in pages]
    candidates, report = f"{dive.document.name}.candidates.json", _report(dive, time)
    data = {PLAN: _plan(dive, scores, artifacts, time), _GRAPH: _graph(dive, pages, time)}
    if with_candidates:
        data |= {candidates: _candidates(dive), _REPORT: report}
    manifest = {
        "schema_version": VERSION,
        "created_at": time,
        "source_path": dive.document.path,
        "source_hash": dive.document.source.hash,
        "workspace_path": ".",
        "artifacts": artifacts,
        "artifact_plan_path": PLAN,
        "artifact_graph_path": _GRAPH,
        "candidates_path": candidates if with_candidates else None,
        "validation_report_path": _REPORT if with_candidates else None,
        "validation": {"schema_version": VERSION} | report if with_candidates else None,
        "graph_mutated": False,
        "next_command": f"mykg deep-dive {'add-to-graph' if with_candidates else 'inspect'} .",
    }
    files = {page.file: f"{GENERATED}\n{render(dive, page)}" for page in pages}
    files |= {name: json_text({"schema_version": VERSION} | value) for name, value in data.items()}
    return WorkspaceFiles(files, manifest)


def findings_json(dive: Dive) -> Json:
    shown = ("kind", "excerpt", "line", "remark", "about", "warnings")
    return {
        "claims": [candidate_json(claim, claim.edges[0]) for claim in dive.claims],
        "points": [
            {name: vars(point)[name] for name in shown} | {"known": point.held and point.held.id}
            for point in dive.points
        ],
        "refused": dive.refused,
        "usage": dive.usage,
    }


def _plan(dive: Dive, scores: dict[str, int], artifacts: list[dict[str, str]], time: str) -> Json:
    source = {
        "source_path": dive.document.path,
        "source_label": dive.source.label,
        "line_count": len(dive.document.source.text.splitlines()),
        "profile": profile_of(scores),
        "signals": scores,
    }
    criteria = [
        "Each quote was found in the note, and is cited by line.",
        "The graph changes only through add-to-graph and its review.",
    ]
    plan = {"source": source, "artifacts": artifacts, "acceptance_criteria": criteria}
    return {"created_at": time, **plan}


def _graph(dive: Dive, pages: list[PagePlan], time: str) -> Json:
    title = f"Deep-dive: {dive.source.label}"
    metadata = {"title": title, "source": dive.document.path, "created_at": time}
    return {
        "metadata": metadata | {"canonical_graph_ingested": False},
        "nodes": [
            {"id": node_id("artifact", page.file), "type": "artifact", "label": page.file}
            | {"description": page.purpose}
            for page in pages
        ],
        "candidate_node_ids": [c.id for c in dive.candidates if c.node],
        "candidate_edge_count": sum(len(c.edges) for c in dive.candidates),
    }


def _candidates(dive: Dive) -> Json:
    items = [candidate_json(c, edge) for c in dive.candidates for edge in c.edges]
    return {
        "source": {"id": dive.source.id, "label": dive.source.label, "body": dive.source.body},
        "nodes": [item for item in items if "id" in item],
        "edges": [item for item in items if "id" not in item],
    }


def _report(dive: Dive, time: str) -> Json:
    nodes = [candidate for candidate in dive.candidates if candidate.node]
    refusals = [({"id": r.id, "reason": r.reason, "hint": r.hint}, r.edge) for r in dive.refused]
    return {
        "validated_at": time,
        "accepted_nodes": len(nodes),
        "accepted_edges": sum(len(candidate.edges) for candidate in dive.candidates),
        "demoted_nodes": [{"id": c.id, "reason": c.doubts[0].reason} for c in nodes if c.doubts],
        "rejected_nodes": [refusal for refusal, edge in refusals if not edge],
        "rejected_edges": [refusal for refusal, edge in refusals if edge],
    }
