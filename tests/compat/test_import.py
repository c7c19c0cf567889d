import json
from pathlib import Path

import pytest
from chats import TOPIC, lines
from clients import on_stdio
from conftest import HOSTILE, write

MEMORY = [
    {
        "type": "entity",
        "name": "Ines",
        "entityType": "Person",
        "observations": ["Zither player", "Bakes"],
    },
    {
        "type": "entity",
        "name": "ines",
        "entityType": "person",
        "observations": [HOSTILE],
        "mood": 1,
    },
    {"type": "entity", "name": "Mill", "entityType": "supplier", "observations": []},
    {"type": "relation", "from": "Ines", "to": "Mill", "relationType": "buys from"},
    {"type": "relation", "from": "Mill", "to": "Nobody", "relationType": "depends_on"},
]


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().split("\n") if line]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_memory_servers_file_goes_in_and_comes_back(mykg, encoding):
    file = write("memory.jsonl", lines(*MEMORY).rstrip().replace("\n", "\r\n").encode(encoding))
    mykg("import", file)
    graph = mykg.graph()
    assert {(e["evidence"], e["status"]) for e in graph["edges"]} == {("asserted", "unreviewed")}
    assert [(h["id"], h["status"]) for h in mykg.json("search", "zither", "-n1")["results"]] == [
        ("person:ines", "unreviewed")
    ]
    assert mykg.json("search", "zither")["results"][0]["excerpt"] == "Zither player"
    assert "Nothing new" in mykg("import", write("copy.txt", file.read_bytes())).stdout
    mykg("export", "--memory-server", "--out", "back.jsonl")
    assert read_lines("back.jsonl") == MEMORY and mykg.graph() == graph
    assert mykg.json("review", answers="keep\ndrop\n")["unreviewed"] == 1
    mykg("confirm", "source:memory-server")
    statuses = [node["status"] for node in mykg.graph()["nodes"].values()]
    assert sorted(statuses) == ["accepted"] * 3 + ["retracted"]


def test_a_name_that_comes_twice_goes_back_as_it_came(mykg):
    def kiln(word, *said):
        return {"type": "entity", "name": "Kiln", "entityType": word, "observations": [*said]}

    rows = [kiln("tool", "Fires hot"), kiln("asset", "Second hand"), kiln("project", "Rebuild it")]
    rows.append({"type": "relation", "from": "Kiln", "to": "Shed", "relationType": "stands in"})
    mykg("import", write("m.jsonl", lines(*rows)))
    mykg("export", "--memory-server", "--out", "back.jsonl")
    assert read_lines("back.jsonl") == rows
    with on_stdio("--tools", "memory") as agent:
        (found,) = agent.open_nodes(names=["Kiln"])["entities"]
    assert found["observations"] == ["Fires hot", "Second hand"]


def test_an_export_for_another_program_adds_nothing_to_the_graph_it_came_from(mykg):
    mykg("seed")
    mykg("import", write("m.jsonl", lines(*MEMORY)))
    mykg("import", write("omg/default/graph.jsonl", lines(*TOPIC)))
    for space in ("дом", "сад"):
        mykg("remember", f"We painted the {space}", "--space", space)
    mykg("export", "--memory-server", "--out", "back.jsonl")
    mykg("export", "--oh-my-graph", "--out", "back")
    before = mykg.graph()
    for name, count in (("back.jsonl", 1), ("back", 3)):
        results = mykg.json("import", name)["imported"]
        assert [(each["changes"], each["barred"]) for each in results] == [([], 0)] * count
    assert mykg.graph() == before

    rows = read_lines("back.jsonl")
    label = before["nodes"]["decision:lora"]["label"]
    next(row for row in rows if row.get("name") == label)["observations"].append("Added there")
    (result,) = mykg.json("import", write("back.jsonl", lines(*rows)))["imported"]
    (new,) = (edge for edge in mykg.graph()["edges"] if edge not in before["edges"])
    assert (new["src"], new["excerpt"], result["nodes"]) == ("decision:lora", "Added there", 0)


def test_an_import_leaves_what_is_accepted_forgotten_or_purged(mykg):
    mykg("ingest", write("a.md", "Attendees: Ines"), "--auto-accept-all")
    ours = mykg.graph()["nodes"]["person:ines"]
    secret = {**MEMORY[2], "observations": ["Sells <private>stolen</private> rye"]}
    file = write("m.jsonl", lines(MEMORY[0], secret) + "{broken\n" + lines({"type": "entity"}))
    errors = mykg("import", file, status=1).stderr
    assert "line 3 is cut off" in errors and "line 4 is not an entity" in errors
    assert mykg.graph()["nodes"]["person:ines"] == ours and "stolen" not in mykg.path.read_text()
    assert mykg.json("review", answers="skip\ndrop\n")["unreviewed"] == 1
    assert mykg.graph()["nodes"]["person:ines"] == ours and "Zither" not in mykg.path.read_text()
    mykg("forget", "Mill")
    mykg("import", file, status=1)
    assert "Mill" not in mykg.path.read_text()
    mykg("purge", "source:memory-server", "--yes")
    mykg("import", write("m.jsonl", lines(MEMORY[0], {**MEMORY[2], "name": "Dairy"})))
    assert "Zither" not in mykg.path.read_text() and "entity:dairy" in mykg.claims()
    assert mykg.json("purge", "--yes")["sources"] == []


def test_oh_my_graphs_topics_become_spaces_and_come_back(mykg):
    topics = {"Cache": TOPIC, "cache": TOPIC[:1], "-odd-": TOPIC[:2]}
    for name, records in topics.items():
        write(f"omg/{name}/graph.jsonl", lines(*records, records[0]))
    spaces = [result["space"] for result in mykg.json("import", "omg")["imported"]]
    assert len(set(spaces)) == 3 and "cache" in spaces
    assert "[unreviewed]" in mykg("context", "--unreviewed", "--space", spaces[1]).stdout
    assert not any(result["changes"] for result in mykg.json("import", "omg")["imported"])
    mykg("remember", "We chose Redis for the cache", "--space", "cache")
    Path("omg/Cache/graph.jsonl").chmod(0o600)
    mykg("export", "--oh-my-graph", "--out", "omg")
    assert Path("omg/Cache/graph.jsonl.old").stat().st_mode & 0o777 == 0o600
    assert (
        read_lines("omg/Cache/graph.jsonl") == TOPIC and Path("omg/Cache/graph.jsonl.old").exists()
    )
    _, ours = read_lines("omg/cache/graph.jsonl")
    assert (ours["seq"], ours["data"]["type"]) == (2, "decision")


@pytest.mark.parametrize("name", ["out.ttl", "out.jsonld", "out.json"])
def test_our_own_exports_come_in_whole(mykg, name):
    mykg(
        "ingest", write("2024-01-01.md", "Decision: Use slate on the [[Roof]]"), "--auto-accept-all"
    )
    mykg("pin", "topic:roof")
    write(name, mykg("dump").stdout) if name == "out.json" else mykg("export", "--out", name)
    mykg("import", name, "--graph", "other.json")
    other = json.loads(Path("other.json").read_text())
    assert {key: other[key] for key in ("nodes", "edges")} == mykg.graph()
    assert "Nothing new" in mykg("import", name, "--graph", "other.json").stdout
    Path("2024-01-01.md").unlink()
    mykg("import", name, "--space", "far")
    assert list(mykg.json("summary", "--space", "far")["evidence"]) == ["unverified"]


def test_an_altered_graph_file_offers_its_additions_and_edits_and_no_deletion(mykg):
    mykg("seed")
    data = json.loads(mykg.path.read_text())
    data["nodes"]["decision:lora"]["label"] = "Use radio"
    data["nodes"]["topic:mine"] = {"type": "topic", "label": "Mine"}
    del data["nodes"]["person:mei-sato"]
    mykg.path.write_text(json.dumps(data))
    assert "mykg import" in mykg("summary").stderr
    (aside,) = (mykg.sidecar / "set-aside").iterdir()
    (result,) = mykg.json("import", aside)["imported"]
    assert (result["nodes"], result["edges"], result["edits_left"]) == (1, 0, ["decision:lora"])
    mykg("import", aside, "--yes")
    assert mykg.graph()["nodes"]["decision:lora"]["label"] == "Use radio"
    assert "person:mei-sato" in mykg.claims()


def test_what_is_no_graph_is_named(mykg):
    remote = '{"@context": "http://127.0.0.1:9/c", "@graph": []}'
    for text in ("Hello", "[]", remote, "@prefix a: <urn:a> . a:a a:b a:c ."):
        assert "x: this format is unsupported" in mykg("import", write("x", text), status=1).stderr
    assert "goes to `mykg ingest`" in mykg("import", ".", status=1).stderr
    assert not mykg.path.parent.exists()
