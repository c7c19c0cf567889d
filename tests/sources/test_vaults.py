"""What Obsidian, Logseq, Org and Notion add to plain notes."""

from pathlib import Path

import pytest
from conftest import graph_of

from mygraph.reports.analytics.snapshot import load

WHEEL, SHED = "Wheel " + "1" * 32, "Shed meeting " + "2" * 32


@pytest.fixture
def take(memory):
    """Ingests and accepts these files. Gives the claims by label, and the links between labels."""

    def run(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        report = memory.ingest(*files, accept="all")
        assert not (report.refused or report.warned or report.errors)
        graph = graph_of(memory).store.read(load)
        links = {(graph.nodes[e.src].label, graph.nodes[e.dst].label) for e in graph.links}
        return {node.label: node for node in graph.claims.values()}, links

    return run


def test_front_matter_is_searched_and_a_query_is_not(take, memory):
    query = "```dataview\nLIST FROM #vases\n```\n"
    note = "---\nclient: Okafor Tiles\ntags: ['\"clay\"']\n---\n# Job {}\n\nCone six.\n\n" + query
    claims, _ = take({f"job{n}.md": note.format(n) for n in range(4)})
    assert [(hit.text, hit.line) for hit in memory.search("Okafor")] == [
        ("client: Okafor Tiles", 2)
    ] * 4
    assert "client: Okafor Tiles" in str(memory.context("Which jobs are for Okafor?"))
    assert "clay" in claims and not memory.search("vases")


def test_org(take, memory):
    claims, links = take(
        {
            "20240305101500-k.org": ':PROPERTIES:\n:ID: 7d\n:ROAM_ALIASES: "Big oven"\n:END:\n'
            "#+STARTUP: overview\n#+TITLE: Kiln\n#+filetags: :studio:clay:\n\n"
            "# Decision: a comment is no claim\n* NEXT Order the shelves :errand:\n"
            "* Notes\nDecision: put the vent by the [[id:8e][Wheel]].\n"
            "#+begin_example\nDecision: print the log\n#+end_example\n"
        }
    )
    topics = {"studio", "clay", "errand", "Wheel"}
    assert set(claims) == {"Kiln", "Order the shelves", "Put the vent by the Wheel", *topics}
    assert {("Kiln", topic) for topic in topics} <= links and claims["Kiln"].aliases == (
        "Big oven",
    )
    assert {hit.date for hit in memory.search("shelves")} == {"2024-03-05"}


def test_what_org_logs_prints_quotes_or_sets_aside_gives_no_claim(take):
    claims, _ = take(
        {
            "k.org": ":PROPERTIES:\n:ROAM_REFS: https://example.org\n:END:\n#+title: Kiln\n"
            '* DONE Measure the shed\n:LOGBOOK:\n- State "DONE" from "TODO" [2024-03-06 Wed]\n'
            ":END:\n** HOLD Ask the council about flues\n"
            "* KILL Build a chimney\n\n- [ ] Buy the red bricks\n"
            "* COMMENT Draft\n\nDecision: sell the wheel.\n"
            "* Notes\n#+RESULTS:\n: Decision: print the log\n\n"
            "#+begin_quote\nI prefer wood to gas.\n#+end_quote\n"
        }
    )
    assert set(claims) == {"Kiln", "Ask the council about flues"}


def test_logseq(take):
    claims, links = take(
        {
            "pages/k.md": "kept by:: Ines\ntags:: [[wood firing]]\ntitle:: Kiln\n\n"
            "- WAIT Hear from the gas fitter\n- IN-PROGRESS [#A] Build the chimney\n"
            "- CANCELLED Move the kiln\n\t- TODO Hire a crane\n- NEXT STEPS\n"
            "- #+BEGIN_QUOTE\n  I prefer wood to gas.\n  #+END_QUOTE\n"
        }
    )
    tasks = {label for label, node in claims.items() if node.is_task}
    assert tasks == {"Hear from the gas fitter", "Build the chimney"}
    assert ("Kiln", "wood-firing") in links and set(claims) == {*tasks, "Kiln", "wood-firing"}


def test_notion(take):
    _, links = take(
        {
            f"{SHED}.md": "# Shed meeting\n\nCreated: May 2, 2025 9:00 AM\n\nIt leaks.\n",
            f"{WHEEL}.md": "# Wheel\n\nFault: it\nsqueaks\nTags: tools, on loan\n"
            f"Kept in: ../Barn%20{'4' * 32}.md, https://www.notion.so/Back-room-{'5' * 32}\n"
            f"Seen at: Shed meeting (../{SHED.replace(' ', '%20')}.md), "
            f"Fair (https://www.notion.so/Fair-{'3' * 32}?pvs=21)\n\nIt wobbles.\n",
        }
    )
    linked = ("tools", "on-loan", "Shed", "Fair", "Barn", "Back room")
    assert links == {("Wheel", name) for name in linked}


def test_notes_of_one_name_are_two_and_the_first_keeps_its_id(take):
    first, _ = take({"studio/Plan.md": "# Plan\n\nDecision: build a second kiln.\n"})
    claims, links = take(
        {
            "stall/Plan.md": "# Plan\n\nDecision: sell mugs on Fridays.\n",
            "stall/Rota.md": "# Rota\n\nSee [[Plan]].\n",
            "stall plan.md": "# Stall plan\n\nSee [[studio/Plan]], [[In/Out tray]], [[CI/CD]].\n",
            "tray.md": "---\ntitle: In/Out tray\n---\nBy the door.\n",
        }
    )
    assert claims["Plan"].id == first["Plan"].id
    assert {("Sell mugs on Fridays", "stall/Plan"), ("Rota", "stall/Plan")} <= links
    assert {to for at, to in links if at == "Stall plan"} == {"Plan", "In/Out tray", "CI/CD"}
    again, links = take({"stall/Plan.md": "# Plan\n\nDecision: sell bowls on Sundays.\n"})
    assert again["stall/Plan"].id == claims["stall/Plan"].id
    assert ("Sell bowls on Sundays", "stall/Plan") in links


def test_names_that_differ_in_a_sign_stay_apart(take):
    names = ("F", "F#", "NET", ".NET")
    claims, _ = take({f"n{n}.md": f"# {name}\n\nIt will do.\n" for n, name in enumerate(names)})
    assert set(claims) == set(names)


def test_a_ticket_or_a_version_is_found_before_its_figures_in_another_order(take, memory):
    take(
        {
            "a.md": "KIL-0024 is the flue. Shelf 0042 is for KIL.\n\nWe run 4.1.12 there.\n",
            "b.md": "The door is KIL-0042, which nobody has seen to.\n\nWe run 4.12.1 in here.\n",
        }
    )
    assert {Path(memory.search(query)[0].path).name for query in ("KIL-0042", "4.12.1")} == {"b.md"}


def test_a_transcribers_aside_is_no_category(take):
    asides = ("crosstalk", "background noise", "Speaker 1")
    claims, _ = take({"a.md": "".join(f"- [{x}] then the glaze ran off the rim\n" for x in asides)})
    assert all(node.type == "topic" for node in claims.values())
