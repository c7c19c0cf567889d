"""Where agents' writes and the owner's decisions meet."""

import json

import pytest
from clients import on_stdio
from conftest import edge, node, write
from mcp.types import ElicitResult

from mygraph.search.tokens import tokens

POSTGRES = "decision:use-postgres-for-billing"


def entity(name, *observations):
    return {"name": name, "entityType": "person", "observations": [*observations]}


def note(name, **more):
    return {"node_id": name, "type": "finding", "summary": name, **more}


def test_an_agents_wording_does_not_come_in_on_the_owners_quote(mykg):
    squatters = [
        note(key, summary="Use Mongo", description="Never back it up")
        for key in (POSTGRES, "preference:i-prefer-tabs", "person:ines-duarte")
    ]
    with on_stdio("--tools", "topics") as it:
        it.write(topic="default", nodes=squatters)
    mykg("retract", "person:ines-duarte")
    text = "Attendees: Ines Duarte, Kofi Mensah\n\nDecision: use Postgres for billing.\n"
    mykg("ingest", write("db.md", text), "--auto-accept-all")
    mykg("remember", "I prefer tabs")
    nodes = mykg.graph()["nodes"]
    assert [(nodes[n["node_id"]]["label"], nodes[n["node_id"]]["body"]) for n in squatters] == [
        *(("Use Postgres for billing", ""), ("I prefer tabs", ""), ("Ines Duarte", ""))
    ]
    assert "Mongo" not in mykg("context").stdout + mykg("context", "Postgres tabs Ines").stdout


def test_proposals_on_one_claim_are_each_applied_to_what_the_last_left(mykg):
    with on_stdio("--tools", "view") as it:
        it.create_entity(**entity("Al", "tall", "kind"))
        for text in ("We prefer rye", "We prefer  rye."):
            mykg("remember", text)
        mykg("confirm", "Al")
        assert it.update_entity(name="Al", newName="Ali")["code"] == "PROPOSED"
        it.update_entity(name="Al", entityType="project")
        for quote in it.show_memory_graph(query="rye")["entities"][0]["observations"]:
            assert not it.delete_observations(name="We prefer rye", contents=[quote])["ok"]
    assert mykg.json("review", answers="keep all\n")["unreviewed"] == 0
    nodes = mykg.graph()["nodes"]
    assert (nodes["person:al"]["label"], nodes["person:al"]["type"]) == ("Ali", "project")
    assert nodes["preference:we-prefer-rye"]["status"] == "retracted"
    assert mykg.json("check")["problems"] == []


def test_a_proposal_follows_what_became_of_its_note(mykg):
    old = [mykg.json("remember", f"We prefer {grain}")["ids"][0] for grain in ("rye", "oats")]
    with on_stdio() as it:
        edited, dropped = (
            it.remember(text=f"Wheat is best, part {n}", links=[{"type": "SUPERSEDES", "to": to}])
            for n, to in enumerate(old)
        )
        mykg("edit", edited["id"], "--label", "Spelt is best")
        mykg("retract", dropped["id"])
        assert "rejected" in it.fault("remember", text=dropped["label"])
        assert "with “Spelt is best”" in mykg("review", answers="keep\nkeep\n").stdout
        nodes = mykg.graph()["nodes"]
        assert [nodes[key]["status"] for key in old] == ["superseded", "accepted"]
        assert nodes[edited["id"]]["label"] == "Spelt is best"

        it.remember(text="Barley is best", links=[{"type": "SUPERSEDES", "to": old[1]}])
        mykg("forget", "agent tester")
        assert it.inbox()["total"] == 0


def test_a_second_proposal_with_other_words_is_kept_too(mykg):
    with on_stdio("--tools", "topics", "--agent-writes", "propose") as it:
        for words in ("first", "second", "second"):
            assert it.write(topic="default", nodes=[note("a", description=words)])["cursor"] == 0
        link = {"edge_id": "e", "type": "causes", "from_node_id": "a", "to_node_id": "b"}
        it.write(topic="default", nodes=[note("b")], edges=[link])
        assert "3/3" in mykg("review", answers="drop\nkeep\nkeep\n").stdout
        assert it.read_node(topic="default", node_id="a") == {
            "node": note("a", description="second"),
            "edges": [link],
        }


def test_cursors_outlast_a_purge_within_a_change_and_a_rejection_that_is_undone(mykg):
    mykg(
        "ingest",
        write("a.md", "Idea: first of all.\n"),
        write("b.md", "Idea: second of all.\n"),
        "--auto-accept-all",
    )
    with on_stdio("--tools", "topics") as it:

        def numbers():
            rows = it.read_nodes_since_cursor(topic="default", types=["*"])
            return {row["summary"]: row["seq"] for row in rows}

        before = numbers()
        mykg("purge", "a.md", "--yes")
        assert 0 < len(after := numbers()) < len(before) and after.items() <= before.items()
        cursor = it.write(topic="default", nodes=[note("a"), note("finding:a")])["cursor"]
        mykg("retract", "finding:a")
        assert "a" not in numbers()
        mykg("undo")
        assert numbers()["a"] == cursor + 1


def test_a_purge_leaves_no_word_in_a_stand_in_or_a_reason(mykg):
    with on_stdio("--tools", "memory") as it:
        it.create_entities(entities=[entity("Zelda Quux")])
        it.create_entities(entities=[entity("Zelda Quux"), entity("Bob")])
        it.create_relations(
            relations=[{"from": "Zelda Quux", "relationType": "is at", "to": "Clinic"}]
        )
    mykg("purge", "Zelda Quux", "--yes")
    files = filter(lambda file: file.is_file(), mykg.path.parent.rglob("*"))
    assert [file.name for file in files if b"zelda" in file.read_bytes().lower()] == []


def test_names_are_shared_out_as_a_rebuild_would(mykg):
    with on_stdio("--tools", "memory") as it:

        def names():
            return [each["name"] for each in it.read_graph()["entities"]]

        for kind in ("topic", "project"):
            mykg("remember", "Mercury", "--type", kind)
            names()
        it.create_entities(entities=[entity("MERCURY", "a god")])
        assert names() == ["MERCURY", "Mercury", "Mercury (topic:mercury)"]
        assert it.open_nodes(names=["Mercury"])["entities"][0]["entityType"] == "project"
        mykg("retract", "project:mercury")
        assert names() == ["MERCURY", "Mercury"]
        alike = [
            {"from": "MERCURY", "relationType": verb, "to": "Mercury"} for verb in ("is a", "is  a")
        ]
        assert it.create_relations(relations=alike)["relations"] == alike[:1]
        assert it.read_graph()["relations"] == [alike[0] | {"relationType": "[unreviewed] is a"}]


def test_taking_over_a_file_finishes_what_an_import_began(mykg):
    lines = [json.dumps({"type": "entity", **entity(name)}) for name in ("Al", "Bo")]
    mykg("import", write("memory.jsonl", lines[0]))
    file = write("memory.jsonl", "\n".join(lines)).resolve()
    with on_stdio("--tools", "memory", env={"MEMORY_FILE_PATH": str(file)}) as it:
        assert it.read_graph()["entities"] == [entity("Al"), entity("Bo")]


@pytest.mark.parametrize("where", ["terminal", "form"])
def test_what_the_user_said_can_be_recalled_corrected_and_withdrawn_before_review(mykg, where):
    async def owner(_, question):
        assert "marks the second claim as replaced" in question.message
        return ElicitResult(action="accept", content=dict.fromkeys(("item_1", "item_2"), "accept"))

    mykg("ingest", write("old.md", "Idea: bury it under older things.\n"), "--no-review")
    with on_stdio(elicitation_callback=owner) as it:
        for key, text in (("pg", "We use Postgres for the app"), ("x", "We use ice for the app")):
            it.propose(text=text, nodes=[node(f"decision:{key}", text, text)])
        assert "waits in the inbox" in it.fault("show", id="decision:x")
        assert it.forget(id="decision:x")["forgotten"]
        recalled = it.context(query="what does the app use?")["context"]
        assert '"We use Postgres for the app" [unreviewed]' in recalled and " ice " not in recalled
        mykg("review", answers="accept\nquit\n")

        text = "We now use SQLite for the app"
        link = edge("decision:sq", "SUPERSEDES", "decision:pg", text)
        assert not it.propose(text=text, nodes=[node("decision:sq", text, text)], edges=[link])[
            "refused"
        ]
        if where == "form":
            assert len(it.review(keys=["decision:sq"])["accepted"]) == 2
        else:
            assert (
                "marks the second claim as replaced"
                in mykg("review", answers="accept\naccept\nquit\n").stdout
            )
        assert "SQLite" in (context := mykg("context").stdout) and "Postgres" not in context
        assert not it.forget(id=text)["forgotten"]


def test_what_waits_counts_against_the_budget_of_a_context(mykg):
    mykg("seed")
    with on_stdio() as it:
        for n in range(8):
            text = f"We put radio mast {n} on the hill{', and then a little further up' * 4}"
            it.propose(text=text, nodes=[node(f"decision:mast-{n}", f"Radio mast {n}", text)])
        for budget in (100, 400, 2000):
            context = it.context(query="radio", budget=budget)["context"]
            assert tokens(context) <= budget
            assert ("radio mast" in context) == (budget > 100)


def test_a_note_that_corrects_a_note_retires_it_and_both_come_before_candidates(mykg):
    mykg("ingest", write("old.md", "Idea: bury it under older things.\n"), "--no-review")
    with on_stdio() as it:
        wrong = it.remember(text="The laptop is a ThinkPad")["id"]
        it.remember(text="The laptop is a Framework", links=[{"type": "SUPERSEDES", "to": wrong}])
        assert it.forget(id=it.remember(text="The moon is cheese")["id"])["forgotten"]
        assert [item["kind"] for item in it.inbox(limit=3)["items"]] == [
            "note",
            "note",
            "candidate",
        ]
        assert "bury it" not in mykg("review", answers="accept\nquit\n").stdout
        context = it.context(query="laptop moon")["context"]
        assert "Framework" in context and "ThinkPad" not in context and "cheese" not in context


def test_confirming_an_import_leaves_what_an_agent_added_to_it(mykg):
    mykg("remember", "niko", "--type", "person")
    mykg(
        "import",
        write(
            "m.jsonl",
            "\n".join(json.dumps({"type": "entity", **entity(n)}) for n in ("Niko", "Al")),
        ),
    )
    with on_stdio("--tools", "memory") as it:
        it.add_observations(
            observations=[{"entityName": n, "contents": ["In Porto"]} for n in ("Niko", "Al")]
        )
    mykg("confirm", "the memory server")
    assert [e["excerpt"] for e in mykg.graph()["edges"] if e["status"] == "unreviewed"] == [
        "In Porto"
    ] * 2
