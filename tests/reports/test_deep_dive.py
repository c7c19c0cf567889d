import json
import re
import shutil
from pathlib import Path

import pytest
from conftest import HOSTILE, ROOT, node, write
from standin import Answer

NOTE = """# Roof

## Covering

We chose slate for the roof. Slate lasted longest in the trial on the shed.
However, slate is twice as heavy as tile.

We assume that the rafters are sound.

## Dates

- Decision: Do not hire a crane
- Decision: Start the work in week 14
- Goal: Finish the roof before winter
- Should we insulate at the same time?
- It is unclear who orders the skip.
"""
EARLIER = """- Decision: Use tile for the roof
- Decision: Hire a crane
- Decision: Start the work in week 12
- Goal: Finish the roof before winter
- Decision: Use oak for the door and the stairs
"""
DIVE = ("deep-dive", "notes/roof.md", "--out-dir", "dive")


@pytest.fixture(autouse=True)
def note(own_home):
    return write("notes/roof.md", NOTE)


def sections(folder="dive"):
    pages = "".join(page.read_text() for page in Path(folder).glob("*.md"))
    return dict(re.findall(r"^## (.*)\n((?:(?!#).*\n)*)", pages, re.MULTILINE))


def test_the_rules_alone_find_real_content_and_change_nothing(mykg):
    mykg("ingest", write("earlier.md", EARLIER), "--auto-accept-all")
    before = mykg.path.read_bytes()
    mykg(*DIVE)
    found = sections()
    slate = found["Claims"].split("\n- ")[1]
    assert "“We chose slate for the roof.” (line 5, decision" in slate
    assert "evidence: “Slate lasted longest" in slate and "objection: “However, slate" in slate
    assert "the rafters are sound.” (line 8)" in found["Assumptions"]
    assert "twice as heavy" in found["Counter-arguments and doubts"]
    assert found["Open questions"].count("\n- ") == 2 and "the skip" in found["Open questions"]
    assert "slate" not in found["Decisions for which no reason was found"]
    conflicts = re.findall(r"Your graph has \*\*(.*)\*\*", found["May conflict with your graph"])
    assert conflicts == ["Use tile for the roof", "Hire a crane", "Start the work in week 12"]
    assert found["Agrees with your graph"].count("earlier.md:4") == 1
    for quote, line in re.findall(r"“(.*?)” \(line (\d+)", "".join(found.values())):
        assert quote in NOTE.split("\n")[int(line) - 1]
    assert mykg.path.read_bytes() == before and mykg.json("review")["inbox"] == 0


def test_a_note_does_not_agree_with_itself_and_no_folder_means_no_files(mykg, note):
    mykg("ingest", note, "--auto-accept-all")
    assert "## Agrees with your graph\n\nNone found." in mykg("deep-dive", note).stdout
    assert [path.name for path in Path().rglob("*")] == ["notes", "roof.md"]


def test_a_short_decision_record_is_read_as_a_decision(mykg):
    mykg("deep-dive", ROOT / "tests/bakery/decisions/0001-electric-oven.md", "--out-dir", "d")
    assert "electric deck oven" in next(Path("d").rglob("decision-analysis.md")).read_text("utf-8")


def test_edits_are_kept_and_used(mykg, note):
    write("dive/overview.md", "Mine from before.")
    mykg(*DIVE)
    file = Path("dive/roof.candidates.json")
    data = json.loads(file.read_text())
    invented = node("idea:x", "Sell up", "We might sell the house.")
    file.write_text(
        json.dumps(
            data
            | {
                "nodes": [node("goal:g", "Sound rafters", "the rafters are sound"), invented],
                "edges": [],
            }
        )
    )
    crlf = Path("dive/open-questions.md")
    crlf.write_bytes(crlf.read_bytes().replace(b"\n", b"\r\n"))
    write(note, f"{NOTE}- Should we add a skylight?\n")
    kept = mykg.json(*DIVE)["workspace"]["kept"]
    assert kept == {name: f"{name}.new" for name in ("overview.md", file.name)}
    assert Path("dive/overview.md").read_text() == "Mine from before."
    assert "skylight" in crlf.read_text()
    seen = mykg.json("deep-dive", "inspect", "dive")
    assert [artifact["state"] for artifact in seen["artifacts"]][:2] == ["edited", "as written"]
    assert [refusal["id"] for refusal in seen["validation"]["refused"]] == ["idea:x"]
    mykg("deep-dive", "add-to-graph", "dive", "--auto-accept-all")
    assert mykg.claims() == {"goal:g"}


@pytest.mark.parametrize("moved", ["alone", "with its note", "and the note is gone"])
def test_a_workspace_can_be_moved(mykg, note, moved):
    mykg(*DIVE)
    shutil.move("dive", write("far/away/x", "").parent / "dive")
    if moved == "with its note":
        note = Path(shutil.move("notes", "far/away")) / "roof.md"
    elif moved != "alone":
        note.unlink()
        note = Path("far/away/dive/.source/roof.md")
    mykg("--graph", mykg.path, "deep-dive", "add-to-graph", "far/away/dive", "--auto-accept-high")
    (source,) = (n for n in mykg.graph()["nodes"].values() if n["type"] == "source")
    assert (
        source["path"] == str(note.resolve())
        and "goal:dates-finish-the-roof-before-winter" in mykg.claims()
    )


def test_a_workspace_among_the_notes_is_not_read_as_notes(mykg):
    write("notes/open-questions.md", "These are my own.")
    mykg("deep-dive", "notes/roof.md", "--out-dir", "notes")
    assert mykg.json("ingest", "notes", "--dry-run")["read"] == 2


def test_what_is_not_ours_is_refused(mykg):
    mykg(*DIVE, "--no-candidates")
    assert not list(Path("dive").glob("*candidates*"))
    assert "--no-candidates" in mykg("deep-dive", "add-to-graph", "dive", status=1).stderr
    other = ("deep-dive", write("other/roof.md", EARLIER), "--out-dir")
    assert "is the workspace of" in mykg(*other, "dive", status=1).stderr
    write("app/manifest.json", '{"name": "app"}')
    assert "not the manifest" in mykg(*other, "app", status=1).stderr
    assert "no manifest.json" in mykg("deep-dive", "inspect", "notes", status=1).stderr
    assert "is a folder" in mykg("deep-dive", "notes", status=2).stderr


def test_a_notes_text_is_only_data(mykg, note):
    hostile = f"{HOSTILE.replace('<!--', '')} ![x](//a.example/x.png)"
    write(note, f"However, keep {hostile}\n\n<private>Goal: Hide it</private>")
    mykg(*DIVE)
    pages = "".join(sections().values())
    assert "script" in pages and not re.search(r"(?<!\\)<[a-zA-Z/]|!\[|\x1b", pages)
    assert not any("Hide" in p.read_text() for p in Path("dive").rglob("*") if p.is_file())


def point(kind, remark, excerpt, about=""):
    return {"kind": kind, "point": remark, "excerpt": excerpt, "about": about}


def test_a_model_challenges_and_revises_the_draft(mykg, model):
    mykg("ingest", write("earlier.md", EARLIER), "--auto-accept-all")
    slate = node("decision:slate", "Use slate for the roof", "We chose slate for the roof.")
    hasty = node("decision:insulate", "Insulate the roof", "Should we insulate at the same time?")
    heavy = "slate is twice as heavy as tile"
    first = {
        "challenges": [{"target": hasty["id"], "problem": "It is only asked.", "withdraw": True}],
        "nodes": [{**slate, "label": "Use gold", "excerpt": "We chose gold for the roof."}],
        "points": [
            point("counterargument", "The rafters may not bear it.", heavy, slate["id"]),
            point("assumption", "Money is no object.", "We have plenty of money."),
            point(
                "conflicts", "Tile was chosen.", "We chose slate", "decision:use-tile-for-the-roof"
            ),
            point("agrees", "So it says.", "We chose slate", "decision:made-up"),
        ],
    }
    second = {
        "challenges": [],
        "nodes": [],
        "points": [point("question", "Who checks?* “Ines.” *", "the rafters are sound")],
    }
    model.script = [{"nodes": [slate, hasty], "edges": []}, first, Answer("{", end="cut"), second]
    failed = mykg(*DIVE, "--backend", "ollama", status=1).stderr
    assert "roof.md: the reply was cut off" in failed and not Path("dive").exists()
    result = mykg.json(*DIVE, "--backend", "ollama")
    assert (result["usage"]["calls"], result["usage"]["reused"]) == (1, 2)
    drafts = [call.text.partition("The draft:")[2] for call in model.calls]
    assert hasty["id"] in drafts[1] and hasty["id"] not in drafts[3]
    assert "may not bear it" in drafts[3] and "Thrown out last time" in drafts[3]
    found = sections()
    assert "*The rafters may not bear it.* “slate is twice" in found["Claims"]
    assert (
        "Insulate" not in found["Claims"]
        and r"*Who checks?\* “Ines.” \**" in found["Open questions"]
    )
    assert "It is only asked." in found["How the draft was challenged"]
    assert "*Tile was chosen.*" in found["May conflict with your graph"]
    assert (
        not re.search("gold|Money|So it says", "".join(found.values()))
        and len(result["refused"]) == 3
    )
    mykg("deep-dive", "add-to-graph", "dive", "--auto-accept-all")
    assert mykg.graph()["nodes"][slate["id"]]["label"] == slate["label"]
