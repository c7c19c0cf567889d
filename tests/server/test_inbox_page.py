"""The inbox page, in a real browser and against a real server."""

import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from browsing import assert_accessible, browser  # noqa: F401
from clients import connected, serving
from conftest import HOSTILE, MYKG, candidates, edge, node, store_of, write
from playwright.sync_api import expect

from mygraph import Memory
from mygraph.changes.agents import notes
from mygraph.changes.agents.agent import Agent
from mygraph.changes.review.browsing import step_list
from mygraph.changes.review.queue import Choice, Queue, ReviewFilter
from mygraph.core.candidates import Tie
from mygraph.core.errors import ConflictError
from mygraph.search import lookup
from mygraph.server.auth.token import load_token
from mygraph.store.publish import current_bytes

NOTE = """---
date: 2024-03-01
---
# Shed
## Roof
It rained all week.
We decided to use slate for the roof.
We want to finish the shed by June.
Maybe we will paint the door green.
Ana Ruiz lays the slate for the roof.
"""
SLATE, JUNE, GREEN = "Use slate for the roof", "Finish the shed by June", "Paint the door green"
CLAIMS = [
    node("decision:slate", SLATE, "We decided to use slate for the roof"),
    node("goal:june", JUNE, "We want to finish the shed by June", body="Before the rains."),
    node("idea:green", GREEN, "Maybe we will paint the door green"),
    node("person:ana", "Ana Ruiz", "Ana Ruiz", confidence="medium"),
]
LINKS = [edge("decision:slate", "INVOLVES", "person:ana", "Ana Ruiz lays the slate for the roof")]
SPACES = (f"space{number}" for number in itertools.count())


def stage(memory, text=NOTE, claims=CLAIMS, links=LINKS, name="shed.md", accept="none"):
    memory.ingest(write(name, text), candidates_file=candidates(claims, links), accept=accept)


def held(memory):
    claims = json.loads(b"".join(current_bytes(store_of(memory))))["nodes"].values()
    return {claim["label"]: claim["status"] for claim in claims if claim["type"] != "source"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One for all the tests, each of which has a space of its own."""
    home = tmp_path_factory.mktemp("server")
    graph, env = home / "graph.json", dict.fromkeys(("HOME", "USERPROFILE"), str(home))
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            for name in os.environ.keys() - {"PATH", "SYSTEMROOT"}:
                patch.delenv(name)
            process = stack.enter_context(serving("--graph", graph, env=env))
        process.graph = graph
        yield process


class Desk:
    """The page, and the space that it shows."""

    def __init__(self, page, server, memory, space):
        self.page, self.memory, self.address = page, memory, server.at(f"/inbox?topic={space}")
        self.card, self.space = page.locator("#card"), space
        self.verdicts, self.count = page.locator("#verdicts"), page.locator("#bulk p")
        self.said, self.rows = page.get_by_role("status"), page.get_by_role("listitem")
        self.dialog, self.faults = page.get_by_role("dialog"), []
        page.on("console", lambda message: self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(error))

    def open(self):
        self.page.goto(self.address)

    def press(self, key, on):
        expect(self.card).to_contain_text(on)
        expect(self.verdicts).to_have_attribute("aria-busy", "false")
        self.page.keyboard.press(key)

    def confirm(self, button):
        self.dialog.get_by_role("button", name=button, exact=True).click()

    def choose(self, facet, value):
        self.page.get_by_label(f"Filter by {facet}").select_option(value)

    def remember(self, text, *links):
        return notes.remember(Agent(store_of(self.memory), "scribe", "direct"), text, "", [*links])

    @contextmanager
    def unaware(self):
        """The page does not learn of changes."""
        stamp = {"stamp": Queue(store_of(self.memory)).stamp}
        self.page.route("**/api/inbox/stamp?*", lambda route: route.fulfill(json=stamp))
        yield
        self.page.unroute("**/api/inbox/stamp?*")


@pytest.fixture
def desk(browser, server):  # noqa: F811
    expect.set_options(timeout=20_000)
    space = next(SPACES)
    with Memory.open(server.graph, space=space) as memory, browser.new_context() as context:
        desk = Desk(context.new_page(), server, memory, space)
        yield desk
        assert desk.faults == []


def claim_of(memory, claim_id):
    return store_of(memory).read(lambda graph: graph.node(claim_id))


def test_a_models_claims_are_one_step_with_its_links_and_a_verdict_can_be_changed(desk):
    stage(desk.memory)
    desk.open()
    expect(desk.count).to_have_text(f"1 step{store_of(desk.memory).inbox().tally()}")
    # Each claim stands under its words, and no line of the note is given twice.
    in_order = [
        "all week",
        "We decided",
        SLATE,
        "involves Ana Ruiz",
        "We want",
        JUNE,
        "Maybe",
        GREEN,
    ]
    expect(desk.card).to_contain_text(re.compile(".*".join(in_order), re.DOTALL))
    assert desk.card.inner_text().count("We want to finish") == 1
    expect(desk.card).to_contain_text("less sure than the claim: the sentence says “Maybe”")
    note = desk.card.get_by_role("link", name="shed.md:").first.evaluate("it => it.href")
    assert "We decided" in desk.page.request.get(note).text().partition("id=here")[2]
    desk.press("2", on=SLATE)
    expect(desk.verdicts).to_contain_text("Accept 2 claims, reject 1 claim")
    assert_accessible(desk.page)
    desk.page.set_viewport_size({"width": 360, "height": 640})
    assert desk.page.evaluate("document.documentElement.scrollWidth") == 360
    desk.press("a", on=SLATE)
    expect(desk.said).to_contain_text("There is more to read")  # The warning is below the edge.
    desk.card.focus()
    for _ in range(3):
        desk.page.keyboard.press("Space")
    desk.press("a", on=SLATE)
    expect(desk.said).to_contain_text("Accepted 2 claims, rejected 1 claim")
    expect(desk.page.get_by_text("Nothing waits for you")).to_be_visible()
    assert held(desk.memory) == dict.fromkeys((SLATE, GREEN, "Ana Ruiz"), "accepted")
    assert len(lookup.path(store_of(desk.memory), "decision:slate", "person:ana")) == 2

    desk.page.keyboard.press("h")
    expect(desk.dialog).to_contain_text("accepted 2 claims, rejected 1 claim")
    assert_accessible(desk.page)
    desk.confirm(f"Retract “{GREEN}”")
    expect(desk.dialog).to_contain_text("changed since")
    desk.page.keyboard.type("june shed")
    expect(desk.dialog).not_to_contain_text(SLATE)
    desk.confirm(f"Put back “{JUNE}”")
    desk.confirm("Close")
    desk.press("a", on=JUNE)
    expect(desk.said).to_contain_text("Accepted 1 claim")
    assert (held(desk.memory)[JUNE], held(desk.memory)[GREEN]) == ("accepted", "retracted")


def test_claims_are_edited_merged_and_tied_in_one_verdict(desk):
    stage(desk.memory, claims=CLAIMS[:2], links=[], accept="all")
    no, soon = "Do not use slate for the roof", "Finish the shed by June or so"
    tin = "Ana Ruiz orders tin sheets"
    later = [node("decision:no", no, no), node("goal:soon", soon, soon), node("idea:tin", tin, tin)]
    links = [edge("idea:tin", "SERVES", "goal:june", tin)]
    stage(desk.memory, f"{no}.\n\n{soon}.\n\n{tin}.", later, links, "2024-04-01.md")
    desk.open()
    desk.card.get_by_label(f"Seems to replace “{SLATE}” (2024-03-01)").check()
    desk.card.get_by_label(f"Merge into “{JUNE}”").check()
    desk.card.get_by_label(f"Edit “{tin}”").click()
    expect(desk.dialog.get_by_label("Owners")).to_be_hidden()
    desk.dialog.get_by_label("Type").select_option("goal")
    desk.dialog.get_by_label("It is").select_option("open")
    desk.dialog.get_by_label("Owners").fill("Ana Ruiz")
    desk.dialog.get_by_label("Due").fill("2024-05-01")
    assert_accessible(desk.page)
    desk.dialog.get_by_label("Wording").fill(" ")
    desk.confirm("Save")
    expect(desk.dialog.get_by_role("alert")).to_contain_text("The edit is refused")
    desk.faults[:] = [fault for fault in desk.faults if "400" not in str(fault)]
    desk.dialog.get_by_label("Wording").fill("Order tin sheets")
    desk.page.keyboard.press("Enter")
    expect(desk.card).to_contain_text("Due 2024-05-01")
    desk.page.reload()
    expect(desk.verdicts).to_contain_text("Accept 3 claims, merge 1, retire 1")
    desk.press("a", on="Order tin sheets")
    expect(desk.said).to_contain_text("Accepted 3 claims")
    now = {SLATE: "superseded", **dict.fromkeys((JUNE, no, "Order tin sheets"), "accepted")}
    assert held(desk.memory) == now
    task = claim_of(desk.memory, "goal:order-tin-sheets")
    assert (task.is_task, task.owners, task.due) == (True, ("Ana Ruiz",), "2024-05-01")
    assert len(lookup.path(store_of(desk.memory), task.id, "goal:june")) == 2
    assert len(store_of(desk.memory).read(lambda graph: graph.mentions("goal:june"))) == 2
    desk.page.keyboard.press("Control+z")
    desk.press("a", on=no)  # The tie went with the undo.
    expect(desk.said).to_contain_text(re.compile("^Accepted 3 claims"))
    assert held(desk.memory)[SLATE] == "accepted"


def test_search_filters_and_bulk_verdicts_cover_what_they_say(desk):
    stage(desk.memory)
    for name in ("pond", "lawn", "hedge"):
        words = f"We want a {name}"
        stage(desk.memory, words, [node(f"goal:{name}", f"A {name}", words)], [], f"{name}-plan.md")
    desk.open()
    for words, label in (("roof SLATE", SLATE), ("lawn-plan.md", "A lawn")):
        desk.page.get_by_role("searchbox").fill(words)
        expect(desk.rows).to_have_text([re.compile(label)])
    desk.page.reload()
    expect(desk.count).to_have_text("1 step matches1 claim")
    desk.press("Escape", on="A lawn")
    expect(desk.rows).to_have_count(4)
    desk.page.get_by_label("Filter by type").focus()
    desk.page.keyboard.type("d\n")
    desk.press("R", on=SLATE)
    expect(desk.dialog).to_contain_text("Reject all with type “decision”?")
    desk.page.keyboard.press("Enter")  # cancels
    desk.press("r", on=SLATE)
    expect(desk.said).to_contain_text("Rejected 1 claim")
    desk.page.keyboard.press("Escape")
    expect(desk.count).to_have_text("4 steps5 claims")  # Its link and Ana have gone with it.
    desk.rows.first.get_by_role("checkbox").click()
    desk.rows.nth(2).get_by_role("button").click(modifiers=["Shift"])
    expect(desk.count).to_contain_text("3 steps selected")
    desk.page.keyboard.press("Escape")
    desk.page.keyboard.press("A")
    expect(desk.dialog).to_contain_text("Left out: 1 claim that must be read first")
    desk.confirm("Accept 4 claims")
    expect(desk.said).to_contain_text("Accepted 4 claims. Left out: 1 claim")
    assert held(desk.memory).keys() == {JUNE, "A pond", "A lawn", "A hedge"}


def test_a_step_is_titled_by_its_matter_and_not_by_a_templates_heading(memory):
    ticket = "[shop#12](https://github.com/ana/shop/issues/12)"
    days = {
        "05": f"- ~~Cellar pump leaks {ticket}~~\n  - Decision: replace the seal of the pump.\n",
        "12": f"- Action items\n  - [ ] Ana to ring a plumber about {ticket}\n",
        "19": "## Action items\n\n- [ ] Ben to order rye flour from the mill\n",
        "26": "## Action items\n\n- [ ] Ben to order rye flour from the mill again\n",
    }
    for day, text in days.items():
        write(f"notes/2024-03-{day}.md", text)
    memory.ingest("notes")
    queue = Queue(store_of(memory))
    listed = store_of(memory).read(lambda g: step_list(g, queue.backlog(g), ReviewFilter(), 9))
    titles = {row.title for row in listed.rows if row.day}
    assert titles == {"Cellar pump leaks shop#12", "Ben to order rye flour from the mill again"}


def test_the_markup_is_one_step_that_can_be_looked_into(desk):
    links = " ".join(f"[[Plot {number}]]" for number in range(12))
    desk.memory.ingest(write("plots.md", f"# Plots\n\nSee {links}.\n"))
    tally = store_of(desk.memory).inbox().tally()
    desk.open()
    expect(desk.verdicts).to_contain_text(f"Accept {tally}")
    desk.card.get_by_role("button", name="Look inside").click()
    desk.card.get_by_role("checkbox", name=re.compile(r"^\w+ ?Plot 7")).first.uncheck()
    desk.press("a", on="Plot 7")
    expect(desk.page.get_by_text("Nothing waits for you")).to_be_visible()
    assert "Plot 6" in held(desk.memory) and "Plot 7" not in held(desk.memory)


def test_names_that_have_left_their_note_are_not_counted_as_claims(desk):
    desk.memory.ingest(write("plots.md", "See [[Pond]].\n\nDecision: Sow rye in autumn.\n"))
    tally = store_of(desk.memory).inbox().tally()
    write("plots.md", "Decision: Sow rye in autumn.\n")
    desk.open()
    desk.page.get_by_role("searchbox").fill("plots.md")
    expect(desk.count).to_have_text(f"2 steps match{tally}")
    desk.page.keyboard.press("Enter")
    desk.press("R", on="Sow rye")
    expect(desk.dialog).to_contain_text(re.compile("Left out: . names? or links? no longer"))


def test_verdicts_mix_with_a_watchers_saves(browser, mykg, memory):  # noqa: F811
    text = "Decision: Replace the oven in March.\n\n- [ ] Order flour\n- [ ] Mend the gutter\n"
    march, june = "Replace the oven in March", "Replace the oven in June"
    memory.ingest(write("notes/notes.md", text).parent)
    with serving("--watch", "notes") as process, browser.new_context() as context:
        desk = Desk(context.new_page(), process, memory, "default")
        desk.open()
        desk.press("1", on=march)
        write("notes/notes.md", f"Goal: Stay dry all winter.\n\n{text}")
        news = desk.page.locator("#news")
        expect(news).to_contain_text("notes.md. New here: 1 claim.")
        expect(desk.verdicts).to_contain_text("Accept 3 claims, reject 1 claim")
        desk.press("2", on="Stay dry")
        desk.press("a", on="Stay dry")
        expect(desk.said).to_contain_text("Accepted 4 claims")
        write("notes/notes.md", "Decision: Replace the oven in June.\n\n- [x] Order flour\n")
        expect(news).to_contain_text("Your notes no longer say 3 things")  # Not the ticked task.
        desk.press("A", on="no longer in notes.md")
        expect(desk.dialog).to_contain_text("Left out: 3 claims that you accepted")
        desk.page.keyboard.press("y")
        expect(desk.said).to_contain_text("Accepted 2 claims")
        for key, label, told in (("c", "Mend", "Marked done"), ("r", march, "Dropped")):
            desk.rows.filter(has_text=label).get_by_role("button").click()
            expect(desk.verdicts).to_contain_text(re.compile("Keep.*Drop"))
            desk.press(key, on=label)
            expect(desk.said).to_contain_text(told)
        desk.press("a", on="Stay dry")
        expect(desk.said).to_contain_text("Kept")
        assert (held(memory)[march], held(memory)[june]) == ("retracted", "accepted")
        assert all(
            claim_of(memory, f"goal:{t}").is_done for t in ("order-flour", "mend-the-gutter")
        )
        write(
            "notes/notes.md", "Idea: Rye.\n\nDecision: Replace the oven in June.\n- [x] Order flour"
        )
        expect(desk.card).to_contain_text("Rye")
        desk.page.reload()
        for told in ("Kept", "Dropped", "Marked done", "Accepted 2", "Accepted 4"):
            desk.page.get_by_role("button", name="Undo").click()
            expect(desk.said).to_contain_text(f"Undone: {told}")
    assert held(memory) == {} and memory.search("Rye")


def test_a_verdict_falls_only_on_what_was_shown(desk):
    stage(desk.memory, claims=CLAIMS[:2], links=[])
    stage(
        desk.memory, "We want a pond", [node("goal:pond", "A pond", "We want a pond")], [], "b.md"
    )
    desk.open()
    expect(desk.said).to_contain_text("Notes are not being watched")
    desk.rows.filter(has_text="A pond").get_by_role("button").click()
    desk.press("Shift", on="A pond")
    desk.page.context.set_offline(True)
    desk.page.keyboard.press("a")
    expect(desk.page.get_by_role("alert")).to_contain_text("The server does not answer")
    expect(desk.said).to_contain_text("may not have been saved")
    desk.page.context.set_offline(False)
    desk.faults[:] = []
    desk.press("Shift", on="A pond")
    burst = """repeat => [..."aaara"].forEach(
        key => dispatchEvent(new KeyboardEvent("keydown", {key, repeat})))"""
    desk.page.evaluate(burst, False)
    expect(desk.said).to_contain_text("Accepted 1 claim")
    desk.press("Shift", on=SLATE)
    desk.page.evaluate(burst, True)
    with desk.unaware():
        stage(desk.memory, claims=[CLAIMS[0], CLAIMS[1] | {"body": "At any price."}], links=[])
        write("shed.md", NOTE.replace("use slate", "use tin"))
        desk.press("a", on=SLATE)
        expect(desk.said).to_contain_text("Nothing was decided")
        expect(desk.card).to_contain_text("At any price.")
    expect(desk.card).to_contain_text("No longer in the note: shed.md no longer says this")
    expect(desk.verdicts).to_contain_text("Accept 1 claim, reject 1 claim")
    assert held(desk.memory).keys() == {"A pond"}
    desk.faults[:] = [fault for fault in desk.faults if "DISCONNECTED" not in str(fault)]


def test_agents_words_arrive_without_moving_the_step_and_are_accepted_only_as_read(desk):
    stage(desk.memory, claims=CLAIMS[:1], links=[], accept="all")
    chat = "User: What goes on the roof?\n\nAssistant: Use tin for the roof.\n\nUser: Too loud.\n"
    stage(desk.memory, chat * 2, [node("idea:tin", "Use tin", "Use tin for the roof")], [], "c.md")
    desk.open()
    expect(desk.card).to_contain_text(re.compile("assistant.*not your words.*Too loud", re.DOTALL))
    long = "Slate is heavy. " + "And so on, and so forth. " * 40 + "Sell the house."
    desk.remember(long)
    expect(desk.rows).to_have_count(2)
    desk.page.set_viewport_size({"width": 800, "height": 400})
    desk.press("k", on="Use tin")
    desk.press("a", on="Written by agent scribe")
    expect(desk.said).to_contain_text("There is more to read")
    with desk.unaware():
        desk.remember(long, ("CHALLENGES", "decision:slate"))
        desk.card.evaluate("card => card.scrollTo(0, card.scrollHeight)")
        desk.press("a", on="Slate is heavy")
        expect(desk.said).to_contain_text("changed since it was shown")
        expect(desk.card).to_contain_text("CHALLENGES")
    desk.page.set_viewport_size({"width": 1280, "height": 720})
    desk.remember("We decided to use thatch", ("SUPERSEDES", "decision:slate"))
    desk.rows.filter(has_text="Replace").get_by_role("button").click()
    desk.press("a", on="Proposed by scribe")
    expect(desk.said).to_contain_text("Accepted 1 proposal")
    assert held(desk.memory)[SLATE] == "superseded"


def test_hostile_text_is_shown_as_text_and_the_routes_refuse_bad_input(desk, server):
    claim = node("idea:odd", HOSTILE, "the quote is here", body=HOSTILE)
    text = f"# {HOSTILE}\n{HOSTILE} the quote is here {HOSTILE}"
    stage(desk.memory, text, [claim], [], "a&'b.md")
    desk.open()
    for place in (desk.card.locator(".claim"), desk.card.locator("blockquote"), desk.rows):
        expect(place).to_contain_text("<img src=x onerror=")
    api, token = f"{server.url}/api/inbox", desk.page.locator("body").get_attribute("data-token")
    get, post = desk.page.request.get, desk.page.request.post
    for query in ("kind=odd", "limit=-1", "limit=x"):
        assert get(server.at(f"/api/inbox?{query}")).status == 400
    headers, verdict = {"X-Mykg-Token": token}, {"shown": {"no-such": 1}, "action": "accept"}
    assert post(f"{api}/decide", data=verdict).status == 403
    assert post(f"{api}/decide", data=verdict, headers=headers).json()["left"] == 1
    assert post(f"{api}/decide", data=verdict | {"action": "odd"}, headers=headers).status == 400
    assert post(f"{api}/undo", data={"changes": ["abcd"]}, headers=headers).status == 409
    (key,) = Queue(store_of(desk.memory)).listing(ReviewFilter(), 0, 0).keys
    for edit in ({"excerpt": "x"}, {"type": "odd"}, {"due": "soon"}, {"owners": 3}):
        address, data = f"{api}/edit?topic={desk.space}", {"key": key, "edit": edit}
        assert post(address, data=data, headers=headers).status == 400
    desk.press("r", on="<script>")
    expect(desk.said).to_contain_text("Rejected")
    desk.page.keyboard.press("h")
    expect(desk.dialog).to_contain_text("<img src=x onerror=")
    assert desk.page.evaluate("[window.hacked, document.images.length]") == [None, 0]


def test_a_verdict_holds_though_the_inbox_file_kept_its_time(memory, mykg):
    stage(memory, claims=CLAIMS[1:2], links=[])
    shown = Queue(store_of(memory)).listing(ReviewFilter(), 0, 1)
    before = (inbox := mykg.sidecar / "inbox/inbox.sqlite").stat()
    stage(memory, claims=[CLAIMS[1] | {"body": "Before the snows."}], links=[])
    os.utime(inbox, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Queue(store_of(memory)).decide(shown.keys, shown.version, "accept").left == 1
    assert held(memory) == {}


def test_a_tie_must_be_on_offer_and_an_old_verdict_can_be_undone(memory):
    stage(memory, claims=CLAIMS[:1], links=[], accept="all")
    stage(memory, claims=CLAIMS[1:2], links=[])
    queue = Queue(store_of(memory))
    shown, tie = (
        queue.listing(ReviewFilter(), 0, 1),
        Tie("goal:june", "SUPERSEDES", "decision:slate"),
    )
    assert (
        queue.decide(shown.keys, shown.version, "accept", {shown.keys[0]: Choice(tie=tie)}).left
        == 1
    )
    done = queue.decide(shown.keys, shown.version, "reject")
    for number in range(20):
        memory.add(write(f"{number}.md", f"Note {number}"))
    assert queue.undo(done.changes).candidates == store_of(memory).inbox().count() == 1
    with pytest.raises(ConflictError, match="already undone"):
        queue.undo(done.changes)


def test_review_web_opens_the_inbox_of_a_space(browser, mykg):  # noqa: F811
    with Memory.open(mykg.path, space="shed") as memory:
        stage(memory)
    script = write("browser.py", "import sys; open('opened', 'w').write(sys.argv[1])")
    env = os.environ | {"BROWSER": f"{sys.executable} {script} %s"}
    command = [*MYKG, "review", "--web", "--space", "shed"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            address = re.search(r"(http://127.0.0.1:\d+)/\S+", process.stderr.readline())
            with browser.new_context() as context:
                (page := context.new_page()).goto(address[0])
                expect(page.locator("#card")).to_contain_text(SLATE)
            with connected(f"{address[1]}/mcp?token={load_token()}") as agent:
                assert agent.call("remember", text="Slate is heavy").is_error
            opened, deadline = script.with_name("opened"), time.monotonic() + 30
            while not (opened.exists() and opened.read_text()) and time.monotonic() < deadline:
                time.sleep(0.05)
            given = opened.read_text()
            assert load_token() not in given
            folder = Path(given.removeprefix("file://")).parent
            assert folder.stat().st_mode & 0o077 == 0
            with browser.new_context() as context:
                (page := context.new_page()).goto(given)
                page.wait_for_url(address[0])
                expect(page.locator("#card")).to_contain_text(SLATE)
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read() and process.wait() == 0
    assert not folder.exists()


@pytest.mark.parametrize("more", ["--json", "--auto-accept-all", "links.json"])
def test_review_web_takes_no_other_way_to_decide(mykg, more):
    assert "--web shows the inbox" in mykg("review", "--web", more, status=2).stderr
