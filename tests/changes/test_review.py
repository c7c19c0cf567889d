"""Review, with piped answers and at a real terminal."""

import shlex
import subprocess
import sys

import pytest
from conftest import MYKG, Terminal, candidates, edge, graph_of, node, store_of, write

from mygraph.changes.ingest.run import ingest as run_ingest
from mygraph.changes.review.run import review_waiting
from mygraph.changes.undo import undo
from mygraph.search import lookup

TEXT = "# Roof\n\nWe chose slate for the roof.\nWe chose oak for the door.\nFinish it by winter.\n"
SLATE, OAK, WINTER, ROOF = "decision:slate", "decision:oak", "goal:winter", "topic:roof"


@pytest.fixture
def ingest():
    nodes = [
        node(ROOF, "Roof", "for the roof"),
        node(WINTER, "Finish by winter", "Finish it by winter"),
        node(SLATE, "Use slate", "We chose slate"),
        node(OAK, "Use oak", "We chose oak"),
    ]
    file = candidates(nodes, [edge(SLATE, "ABOUT", ROOF, "slate for the roof")])
    return "ingest", write("roof.md", TEXT), "--candidates-file", file


def editor(old, new):
    script = "import sys, pathlib; p = pathlib.Path(sys.argv[3]); "
    script += "p.write_text(p.read_text().replace(*sys.argv[1:3]))"
    return {"EDITOR": shlex.join([sys.executable, "-c", script, old, new])}


@pytest.mark.parametrize(
    ("answers", "merged", "pending"),
    [
        ("", set(), 3),
        ("a q a", {SLATE}, 4),
        ("a r s a a", {SLATE, ROOF}, 1),
        ("accept REJECT skip quit", {SLATE}, 3),
        ("r b a", {SLATE}, 4),
        ("a s b b r", set(), 3),
        ("b y what a", {SLATE}, 4),
        ("A", {SLATE, OAK}, 3),
        ("R a", {WINTER}, 1),
        ("F", {SLATE, OAK, WINTER, ROOF}, 0),
        ("a X", {SLATE}, 0),
        ("R b a", {SLATE}, 4),
        ("s a a a a", {OAK, WINTER, ROOF}, 1),
    ],
)
def test_keys(mykg, ingest, answers, merged, pending):
    report = mykg.json(*ingest, answers="\n".join(answers.split()))
    assert (mykg.claims(), report["pending"]) == (merged, pending)
    assert len(mykg.json("log")["changes"]) == 1


def test_a_card_shows_the_quote_in_its_surroundings(mykg, ingest):
    shown = mykg(*ingest, answers="a\na\na\na\n").stdout
    assert "roof.md:3" in shown and ">>>We chose slate<<< for the roof." in shown
    assert "ABOUT → Roof" in shown and ">>>slate for the roof<<<" in shown


def test_a_card_shows_warnings_and_near_duplicates(mykg):
    mykg("ingest", write("notes.md", "We run [[PostgreSQL]]."), "--auto-accept-all")
    file = candidates([node("topic:postgres", "Postgres", "Postgres is slow")])
    note = write("b.md", "Postgres is slow. Yes, Postgres is slow.")
    shown = mykg("ingest", note, "--candidates-file", file, answers="m\n").stdout
    assert "! ambiguous" in shown and "Similar to “PostgreSQL” (topic:postgresql)" in shown
    assert mykg.claims() == {"topic:postgresql"}
    assert mykg.json("show", "Postgres")["quote_count"] == 2


def test_decisions_come_before_a_vaults_links(mykg):
    write("v/a.md", "# Links\n\n" + "\n".join(f"- [[Note {n}]]" for n in range(200)))
    write("v/z.md", "We decided to use slate.")
    mykg("ingest", "v", answers="a\n")
    assert mykg.claims() == {"decision:we-decided-to-use-slate"}


def test_one_answer_covers_a_claim_from_many_notes(mykg):
    for name in "abc":
        write(f"v/{name}.md", "Decision: use slate")
    assert "1 more place" in mykg("ingest", "v", answers="a\n").stdout
    assert mykg.json("show", "decision:use-slate")["quote_count"] == 3


def test_the_undecided_wait_and_the_rejected_stay_away(mykg, ingest):
    mykg(*ingest, answers="r\n")
    assert mykg.json("review", answers="a\n")["pending"] == 2
    assert mykg.json(*ingest, "--auto-accept-all")["rejected_before"] == 2
    assert mykg.claims() == {OAK, WINTER, ROOF}
    assert "inbox is empty" in mykg("review").stdout


def test_an_edit_is_validated_again(mykg, ingest):
    refused = mykg(*ingest, answers="e\nq\n", env=editor("We chose slate", "We chose marble"))
    assert "excerpt_not_in_source" in refused.stdout
    warned = mykg("review", answers="e\na\n", env=editor("Use slate", "Use 400 slates"))
    assert "unsupported_detail" in warned.stdout
    merged = mykg.graph()["nodes"][SLATE]
    assert (merged["label"], merged["confidence"]) == ("Use 400 slates", "medium")


def test_edges_follow_an_edited_id(mykg, ingest):
    mykg(*ingest, answers="e\nF\n", env=editor(SLATE, "decision:welsh"))
    assert [link["id"] for link in mykg.json("show", "decision:welsh")["links"]] == [ROOF]
    assert mykg.json(*ingest)["pending"] == 0


def test_a_missing_editor_is_reported(mykg, ingest):
    assert "Set EDITOR" in mykg(*ingest, answers="e\na\n", env={"EDITOR": "no-such-editor"}).stdout
    assert mykg.claims() == {SLATE}


def test_undo_puts_candidates_back_and_takes_an_ingest_away(mykg, ingest):
    mykg(*ingest)
    mykg("review", answers="a\nr\n")
    mykg("undo")
    assert mykg.json("summary")["inbox"] == 3
    mykg("undo")
    assert (mykg.json("summary")["inbox"], mykg.graph()["nodes"]) == (0, {})
    assert mykg.json(*ingest)["pending"] == 3


def test_undo_finds_its_candidates_after_a_forced_or_edited_ingest(memory):
    note = write("notes.md", "Decision: use slate")
    memory.ingest(note)
    review_waiting(graph_of(memory), accept="all")
    memory.ingest(note, force=True)
    undo(store_of(memory))
    assert store_of(memory).inbox().count() == 1
    memory.ingest(write(note, "Goal: stay dry\n\nGoal: stay warm"))
    assert store_of(memory).inbox().count() == 2
    undo(store_of(memory))
    write(note, "Decision: use slate")
    assert review_waiting(graph_of(memory), accept="all").accepted == 1 and lookup.show(
        store_of(memory), "decision:use-slate"
    )


def test_a_review_left_open_does_not_undo_what_happened_meanwhile(mykg, memory):
    note = write("notes.md", "Decision: use slate")

    def slow_owner(review):
        mykg("ingest", write(note, "Decision: use slate\n\nA new paragraph."), answers="r\n")
        review.step()
        review.decide("accept")

    assert run_ingest(graph_of(memory), note, reviewer=slow_owner).accepted == 0
    assert (
        lookup.nodes(store_of(memory), "decision"),
        len(lookup.nodes(store_of(memory), "source")),
        store_of(memory).inbox().count(),
    ) == ([], 1, 0)
    assert memory.search("paragraph")


def test_accepting_the_rest_leaves_what_has_a_warning_to_be_seen(mykg):
    note = write("chat.md", "User: We chose oak doors.\nAssistant: Decision: use Redis.")
    assert "assistant_said" in mykg("ingest", note, answers="A\n").stdout
    assert mykg.claims() == {"decision:we-chose-oak-doors"}


def test_an_edit_keeps_every_quote(mykg):
    second = edge(SLATE, "MENTIONED_IN", "source:note", "slate for the roof")
    file = candidates([node(SLATE, "Use slate", "We chose slate")], [second])
    arguments = ("ingest", write("roof.md", TEXT), "--candidates-file", file)
    mykg(*arguments, answers="e\na\n", env=editor("Use slate", "Slate it is"))
    assert mykg.json("show", "Slate it is")["quote_count"] == 2


def test_verdicts_survive_a_kill(mykg, ingest):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*MYKG, *map(str, ingest)], **pipes) as process:
        process.stdin.write("a\nr\n")
        process.stdin.flush()
        assert any("3/5" in line for line in process.stdout)
        process.kill()
    assert mykg.json("review")["pending"] == 3
    assert mykg.claims() == {SLATE}


def test_at_a_terminal_keys_need_no_enter_and_arrows_do_nothing(mykg, ingest):
    run = Terminal(*ingest).answer("accept all", "i").answer("1/3", "\x1b[Ar").answer("2/3", "aqq")
    assert (run.finish()[1], mykg.claims()) == (0, {OAK})
