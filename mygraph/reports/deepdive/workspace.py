"""A workspace on disk, whose files have knowledge-worker's names and keys.

It names its files from where it is, so it can be moved.
"""

import json
import logging
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path, PurePath

from mygraph.core.commands import command_line
from mygraph.core.decoding import encodable, parse_json, read_text
from mygraph.core.errors import InputError
from mygraph.core.ids import digest, node_id
from mygraph.core.places import real_path
from mygraph.core.records import Json, now
from mygraph.core.source import SourceText
from mygraph.core.vocabulary import GENERATED
from mygraph.extract.candidates_file import candidate_json
from mygraph.reports.deepdive.dive import Dive
from mygraph.reports.deepdive.pages import render
from mygraph.reports.deepdive.profiles import PagePlan, pages_of, profile_of, signals
from mygraph.reports.export.files import write
from mygraph.sources.document import Document
from mygraph.sources.reading import NOTE_SUFFIXES
from mygraph.sources.recognise import read_one

VERSION = "deep-dive/v1"
MANIFEST, PLAN = "manifest.json", "artifact-plan.json"
_GRAPH, _REPORT = "artifact-graph.json", "validation-report.json"

log = logging.getLogger(__name__)

# Hidden, so that ingesting a folder around the workspace does not read the note twice.
_COPIES = ".source"
_TEXT = {"type": ["string", "null"]}
_ARTIFACT = {"type": "object", "required": ["path"], "properties": {"path": {"type": "string"}}}
_MANIFEST = {
    "type": "object",
    "required": ["schema_version", "source_path", "artifacts"],
    "properties": {
        "schema_version": {"const": VERSION},
        "source_path": {"type": "string"},
        "artifacts": {"type": "array", "items": _ARTIFACT},
        "candidates_path": _TEXT,
        "source_relative_path": _TEXT,
        "files": {"type": "object"},
    },
}


@dataclass(frozen=True)
class WorkspaceFiles:
    files: dict[str, str]  # by name, all but the manifest
    manifest: Json


def json_text(data: Json) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"


def contents(dive: Dive, *, with_candidates: bool) -> WorkspaceFiles:
    """Every file of a dive's workspace, as text."""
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


@dataclass(frozen=True)
class Artifact:
    path: str
    purpose: str
    state: str  # as written, edited or missing; unknown in knowledge-worker's workspace


@dataclass(frozen=True)
class WrittenWorkspace:
    folder: Path
    files: list[str]
    kept: dict[str, str]  # the user's edited files, and where the new version of each went


class Workspace:
    """The folder that a deep-dive writes, and that `inspect` and `add-to-graph` read."""

    def __init__(self, folder: Path) -> None:
        self.folder = real_path(folder)
        self.manifest: Json = _read_manifest(self.folder / MANIFEST)

    @classmethod
    def existing(cls, folder: Path) -> "Workspace":
        if not (workspace := cls(folder)).manifest:
            raise InputError(
                f"{folder}: no {MANIFEST} here. "
                f"`{command_line('deep-dive NOTE --out-dir DIR')}` writes one."
            )
        return workspace

    @property
    def artifacts(self) -> list[Artifact]:
        found = ((_name(a["path"]), str(a.get("purpose", ""))) for a in self.manifest["artifacts"])
        return [Artifact(name, purpose, self.state(name)) for name, purpose in found]

    @property
    def candidates(self) -> Path | None:
        path = self.manifest.get("candidates_path")
        return self.folder / _name(path) if path else None

    def state(self, name: str) -> str:
        if not os.path.lexists(self.folder / name):
            return "missing"
        if "files" not in self.manifest:
            return "unknown"
        with suppress(InputError):
            if _mark(read_text(self.folder / name)) == self.manifest["files"].get(name):
                return "as written"
        return "edited"

    def note(self) -> Path:
        """The note where it was, or where it went with the workspace, or else our copy of it."""
        recorded, wanted = self.manifest["source_path"], self.manifest.get("source_hash")
        live = self._places()
        if same := [path for path in live if _version(path) == wanted]:
            return same[0]
        if live:
            if wanted:
                log.warning(
                    "%s has changed since this deep-dive. It is checked as it is now.", live[-1]
                )
            return live[-1]
        if (copy := self.folder / _copy_of(recorded)).is_file() and _version(copy) == wanted:
            log.warning("%s is gone, so the deep-dive's own copy of it is used.", recorded)
            return copy
        raise InputError(
            f"{recorded}: the note of this workspace is gone. Give its place as source_path in "
            f"{self.folder / MANIFEST}."
        )

    def _places(self) -> list[Path]:
        recorded = self.manifest["source_path"]
        beside = self.folder / (self.manifest.get("source_relative_path") or _name(recorded))
        return [path for path in (beside, Path(recorded)) if os.path.isfile(path)]  # noqa: PTH113

    def require_room_for(self, note: Path) -> None:
        """Before a model is paid: the folder is free, or this note's."""
        if os.path.lexists(self.folder) and not self.folder.is_dir():
            raise InputError(f"{self.folder}: this is a file. Give --out-dir a folder.")
        if not self.manifest:
            return
        places = [place.resolve() for place in self._places()]
        has_moved = not places and _name(self.manifest["source_path"]) == note.resolve().name
        if note.resolve() not in places and not has_moved:
            raise InputError(
                f"{self.folder}: this is the workspace of {self.manifest['source_path']}. "
                "Give --out-dir another folder."
            )

    def write(self, contents: WorkspaceFiles, note: Document) -> WrittenWorkspace:
        """A file that is not as we left it stays, and the new version goes beside it."""
        files = contents.files | {_copy_of(note.path): note.source.text}
        marks: dict[str, str] = {}
        kept: dict[str, str] = {}
        try:
            (self.folder / _COPIES).mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                names = chain([name, f"{name}.new"], (f"{name}.new{n}" for n in count(2)))
                free = next(option for option in names if self._may_replace(option, text))
                write(self.folder / free, [text])
                marks[free] = _mark(text)
                kept |= {name: free} if free != name else {}
            for name in self.manifest.get("files", {}).keys() - marks.keys():
                if name == _name(name) and self.state(name) == "as written":
                    (self.folder / name).unlink()
        except OSError as error:
            raise InputError(f"{self.folder}: {error.strerror}. Name another folder.") from None
        relative = None
        with suppress(ValueError):  # on another drive
            relative = PurePath(os.path.relpath(note.path, self.folder)).as_posix()
        self.manifest |= contents.manifest | {"source_relative_path": relative, "files": marks}
        write(self.folder / MANIFEST, [json_text(self.manifest)])
        return WrittenWorkspace(self.folder, [*contents.files, MANIFEST], kept)

    def _may_replace(self, name: str, text: str) -> bool:
        if self.state(name) in ("missing", "as written"):
            return True
        with suppress(InputError):
            return read_text(self.folder / name) == text
        return False


def _copy_of(path: str) -> str:
    return f"{_COPIES}/{_name(path)}" + (".md" if not path.lower().endswith(NOTE_SUFFIXES) else "")


def _mark(text: str) -> str:
    return digest(encodable(text))


def _name(path: str) -> str:
    """knowledge-worker's paths are absolute, and may be from another system."""
    return re.split(r"[/\\]", path)[-1]


def _version(note: Path) -> str:
    return SourceText(read_one(note).text, ()).hash


def _read_manifest(path: Path) -> Json:
    from jsonschema import Draft202012Validator

    if not os.path.lexists(path):
        return {}
    manifest: Json = parse_json(read_text(path), path)
    if not Draft202012Validator(_MANIFEST).is_valid(manifest):
        raise InputError(f"{path}: not the manifest of a {VERSION} workspace. Name another folder.")
    return manifest
