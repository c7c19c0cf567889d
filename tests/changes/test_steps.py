"""Review by steps: what a step holds, their order, and the keys at a real terminal."""

import pytest
from conftest import Terminal, candidates, node, store_of, write

from mygraph.changes.review.steps import steps_of

MINUTES = {
    "2023-01-10": "- Fence\n  - Decision: paint the fence green\n",
    "2024-03-05": "- Oven lease\n  - Decision: lease the oven for two years\n",
    "2024-03-12": "- Oven lease\n  - The dealer rang about the price.\n",
    "2024-03-19": """- Oven lease
  - Decision: lease the oven for five years
  - Action: Ines to sign the dealer's form
- Aprons
  - Decision: order blue aprons
  - Idea: print the logo on the pocket
""",
}


@pytest.fixture
def minutes():
    for day, text in MINUTES.items():
        write(f"minutes/{day}.md", f"Attendees: Ines Duarte, Kofi Mensah\n\n{text}")
    return "minutes"


def test_a_step_is_a_thread_or_a_note_and_the_old_come_last(memory, minutes):
    report, store = memory.ingest(minutes), store_of(memory)
    steps = store.read(lambda graph: steps_of(graph, store.inbox().waiting()))
    assert [(step.kind, len(step.claims), step.is_old) for step in steps] == [
        ("thread", 3, False), ("note", 2, False), ("markup", 2, False), ("note", 1, True),
    ]  # fmt: skip
    assert str(report.found) == str(report.waiting) == "6 claims and 2 names or links"


def test_a_long_note_is_cut_between_its_items(memory):
    topics = ("Roof", "Gate", "Shed")
    lines = (
        f"- {t}\n" + "".join(f"  - Decision: buy {n} planks\n" for n in "2345") for t in topics
    )
    memory.ingest(write("2024-03-05.md", "".join(lines)))
    store = store_of(memory)
    steps = store.read(lambda graph: steps_of(graph, store.inbox().waiting()))
    assert [len(step.claims) for step in steps] == [8, 4]


def test_a_whole_review_at_a_terminal(mykg, minutes):
    run = Terminal("ingest", minutes).answer("The dealer rang", "").answer("accept all", "r")
    run.answer("order blue aprons", "b").answer("two years", "a").answer(
        "Does claim 2 replace", "y"
    )
    run.answer("print the logo", "2").answer("accept 1, reject 1", "a").answer("2 people", "s")
    rest, status = run.answer("It can wait", "n").finish()
    assert status == 0 and "Accepted 4 claims" in rest and "rejected 1 claim" in rest
    nodes, edges = mykg.graph()["nodes"], mykg.graph()["edges"]
    assert nodes["decision:lease-the-oven-for-two-years"]["status"] == "superseded"
    # A claim's subject and owner came with it, and nothing else did.
    assert {edge["dst"] for edge in edges if edge["type"] in ("ABOUT", "INVOLVES")} == {
        "topic:oven-lease", "topic:aprons", "person:ines-duarte",
    }  # fmt: skip
    assert not any(key.startswith(("idea:", "person:kofi")) for key in nodes)
    assert "mykg review" not in mykg("context").stderr
    mykg("undo")
    assert mykg.graph()["nodes"] == {}


def test_one_claim_of_a_step_is_decided_inside_it_and_survives_quitting(mykg, minutes):
    mykg("ingest", minutes, "--no-review")
    assert "6 claims" in mykg("context").stderr
    assert mykg("context", "what is open?").stderr == ""
    run = Terminal("review").answer("accept all", "i").answer("back to the step", "a")
    run.answer("back to the step", "q").answer("accept all", "q").finish()
    assert mykg.claims() == {"decision:lease-the-oven-for-two-years", "topic:oven-lease"}


def test_a_step_shows_all_that_it_accepts_and_nothing_private(mykg):
    text = "Zed is leaving.\nWe use Postgres instead of MySQL.\n\nThe roof needs new tiles.\n"
    swapped = node(
        "decision:db", "We use MySQL instead of Postgres", "We use Postgres instead of MySQL"
    )
    file = candidates(
        [swapped, node("finding:roof", "The roof needs new tiles", "The roof needs new tiles")]
    )
    mykg("ingest", write("a.md", text), "--candidates-file", file, "--no-review")
    write("a.md", text.replace("Zed is leaving.", "<private>Zed is leaving.</private>"))
    # A claim stays off after a look inside, and R does nothing here.
    run = Terminal("review").answer("a.md", "1iq").answer("We use MySQL instead", "Ra")
    rest, _ = run.finish()
    assert "Zed" not in rest and mykg.claims() == {"finding:roof"}


def test_a_step_that_overfills_the_screen_keeps_its_number(mykg):
    things = "oak", "tar", "rope", "nails", "glue", "paint", "sand", "lime"
    lines = (f"- Decision: buy {f'{thing} of the best sort, ' * 6}today\n" for thing in things)
    write("2024-03-05.md", "".join(lines))
    run = Terminal("ingest", "2024-03-05.md").answer("1/1 ", "").answer("accept all", "a")
    rest, status = run.answer("1/1, continued", "").answer("accept all", "q").finish()
    assert status == 0 and "Accepted 4 claims" in rest
