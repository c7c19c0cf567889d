import json
import random
import shutil
import signal
import subprocess
from pathlib import Path

from conftest import MYKG, Terminal, candidates, node, write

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
    return {problem.id for problem in memory.check().problems}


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
    (claim,) = memory.nodes("decision")
    assert memory.show(claim.id).quote_count == 1 and gone(memory) == {"topic:skylight"}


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
    memory.curate().forget([ident(OAK)])
    memory.ingest(note(MAY, SLATE, OAK), accept="all")
    memory.curate().restore([ident(OAK)])
    assert memory.review(accept="all").gone == 0 and len(memory.nodes("decision")) == 3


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
