import json
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import MYKG, Terminal, candidates, graph_of, node, store_of, write
from hooking import patience, told  # noqa: F401

from mygraph.changes.curation.check import check
from mygraph.changes.curation.curator import Curator
from mygraph.changes.review.run import review_waiting
from mygraph.search import lookup

SLATE, OAK, MAY = (
    "Use slate for the main roof",
    "Use oak for the front door",
    "Finish all work by May",
)
PROSE = "The house was built long ago and has stood empty for some years now.\n"


def note(*claims, name="v/house.md"):
    return write(
        name, "# House\n\n" + PROSE + "".join(f"\nDecision: {claim}\n" for claim in claims)
    )


def gone(memory):
    return {problem.id for problem in check(store_of(memory)).problems}


def ident(label):
    return "decision:" + label.lower().replace(" ", "-")


def test_check_reads_the_live_note(mykg):
    mykg("ingest", note(SLATE, OAK, MAY), "--auto-accept-all")
    before = mykg.graph()
    note(MAY, "Use **oak** for\nthe front door", SLATE)
    assert mykg.json("check")["problems"] == []
    note(f"~~{SLATE}~~", OAK)
    problems = mykg.json("check", "--provenance", status=2)["problems"]
    assert {(p["kind"], p["id"]) for p in problems} == {
        ("quote_gone", ident(c)) for c in (SLATE, MAY)
    }
    assert MAY in mykg("show", ident(MAY)).stdout and mykg.graph() == before
    audit = mykg.json("audit")
    row = audit["ranked"]["weak_claim_queue"][0]
    assert (audit["stats"]["drifted_claims"], row["kind"]) == (2, "quote_gone")
    mykg(*row["command"].split()[1:])
    mykg(*mykg.json("audit")["ranked"]["weak_claim_queue"][0]["alternative"].split()[1:])
    mykg("check")


def test_ingest_moves_what_stands_and_asks_about_what_is_gone(mykg):
    mykg("ingest", note(SLATE, OAK, MAY).parent, "--auto-accept-all")
    Path("v/house.md").unlink()
    note("Paint the walls in lime wash", OAK, name="v/old/home.md")
    report = mykg.json("ingest", "v", "--auto-accept-all")
    assert (report["new_sources"], report["gone"]) == (0, 2)
    assert "no longer in the note" in mykg("context").stdout
    assert mykg.json("show", ident(OAK))["quotes"][0]["line"] == 7
    run = Terminal("review").answer("Finish all work", "").answer("k keep", "k")
    assert run.answer("Use slate", "").answer("k keep", "d").finish()[1] == 0
    shown = mykg("context").stdout
    assert MAY in shown and SLATE not in shown and mykg.json("check")["problems"] == []
    mykg("undo")
    assert mykg.json("ingest", "v", answers="keep all\n")["second_looks"] == 2


def test_a_reworded_quote_or_heading_makes_no_second_claim(memory):
    def version(heading, marker):
        return write(
            "a.md", f"# Minutes\n\n{PROSE}\n## {heading}\n\n{marker}: Replace it in spring\n"
        )

    memory.ingest(version("Skylight", "Decision"), accept="all")
    memory.ingest(version("Skylight", "Agreed"), accept="all")
    assert gone(memory) == set()
    memory.ingest(version("Roof window", "Agreed"), accept="all")
    (claim,) = lookup.nodes(store_of(memory), "decision")
    assert lookup.show(store_of(memory), claim.id).quote_count == 1 and gone(memory) == {
        "topic:skylight"
    }


def test_a_deleted_note_is_a_problem_and_an_absent_folder_is_not(mykg):
    note(SLATE), write("v/other.md", "Nothing here.")
    mykg("ingest", "v", "--auto-accept-all")
    shutil.move("v", "unplugged")
    assert {notice["kind"] for notice in mykg.json("check")["notices"]} == {"source_elsewhere"}
    shutil.move("unplugged", "v")
    text = Path("v/house.md").read_text()
    Path("v/house.md").unlink()
    assert "which is deleted" in mykg("check", status=2).stdout
    assert mykg.json("ingest", "v")["gone"] == 2
    write("v/house.md", text)
    assert mykg.json("ingest", "v")["gone"] == 0


def test_a_vault_that_is_shuffled_edited_and_renamed(memory):
    chance = random.Random(5)
    words = [f"{a}{b}{c}" for a in ("bar", "kel", "mon") for b in "aeiou" for c in "dnrstx"]
    claims = {n: [" ".join(chance.sample(words, 6)) for _ in range(6)] for n in range(30)}
    for number, said in claims.items():
        write(f"v/{number}.md", "\n\n".join(f"Decision: {claim}" for claim in said))
    memory.ingest("v", accept="all")
    shutil.rmtree("v")
    lost, names = (
        set(),
        chance.sample([*map(str, range(10, 30)), *(f"new/n{n}" for n in range(10))], 30),
    )
    for name, said in zip(names, claims.values(), strict=True):
        if chance.random() < 0.6:
            lost.add(ident(said.pop()))
            chance.shuffle(said)
        write(f"v/{name}.md", "\n\n".join(f"Decision: {claim}" for claim in said))

    def decisions():
        return {name for name in gone(memory) if name.startswith("decision:") and " " not in name}

    assert decisions() == lost
    report = memory.ingest("v")
    assert (report.new_sources, decisions()) == (0, lost)
    assert not [
        c
        for c in memory.ingest("v", force=True, dry_run=True).candidates
        if c["type"] == "decision"
    ]


def test_watch_fills_the_inbox_as_notes_are_saved(mykg):
    note(SLATE)
    with subprocess.Popen([*MYKG, "watch", "v", "--json"], stdout=subprocess.PIPE) as watch:
        try:
            first = json.loads(watch.stdout.readline())
            note(SLATE, OAK, name="v/.draft").replace("v/house.md")
            second = json.loads(watch.stdout.readline())
        finally:
            watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0 and second["inbox"] > first["inbox"] > 0 and not mykg.claims()
    assert OAK in mykg("review", answers="skip\nskip\n").stdout


def test_quotes_that_were_away_while_the_note_changed_are_not_gone(memory):
    memory.ingest(note(SLATE, OAK), accept="all")
    waiting = candidates([node("finding:empty", "The house stood empty", PROSE.strip())])
    memory.ingest("v/house.md", candidates_file=waiting)
    Curator(store_of(memory)).forget([ident(OAK)])
    memory.ingest(note(MAY, SLATE, OAK), accept="all")
    Curator(store_of(memory)).restore([ident(OAK)])
    assert (
        review_waiting(graph_of(memory), accept="all").gone == 0
        and len(lookup.nodes(store_of(memory), "decision")) == 3
    )


def test_a_ticked_task_and_a_commented_claim_are_gone(memory):
    memory.ingest(write("a.md", f"- [ ] Order the roof tiles\nDecision: {OAK}"), accept="all")
    write("a.md", f"- [x] Order the roof tiles\n\n<!-- Decision: {OAK} -->")
    assert gone(memory) >= {"goal:order-the-roof-tiles", ident(OAK)}


def test_a_note_that_grew_is_the_same_and_one_from_its_template_is_not(memory):
    write("v/short.md", f"Decision: {MAY}"), note(SLATE, OAK, name="v/alice.md")
    write("v/alice.md", PROSE * 2 + PROSE[::-1] + Path("v/alice.md").read_text())
    memory.ingest("v", accept="all")
    shutil.rmtree("v")
    write("v/long.md", f"Decision: {MAY}\n\nThe builder came round to look at it and was content.")
    write("v/bob.md", f"{PROSE * 2}{PROSE[::-1]}# House\n\n{PROSE}")
    assert memory.ingest("v").new_sources == 1
    assert {key for key in gone(memory) if "decision" in key} == {ident(SLATE), ident(OAK)}


def cited(mykg, label):
    """Where each view that prints JSON says that the claim's quote is."""
    context = mykg.json("context", label)["sections"][0]["claims"][0]["quote"]
    hit = mykg.json("search", label, "--kind", "claim")["results"][0]
    quotes = [*mykg.json("show", ident(label))["quotes"], context, hit]
    quotes += mykg.json("query", label)["results"][0]["quotes"]
    (place,) = {(q["state"], q["source"], q["line"], q["is_gone"]) for q in quotes}
    return place


def test_every_view_cites_the_line_of_today_and_marks_what_is_gone(mykg):
    path = note(SLATE, OAK)
    mykg("ingest", path.parent, "--auto-accept-all")
    write(path, "New.\n\nLines.\n\n" + path.read_text().replace("oak", "ash"))
    assert cited(mykg, SLATE) == ("here", "house.md", 9, False)
    assert cited(mykg, OAK) == ("gone", "house.md", None, True)
    assert mykg.json("search", "stood empty")["results"][0]["line"] == 7
    assert "verified" not in mykg("show", ident(OAK)).stdout
    asked = told("UserPromptSubmit", prompt="Slate for the main roof? Oak for the front door?")
    assert (
        "(house.md:9, undated)" in asked and "(house.md, undated, no longer in the note)" in asked
    )
    audit = mykg.json("audit")
    assert audit["provenance_coverage"]["nodes_by_evidence"]["gone"] == 1
    assert not any("Every claim" in sentence for sentence in audit["summary"])
    counted = mykg.json("check", status=2)["evidence"]
    assert counted["gone"] == mykg.json("summary")["evidence"]["gone"] == 2
    assert sum(counted.values()) == len(mykg.graph()["edges"])
    path.unlink()
    assert cited(mykg, SLATE) == ("deleted", "house.md", None, True)
    path.parent.rmdir()
    assert cited(mykg, SLATE) == ("unknown", "house.md", 5, False)


def test_words_that_moved_into_another_note_are_cited_there(mykg):
    note(SLATE, OAK, MAY), write("v/jobs.md", f"Things to see to.\n\nDecision: {MAY}\n")
    mykg("ingest", "v", "--auto-accept-all")
    note(SLATE), write("v/jobs.md", f"Things to see to.\n\nDecision: {MAY}\n\nDecision: {OAK}\n")
    for step in (["summary"], ["ingest", "v"], ["review", "--auto-accept-all"]):
        mykg(*step)
        assert cited(mykg, OAK)[1:] == ("jobs.md", 5, False)
        # This one stood in both notes from the start, so the first has lost it.
        assert {p["id"] for p in mykg.json("check", status=2)["problems"]} == {ident(MAY)}


def test_a_renamed_note_that_always_had_the_words_is_not_where_they_went(memory):
    note(SLATE, MAY), write("v/jobs.md", f"Things to see to.\n\nDecision: {MAY}\n")
    memory.ingest("v", accept="all")
    note(SLATE), Path("v/jobs.md").rename("v/work.md")
    assert gone(memory) == {ident(MAY)}


def test_words_that_were_made_private_are_in_no_view(mykg):
    path = note(SLATE, OAK)
    mykg("ingest", path, "--auto-accept-all")
    mykg("pin", ident(SLATE))
    write(path, path.read_text().replace("slate", "<private>slate</private>"))
    shown = told("SessionStart", source="startup")
    shown += told("UserPromptSubmit", session="t", prompt="What is on the main roof?")
    for words in (
        "context", "context roof", "search roof", "query roof", "list decisions", "show House",
        f"show {ident(SLATE)}", "check", "audit --html a.html", "viz --out v.html --no-open",
    ):  # fmt: skip
        for form in ([], ["--json"]):
            result = mykg(*words.split(), *form, status=None)
            shown += result.stdout + result.stderr
    shown += Path("a.html").read_text() + Path("v.html").read_text()
    assert OAK in shown and not re.search(r"\bslate\b", shown)


@pytest.mark.parametrize(
    ("label", "is_marked"),
    [
        ("Never use slate for the main roof", True),
        ("Use tin for the main roof", True),
        ("Use slate for the roof", False),
    ],
)
def test_a_label_that_outruns_its_quote_is_marked(mykg, label, is_marked):
    mykg("ingest", note(SLATE), "--auto-accept-all")
    mykg("edit", ident(SLATE), "--label", label)
    mykg("ingest", note(OAK, SLATE), "--auto-accept-all")
    views = (["context"], ["show", ident(SLATE)], ["search", "roof"], ["audit", "--json"])
    assert {"claim_edited" in mykg(*view).stdout for view in views} == {is_marked}


def test_two_notes_of_one_name_and_a_converted_one(mykg):
    note(SLATE, name="work/2026-03-02.md"), note(OAK, name="home/2026-03-02.md")
    page = "<!doctype html><html><body>" + "\n" * 900 + f"<p>Decision: {MAY}</p></body></html>"
    for path in ("work", "home/2026-03-02.md", write("page.md", page)):
        mykg("ingest", path, "--auto-accept-all")
    assert [cited(mykg, label)[1:3] for label in (SLATE, OAK, MAY)] == [
        ("work/2026-03-02.md", 5),
        ("home/2026-03-02.md", 5),
        ("page.md", None),
    ]
    assert {hit["line"] for hit in mykg.json("search", MAY, "--kind", "passage")["results"]} == {
        None
    }
