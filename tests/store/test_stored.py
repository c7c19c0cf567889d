"""What each released version wrote opens whole. The folders in stored/ are never written again.

format-1 has a store, and the plain sync folder that it filled. sync-2 has that folder encrypted.
"""

import json
import shutil
from pathlib import Path

import pytest
from clients import on_stdio
from conftest import ROOT, content

STORED = ROOT / "tests/stored"


@pytest.fixture
def stored(mykg):
    shutil.copytree(STORED / "format-1" / "store", mykg.path.parent)
    graph = content(mykg.path.read_bytes())
    mykg.path.unlink()  # So that all of it must come from the journal.
    return graph


def holds(graph, stored):
    """Fields may be added, and nothing else may differ."""
    pairs = [(graph["nodes"][key], node) for key, node in stored["nodes"].items()]
    pairs += zip(graph["edges"], stored["edges"], strict=True)
    return len(graph["nodes"]) == len(stored["nodes"]) and all(a | b == a for a, b in pairs)


def test_the_graph_its_sources_and_its_spaces(mykg, stored):
    assert holds(mykg.json("dump"), stored)
    assert {finding["state"] for finding in mykg.json("doctor")["findings"]} <= {"ok", "note"}
    checked = mykg.json("check")
    assert not checked["problems"] and checked["evidence"]["verified"] > 20
    assert "meetings/2026-02-17.md:15" in mykg("context", "flour").stdout
    assert "wholesaler" in mykg("search", "trial bakes", "--kind", "passage").stdout
    assert "We deploy on Fridays" in mykg("context", "--space", "shop").stdout
    assert mykg.json("state")["entries"][0]["entry"] == "Tired"


def test_what_waits_and_the_history(mykg, stored):
    summary = mykg.json("summary")
    assert (summary["inbox"], summary["unreviewed"]) == (1, 2)
    mykg("restore", "question:opening-hours-should-we-open-before-seven-for-the-ferry-630b96")
    mykg("split", "topic:oven")
    assert "purged" in mykg("remember", "The safe is behind the flour bins", status=2).stderr
    for _ in range(2):
        mykg("undo")
    assert mykg.json("review", "--auto-accept-all")["accepted"] == 3
    assert "decision:paint-the-door-green" in mykg.claims()


def test_what_agents_wrote(mykg, stored):
    with on_stdio("--tools", "memory") as session:
        (entity,) = session.open_nodes(names=["Mixer"])["entities"]
    assert entity == {"name": "Mixer", "entityType": "tool", "observations": ["Holds 40 litres"]}


@pytest.mark.parametrize(
    ("name", "flags"), [("format-1", ()), ("sync-2", ("--key-file", STORED / "sync-2/test-key"))]
)
def test_the_sync_folder_fills_a_new_device(mykg, name, flags):
    folder = shutil.copytree(STORED / name / "sync", Path("sync"))
    done = mykg.json("sync", folder, *flags)
    assert not done["refused"] and done["converted"] == (name == "format-1")
    assert done["sent"] == {"changes": 0, "sources": 0} and not [*folder.rglob("*.gz")]
    assert "We deploy on Fridays" in mykg("context", "--space", "shop").stdout
    assert holds(mykg.graph(), json.loads((STORED / "format-1/store/graph.json").read_bytes()))


def test_the_graph_file_alone(mykg):
    bare = shutil.copy(STORED / "format-1/store/graph.json", "bare.json")
    assert mykg.json("dump", "--graph", bare)["nodes"] == content(Path(bare).read_bytes())["nodes"]
