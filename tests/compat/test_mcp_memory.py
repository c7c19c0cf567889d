"""`mykg mcp --tools memory`, beside the official server that it stands in for."""

import json
import os
import queue
import random
from pathlib import Path

import jsonschema
import pytest
from clients import connected, on_stdio
from conftest import HOSTILE, ROOT, write
from mcp import StdioServerParameters

OFFICIAL = ROOT / ".venv/peer/node_modules/@modelcontextprotocol/server-memory/dist/index.js"
READS = ("read_graph", "search_nodes", "open_nodes")
NAMES = [
    "Al",
    "al",
    "AL",
    "Bo Li",
    "bo-li",
    " Bo Li",
    "C++",
    "C#",
    "成都",
    "Zoë",
    "source:x",
    HOSTILE,
]
TYPES = ["person", "Person", "tool", "decision", "source", ""]
FACTS = [
    "likes tea",
    "Likes Tea",
    "100% sure_",
    'says "no"',
    "two\nlines",
    "住在成都",
    "É",
    HOSTILE,
]
VERBS = ["knows", "Knows", "works at", "part_of", "supersedes", "mentioned_in"]
QUERIES = [
    *NAMES,
    "",
    "l",
    "li",
    "TEA",
    "0% s",
    "e_",
    '"no',
    "o\nl",
    "成都",
    "é",
    "perSON",
    "tea\nL",
]


def entity(name, word="person", *observations):
    return {"name": name, "entityType": word, "observations": [*observations]}


def relation(src, word, dst):
    return {"from": src, "to": dst, "relationType": word}


def generated_calls(seed, count):
    rng = random.Random(seed)

    def some(items, most=3):
        return rng.sample(items, rng.randint(0, most))

    def relations(most):
        triples = (tuple(map(rng.choice, (NAMES[:6], VERBS, NAMES))) for _ in range(most))
        return [relation(*triple) for triple in dict.fromkeys(triples)]

    def said(key):
        return [
            {"entityName": rng.choice(NAMES), key: some(FACTS)} for _ in range(rng.randint(1, 2))
        ]

    makers = {
        "create_entities": lambda: {
            "entities": [entity(name, rng.choice(TYPES), *some(FACTS)) for name in some(NAMES)]
        },
        "create_relations": lambda: {"relations": relations(3)},
        "add_observations": lambda: {"observations": said("contents")},
        "delete_entities": lambda: {"entityNames": some(NAMES, 2)},
        "delete_observations": lambda: {"deletions": said("observations")},
        "delete_relations": lambda: {"relations": relations(40)},
        "search_nodes": lambda: {"query": rng.choice(QUERIES)},
        "open_nodes": lambda: {"names": some(NAMES)},
        "read_graph": dict,
    }
    for tool in rng.choices([*makers], [3, 3, 3, 2, 2, 1, 3, 2, 3], k=count):
        yield tool, makers[tool]()
    yield "read_graph", {}


def test_it_gives_the_same_results_as_the_official_server(mykg):
    if not OFFICIAL.exists():
        pytest.skip("`make test` installs the official server")
    env = {**os.environ, "MEMORY_FILE_PATH": str(Path("official.jsonl").resolve())}
    node = StdioServerParameters(command="node", args=[str(OFFICIAL)], env=env)
    with connected(node, mode="legacy") as theirs, on_stdio("--tools", "memory") as ours:
        schemas = [
            {
                t.name: (set(t.input_schema["properties"]), t.input_schema.get("required"))
                for t in tools
            }
            for tools in (theirs.ask("list_tools").tools, ours.ask("list_tools").tools)
        ]
        assert schemas[0] == schemas[1]
        seed, count = map(int, os.environ.get("PYTEST_CALLS", "7,500").split(","))
        for tool, arguments in generated_calls(seed, count):
            wanted, got = (
                (r.is_error, r.structured_content, [block.text for block in r.content])
                for r in (theirs.call(tool, **arguments), ours.call(tool, **arguments))
            )
            if tool in READS and any(wanted[1].values()):
                assert got[2].pop().startswith("[unreviewed] All of this is agents' word")
            assert got == wanted, (tool, arguments)
        last = ours.read_graph()
    assert last["entities"] and last["relations"]
    assert mykg.json("check")["problems"] == []

    (mykg.sidecar / "index.sqlite").unlink()
    with on_stdio("--tools", "memory") as again:
        assert again.read_graph() == last
    mykg("export", "--memory-server", "--out", "back.jsonl")
    lines = map(json.loads, Path("back.jsonl").read_text("utf-8").split("\n")[:-1])
    assert [{k: v for k, v in line.items() if k != "type"} for line in lines] == [
        *last["entities"],
        *last["relations"],
    ]


def test_where_it_differs_on_purpose(mykg):
    with on_stdio("--tools", "memory") as ours:
        twice = [entity("Al", "person", "a b", "a  b", " "), entity("Al", "dog", "c")]
        assert ours.create_entities(entities=twice)["entities"] == [
            entity("Al", "person", "a b", "c")
        ]
        assert "name is empty" in ours.fault(
            "create_entities", entities=[entity("Bo"), entity(" ")]
        )
        assert "observations" in ours.fault(
            "create_entities", entities=[{"name": "x", "entityType": ""}]
        )
        secret = entity("Cy", "person", "pin <PRIVATE>4711</private>set", "<private>4711")
        ours.create_entities(entities=[secret])
        assert ours.read_graph()["entities"][1:] == [entity("Cy", "person", "pin  set")]
    assert not any(b"4711" in f.read_bytes() for f in mykg.sidecar.rglob("*") if f.is_file())


def test_its_writes_are_unreviewed_notes_and_its_deletes_can_be_undone(mykg):
    with on_stdio("--tools", "memory", name="owner") as ours:
        ours.create_relations(relations=[relation("Al", "depends_on", "Bo")])
        ours.create_entities(entities=[entity("Al", "person", "likes tea"), entity("Bo")])
        before = ours.read_graph()
        ours.delete_entities(entityNames=["Al"])
        deletion = mykg.json("log")["changes"][0]
        assert deletion["actor"] == "unnamed" and deletion["reason"] == "delete_entities Al"
        assert "nothing to undo" in mykg("undo", status=1).stderr
        mykg("undo", deletion["id"])
        assert ours.read_graph() == before
    graph = mykg.graph()
    assert mykg.claims() == {"person:al", "person:bo"}
    assert {(e["evidence"], e["status"]) for e in graph["edges"]} == {("asserted", "unreviewed")}
    assert ("person:al", "DEPENDS_ON", "person:bo") in {
        (e["src"], e["type"], e["dst"]) for e in graph["edges"]
    }
    assert "likes tea" not in mykg("context", "Al").stdout


def test_what_the_owner_has_accepted_is_only_proposed_for_change(mykg):
    mykg("ingest", write("team.md", "Attendees: Ines Duarte, Kofi Mensah\n"), "--auto-accept-all")
    with on_stdio("--tools", "memory") as ours:
        ours.create_entities(entities=[entity("Ines Duarte", "baker", "likes tea", "is tall")])
        ours.delete_observations(
            deletions=[{"entityName": "Ines Duarte", "observations": ["is tall"]}]
        )
        assert mykg.json("review", answers="keep\n")["unreviewed"] == 0
        accepted = mykg.graph()
        assert mykg.claims() >= {"person:ines-duarte"} and "entity:ines-duarte" not in mykg.claims()

        for _ in range(2):
            reply = ours.delete_entities(entityNames=["Kofi Mensah"])
            assert not reply["success"] and "Retract the person “Kofi Mensah”" in reply["message"]
        tea = {"entityName": "Ines Duarte", "observations": ["likes tea"]}
        assert ours.delete_observations(deletions=[tea])["proposed"]
        assert mykg.json("dump")["edges"] == accepted["edges"]

        shown = mykg("review", answers="keep\ndrop\n").stdout
        assert "2/2 Proposed" in shown and "Remove “likes tea”" in shown and "From tester" in shown
        (ines,) = ours.open_nodes(names=["Ines Duarte", "Kofi Mensah"])["entities"]
        assert ines["entityType"] == "baker" and ines["observations"][0] == "likes tea"
        assert ours.create_entities(entities=[entity("Kofi Mensah", "person", "is back")])[
            "entities"
        ]
        assert ours.open_nodes(names=["Kofi Mensah"])["entities"][0]["observations"] == ["is back"]
    assert mykg.graph()["nodes"]["person:kofi-mensah"]["status"] == "retracted"


def test_an_agents_words_are_marked_beside_the_owners_and_can_be_handed_back(mykg):
    mykg("ingest", write("a.md", "Decision: Use Postgres for billing\n"), "--auto-accept-all")
    name, said = "Use Postgres for billing", "We moved to Mongo"
    env = {**os.environ, "MEMORY_FILE_PATH": str(Path("official.jsonl").resolve())}
    node = StdioServerParameters(command="node", args=[str(OFFICIAL)], env=env)
    with connected(node, mode="legacy") as theirs:
        (schema,) = (t.output_schema for t in theirs.ask("list_tools").tools if t.name == READS[0])
    with on_stdio("--tools", "memory") as ours:
        (before,) = ours.read_graph()["entities"]
        assert "unreviewed" not in str(ours.call("read_graph").content)
        ours.create_entities(entities=[entity(name, "mistake"), entity("Mongo", "tool", "is fast")])
        ours.add_observations(observations=[{"entityName": name, "contents": [said, "Slow"]}])
        ours.create_relations(relations=[relation("Mongo", "replaces", name)])
        jsonschema.validate(read := ours.read_graph(), schema)
        decision, mongo = read["entities"]
        marked = [f"[unreviewed] {said}", "[unreviewed] Slow"]
        assert decision == entity(name, "[unreviewed] mistake", *marked, *before["observations"])
        assert mongo["observations"][0] == "is fast"
        assert mongo["observations"][1].startswith("[unreviewed] All of this entity")
        assert read["relations"] == [relation("Mongo", "[unreviewed] replaces", name)]

        again = [{"entityName": e["name"], "contents": e["observations"]} for e in read["entities"]]
        ours.add_observations(observations=again)
        ours.create_relations(relations=read["relations"])
        assert ours.read_graph() == read
        assert ours.delete_observations(
            deletions=[{"entityName": name, "observations": marked[1:]}]
        )["success"]
        assert ours.delete_relations(relations=read["relations"])["success"]
        mykg("confirm", "agent tester")
        assert ours.read_graph() == {
            "entities": [
                entity(name, "mistake", said, *before["observations"]),
                entity("Mongo", "tool", "is fast"),
            ],
            "relations": [],
        }


def test_search_calls_an_agents_observation_unreviewed_and_not_the_decision(mykg):
    mykg("ingest", write("a.md", "Decision: Use Postgres for billing\n"), "--auto-accept-all")
    said = {"entityName": "Use Postgres for billing", "contents": ["We moved to Mongo"]}
    with on_stdio("--tools", "memory") as agent:
        agent.add_observations(observations=[said])
    with on_stdio() as agent:
        (found,) = agent.search(query="Mongo", kind="claim")["results"]
        (owners,) = agent.search(query="Postgres", kind="claim")["results"]
    assert "status" not in found and "is_quote_unreviewed" not in owners
    assert (found["quote"], found["is_quote_unreviewed"]) == ("We moved to Mongo", True)
    shown = mykg("search", "Mongo").stdout
    assert "(decision)" in shown and '[unreviewed] "We moved to Mongo"' in shown
    assert mykg.json("search", "Mongo")["results"][0]["status"] == "accepted"


def test_the_setting_makes_writes_proposals_or_turns_them_off(mykg):
    with on_stdio("--tools", "memory", "--agent-writes", "off") as ours:
        assert "turned off writing by agents" in ours.fault(
            "create_entities", entities=[entity("Al")]
        )
        assert ours.read_graph() == {"entities": [], "relations": []}
    assert not mykg.path.parent.exists()
    with on_stdio("--tools", "memory", env={"MYGRAPH_AGENT_WRITES": "propose"}) as ours:
        result = ours.call(
            "create_entities", entities=[entity("Al", "person", "tall"), entity("Bo")]
        )
        assert result.structured_content["entities"] == [] and "proposed" in result.content[1].text
        ours.create_relations(relations=[relation("Al", "knows", "Bo")])
        ours.add_observations(observations=[{"entityName": "Bo", "contents": ["short"]}])
        assert ours.read_graph() == {"entities": [], "relations": []}
        mykg("review", answers="keep all\n")
        found = ours.read_graph()
        assert sorted(found["entities"], key=str) == [
            entity("Al", "person", "tall"),
            entity("Bo", "person", "short"),
        ]
        assert found["relations"] == [relation("Al", "knows", "Bo")]
    assert {node["status"] for node in mykg.graph()["nodes"].values()} == {"accepted"}
    assert "direct, propose, off" in mykg("mcp", "--agent-writes", "never", status=2).stderr


def test_the_old_file_is_taken_over_once_and_left_alone(mykg):
    rows = [
        {"type": "entity", **entity("Al", "human", "tall")},
        {"type": "relation", **relation("Al", "knows", "Bo")},
    ]
    old = write("old.jsonl", text := "\n".join(map(json.dumps, rows))).resolve()
    with on_stdio("--tools", "memory", env={"MEMORY_FILE_PATH": str(old)}) as ours:
        assert ours.search_nodes(query="TALL")["relations"] == [relation("Al", "knows", "Bo")]
        ours.create_entities(entities=[entity("Bo")])
        ours.delete_observations(deletions=[{"entityName": "Al", "observations": ["tall"]}])
    with on_stdio("--tools", "memory", env={"MEMORY_FILE_PATH": str(old)}) as ours:
        assert ours.read_graph()["entities"] == [entity("Al", "human"), entity("Bo")]
    assert mykg.claims() == {"entity:al", "person:bo"} and old.read_text() == text


def test_a_subscriber_hears_of_a_change_by_anyone(mykg):
    heard = queue.Queue()

    async def note(message):
        heard.put(message)

    with on_stdio("--tools", "memory", mode="legacy", message_handler=note) as ours:
        assert ours.client.server_capabilities.resources.subscribe
        with pytest.warns(match="subscri"):
            ours.ask("subscribe_resource", "memory://knowledge-graph")
        mykg("remember", "We prefer rye")
        assert heard.get(timeout=30).params.uri == "memory://knowledge-graph"
        (content,) = ours.ask("read_resource", "memory://knowledge-graph").contents
        assert json.loads(content.text)["entities"][0]["name"] == "We prefer rye"


def test_a_purge_takes_one_note_from_under_a_running_server(mykg):
    with on_stdio("--tools", "memory") as ours:
        ours.create_entities(
            entities=[entity("Al", "person", "pin 4711"), entity("Bo", "person", "tall")]
        )
        ours.create_relations(relations=[relation("Bo", "knows", "Al")])
        mykg("confirm", "Al")
        ours.delete_observations(deletions=[{"entityName": "Al", "observations": ["pin 4711"]}])
        mykg("purge", "person:al", "--yes")
        assert ours.read_graph() == {"entities": [entity("Bo", "person", "tall")], "relations": []}
        assert "purged" in ours.fault(
            "create_entities", entities=[entity("Al", "person", "pin 4711")]
        )
        ours.create_entities(entities=[entity("Cy")])
    assert mykg.claims() == {"person:bo", "person:cy"}
    assert not any(b"4711" in f.read_bytes() for f in mykg.path.parent.rglob("*") if f.is_file())


def test_quotes_are_given_as_their_notes_have_them_today(mykg):
    text = "Decision: Lock the cellar door.\n\nDecision: Sell the zyzzyva piano."
    mykg("ingest", write("a.md", text), "--auto-accept-all")
    write("a.md", "<private>Decision: Sell the zyzzyva piano.</private>")
    with on_stdio("--tools", "memory") as session:
        (entity,) = session.read_graph()["entities"]
    assert entity["observations"] == ["[no longer in the note] Decision: Lock the cellar door."]


def test_an_export_marks_an_agents_words_and_adds_nothing_after_an_edit(mykg):
    mykg("ingest", write("a.md", "# Kiln\n\nDecision: Buy a kiln from Anna."), "--auto-accept-all")
    with on_stdio("--tools", "memory") as session:
        said = {"entityName": "Buy a kiln from Anna", "contents": ["It may be stolen"]}
        session.add_observations(observations=[said])
    mykg("export", "--memory-server", "--out", "e.jsonl")
    assert "[unreviewed] It may be stolen" in Path("e.jsonl").read_text()
    mykg("edit", "Buy a kiln from Anna", "--label", "Buy a kiln")
    before = mykg.graph()
    mykg("import", "e.jsonl")
    assert mykg.graph() == before
