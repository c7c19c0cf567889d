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
from browsing import browser  # noqa: F401
from clients import connected, serving
from conftest import HOSTILE, MYKG, candidates, edge, node, store_of, write
from playwright.sync_api import expect

from mygraph import Memory
from mygraph.changes.agents import notes
from mygraph.changes.agents.agent import Agent
from mygraph.changes.review.queue import Queue, ReviewFilter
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
        self.card, self.title = page.locator("#card"), page.locator("#card h2")
        self.said, self.rows = page.get_by_role("status"), page.get_by_role("listitem")
        self.dialog, self.faults = page.get_by_role("dialog"), []
        page.on("console", lambda message: self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(error))

    def open(self):
        self.page.goto(self.address)

    def press(self, key, on):
        expect(self.title).to_contain_text(on)
        expect(self.page.locator("#verdicts")).to_have_attribute("aria-busy", "false")
        self.page.keyboard.press(key)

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


def test_a_card_shows_the_quote_in_its_source_and_explains_a_warning(desk):
    stage(desk.memory)
    desk.open()
    expect(desk.card.locator("mark")).to_have_text("We decided to use slate for the roof")
    expect(desk.card.locator("blockquote")).to_contain_text(
        re.compile(r"all week.\s+We.*\s+We want")
    )
    expect(desk.card.locator("figcaption")).to_have_text("shed.md:7Shed › Roof")
    desk.press("j", on=SLATE)
    expect(desk.card).to_contain_text("Before the rains.")
    desk.press("s", on=JUNE)
    expect(desk.card).to_contain_text("less sure than the claim: the sentence says “Maybe”")
    desk.press("?", on=GREEN)
    expect(desk.dialog).to_contain_text("Undo the last verdict")
    desk.page.keyboard.press("a")
    desk.page.keyboard.press("Escape")
    desk.page.set_viewport_size({"width": 360, "height": 700})
    assert desk.page.evaluate("document.documentElement.scrollWidth") == 360
    expect(desk.page.get_by_role("button", name="Accept", exact=True)).to_be_in_viewport()
    assert held(desk.memory) == {}


def test_a_chat_shows_the_speaker_and_the_reply(desk):
    chat = "User: What goes on the roof?\n\nAssistant: Use slate for the roof.\n\nUser: Too dear.\n"
    stage(desk.memory, chat * 2, [node("decision:slate", SLATE, SLATE)], [])
    desk.open()
    expect(desk.card.locator("figcaption")).to_contain_text("assistant")
    expect(desk.card).to_contain_text("These are not your words")
    expect(desk.card.locator(".reply")).to_contain_text("Too dear.")


def test_keys_clear_the_inbox_and_undo_brings_it_back(desk):
    stage(desk.memory)
    desk.open()
    for key, label in zip("araaa", (SLATE, JUNE, GREEN, "Ana Ruiz", "involves"), strict=True):
        desk.press(key, on=label)
    expect(desk.page.get_by_text("Nothing waits for you")).to_be_visible()
    assert held(desk.memory) == dict.fromkeys((SLATE, GREEN, "Ana Ruiz"), "accepted")
    assert len(lookup.path(store_of(desk.memory), "decision:slate", "person:ana")) == 2
    for key in ("b", "Control+z", "b", "b"):
        desk.page.keyboard.press(key)
    desk.press("a", on=JUNE)
    expect(desk.said).to_contain_text(f"Accepted “{JUNE}”")
    assert held(desk.memory).keys() == {SLATE, JUNE} and store_of(desk.memory).inbox().count() == 3


def test_fast_and_held_keys_fall_on_no_unseen_card(desk):
    stage(desk.memory)
    desk.open()
    desk.press("Shift", on=SLATE)
    burst = """repeat => [..."aaara"].forEach(
        key => dispatchEvent(new KeyboardEvent("keydown", {key, repeat})))"""
    desk.page.evaluate(burst, False)
    desk.press("Shift", on=JUNE)
    desk.page.evaluate(burst, True)
    desk.press("j", on=JUNE)
    expect(desk.said).to_contain_text("Accepted")
    assert held(desk.memory).keys() == {SLATE} and store_of(desk.memory).inbox().count() == 4


def test_filters_count_and_a_link_names_the_end_that_it_lacks(desk):
    stage(desk.memory)
    stage(
        desk.memory, "We want a pond.", [node("goal:pond", "A pond", "We want a pond")], [], "b.md"
    )
    desk.open()
    desk.choose("type", "goal")
    expect(desk.rows).to_have_count(2)
    sources = desk.page.get_by_label("Filter by source").get_by_role("option")
    expect(sources).to_have_text(["Any source", "shed.md (1)", "b.md (1)"])
    desk.choose("source", "b.md")
    desk.press("Escape", on="A pond")
    expect(desk.rows).to_have_count(6)
    desk.choose("confidence", "medium")
    expect(desk.rows).to_have_text([re.compile(GREEN), re.compile("Ana Ruiz")])
    desk.page.keyboard.type("/rar")
    expect(desk.card).to_contain_text("Nothing matches.")
    desk.card.get_by_role("button", name="Clear the filters").click()
    desk.choose("type", "link")
    desk.press("a", on="involves")
    expect(desk.said).to_have_text("Accept both ends of this link first.")
    desk.card.locator(".remark", has_text="“Ana Ruiz”").get_by_role("button").click()
    expect(desk.title).to_have_text("Ana Ruiz")
    assert store_of(desk.memory).inbox().count() == 6


def test_bulk_verdicts_are_confirmed_and_spare_what_has_a_warning(desk):
    stage(desk.memory)
    desk.open()
    desk.press("A", on=SLATE)
    expect(desk.dialog).to_contain_text("Left out: 1 candidate")
    desk.dialog.get_by_role("button", name="Cancel").click()
    desk.press("A", on=SLATE)
    desk.dialog.get_by_role("button", name="Accept 4 items").click()
    expect(desk.said).to_contain_text("Accepted 4 items. Left out: 1 candidate")
    assert held(desk.memory).keys() == {SLATE, JUNE, "Ana Ruiz"}
    desk.press("b", on=GREEN)
    desk.press("x", on=SLATE)
    desk.press("x", on=JUNE)
    desk.press("R", on=GREEN)
    desk.page.keyboard.press("Enter")
    expect(desk.said).to_contain_text("Rejected 2 items.")
    expect(desk.rows).to_have_count(2)  # The link has gone with its end.
    desk.press("x", on=GREEN)
    desk.page.keyboard.press("A")
    desk.dialog.get_by_role("button", name="Accept 1 item").click()
    expect(desk.said).to_contain_text("Accepted")
    expect(desk.rows).to_have_count(1)
    assert held(desk.memory).keys() == {GREEN}


def test_a_long_list_is_read_as_far_as_it_is_used(desk):
    names = [f"Plot {number:03}" for number in range(130)]
    plots = [node(f"topic:{name[-3:]}", name, name) for name in names]
    stage(desk.memory, "\n\n".join(names), plots, [])
    desk.open()
    expect(desk.rows).to_have_count(100)
    desk.rows.last.get_by_role("button").click()
    expect(desk.rows).to_have_count(130)
    desk.press("j", on="Plot 099")
    expect(desk.rows.nth(100)).to_be_in_viewport()
    desk.press("A", on="Plot 100")
    desk.page.keyboard.press("Enter")
    expect(desk.said).to_contain_text("Accepted 130 items.")


def test_an_agents_note_and_proposal_arrive_without_moving_the_card(desk, server):
    with Memory.open(server.graph) as memory, connected(server.at("/mcp"), "scribe") as agent:
        stage(memory, claims=CLAIMS[:1], links=[], accept="all")
        stage(memory, claims=CLAIMS[1:2], links=[])
        desk.page.goto(server.at("/inbox"))
        expect(desk.title).to_have_text(JUNE)
        links = [{"type": "SUPERSEDES", "to": "decision:slate"}]
        agent.remember(text="We decided to use tin instead", links=links)
        expect(desk.rows).to_have_count(3)
        desk.press("k", on=JUNE)
        expect(desk.card).to_contain_text(re.compile("Written by .*scribe"))
        desk.page.keyboard.type("k")
        expect(desk.card).to_contain_text("Proposed by scribe")
        desk.press("a", on=f"Replace “{SLATE}” with")
        expect(desk.said).to_contain_text("Accepted")
        assert held(memory)[SLATE] == "superseded"


def test_candidates_arrive_though_the_graph_has_not_changed(desk):
    stage(desk.memory, claims=CLAIMS[1:2], links=[])
    desk.open()
    expect(desk.title).to_have_text(JUNE)
    version = store_of(desk.memory).version
    stage(desk.memory)
    expect(desk.rows).to_have_count(5)
    expect(desk.title).to_have_text(JUNE)
    assert store_of(desk.memory).version == version


def test_words_that_are_gone_can_be_kept_or_dropped(desk):
    stage(desk.memory, claims=CLAIMS[:2], links=[], accept="all")
    desk.memory.add(write("shed.md", "# Shed\nIt has been sold.\n"))
    desk.open()
    expect(desk.card).to_contain_text("No longer in shed.md")
    expect(desk.card).to_contain_text("rejecting retracts it")
    desk.press("a", on=SLATE)
    desk.press("r", on=JUNE)
    expect(desk.page.get_by_text("Nothing waits for you")).to_be_visible()
    assert held(desk.memory) == {SLATE: "accepted", JUNE: "retracted"}


def test_a_bulk_verdict_covers_what_was_accepted_only_when_it_names_it(desk):
    desk.memory.ingest(write("notes.md", "Decision: Replace the oven in March."), accept="all")
    desk.memory.ingest(write("notes.md", "Decision: Replace the oven in June."))
    march, june = "Replace the oven in March", "Replace the oven in June"
    desk.open()
    for key, done, after in (("R", "Rejected", {}), ("A", "Accepted", {june: "accepted"})):
        desk.press(key, on=june)
        expect(desk.dialog).to_contain_text("Left out: 1 item that you accepted")
        desk.page.keyboard.press("Enter")
        expect(desk.said).to_contain_text(re.compile(f"{done} 1 item.*old words stay current"))
        assert held(desk.memory) == {march: "accepted", **after}
        desk.press("b", on=march)
    desk.press("Shift", on=june)
    desk.choose("kind", "gone")
    desk.card.focus()
    desk.press("R", on=march)
    expect(desk.dialog).to_contain_text(re.compile("kind “gone”.*Drops 1 item.*is retracted"))
    desk.page.keyboard.press("Enter")
    expect(desk.said).to_contain_text("Rejected 1 item.")
    assert held(desk.memory) == {march: "retracted"}


def test_words_that_left_the_note_on_disk_are_accepted_only_after_a_warning(desk):
    stage(desk.memory, claims=CLAIMS[:2], links=[])
    desk.open()
    desk.press("Shift", on=SLATE)
    write("shed.md", NOTE.replace("use slate", "use tin"))
    desk.press("a", on=SLATE)
    expect(desk.said).to_contain_text("has left its note since it was shown")
    expect(desk.card).to_contain_text("No longer in the note: shed.md no longer says this")
    desk.press("A", on=SLATE)
    expect(desk.dialog).to_contain_text("Left out: 1 candidate whose words have left")
    desk.page.keyboard.press("Enter")
    expect(desk.said).to_contain_text("Accepted 1 item.")
    assert held(desk.memory).keys() == {JUNE}
    desk.press("a", on=SLATE)
    expect(desk.said).to_contain_text(f"Accepted “{SLATE}”")


def test_undo_outlasts_saves_and_a_reload_under_watch(browser, mykg, memory):  # noqa: F811
    text = "Decision: Use slate.\n\nDecision: Use oak.\n\nDecision: Use lime.\n"
    memory.ingest(write("notes/notes.md", text).parent)
    with serving("--watch", "notes") as process, browser.new_context() as context:
        desk = Desk(context.new_page(), process, memory, "default")
        desk.open()
        desk.press("r", on="Use slate")
        desk.press("a", on="Use oak")
        expect(desk.said).to_contain_text("Accepted")
        write("notes/notes.md", f"Goal: Stay dry all winter.\n\n{text}")
        expect(desk.rows).to_have_count(2)
        desk.page.reload()
        desk.press("b", on="Use lime")
        expect(desk.said).to_have_text("Undone: Accepted “Use oak”.")
        assert "Back in the inbox: 1 candidate" in mykg("undo").stdout
        expect(desk.rows).to_have_count(4)
    assert held(memory) == {} and memory.search("winter")


def test_a_reversal_is_offered_and_an_undo_forgets_it(desk):
    stage(desk.memory, claims=CLAIMS[:2], links=[], accept="all")
    no, soon = "Do not use slate for the roof", "Finish the shed by June or so"
    later = [node("decision:no-slate", no, no), node("goal:soon", soon, soon)]
    stage(desk.memory, f"{no}.\n\n{soon}.", later, [], "later.md")
    desk.open()
    expect(desk.card).to_contain_text(f"Seems to reverse “{SLATE}” (2024-03-01)")
    desk.press("u", on=no)
    expect(desk.card).to_contain_text(f"Like a claim that you have: “{JUNE}”")
    expect(desk.said).to_contain_text("Accepted")
    assert held(desk.memory)[SLATE] == "superseded"
    desk.press("b", on=soon)
    desk.press("a", on=no)
    expect(desk.said).to_have_text(f"Accepted “{no}”.")
    assert held(desk.memory)[SLATE] == "accepted"


def test_a_candidate_that_was_reworded_after_it_was_shown_is_not_accepted(desk):
    stage(desk.memory, claims=CLAIMS[:1], links=[])
    desk.open()
    expect(desk.title).to_have_text(SLATE)
    with desk.unaware():
        stage(desk.memory, claims=[CLAIMS[0] | {"body": "At any price."}], links=[])
        desk.press("a", on=SLATE)
        expect(desk.said).to_contain_text("has changed since it was shown")
        expect(desk.card).to_contain_text("At any price.")
    assert held(desk.memory) == {}


def test_what_an_agent_adds_to_a_note_on_show_is_not_accepted(desk):
    stage(desk.memory, claims=CLAIMS[:1], links=[], accept="all")
    desk.remember("Slate is heavy")
    desk.open()
    expect(desk.title).to_have_text("Slate is heavy")
    with desk.unaware():
        desk.remember("Slate is heavy", ("CHALLENGES", "decision:slate"))
        desk.press("a", on="Slate is heavy")
        expect(desk.said).to_contain_text("has changed since it was shown")
        expect(desk.card).to_contain_text("CHALLENGES")
    desk.remember("Slate is heavy", ("RELATES_TO", "decision:slate"))
    expect(desk.card).to_contain_text("This item has just changed")
    (waiting,) = Queue(store_of(desk.memory)).listing(ReviewFilter(), 0, 5).items
    assert sum("Add the link" in effect for effect in waiting.effects) == 2


def test_an_agents_long_note_is_accepted_only_at_its_end(desk):
    desk.remember("Slate is heavy. " + "And so on, and so forth. " * 40 + "Sell the house.")
    desk.page.set_viewport_size({"width": 800, "height": 400})
    desk.open()
    desk.press("a", on="Slate is heavy")
    expect(desk.said).to_contain_text("There is more on this card")
    desk.card.evaluate("card => card.scrollTo(0, card.scrollHeight)")
    desk.press("a", on="Slate is heavy")
    expect(desk.said).to_contain_text("Accepted")


def test_hostile_text_is_shown_as_text(desk):
    claim = node("idea:odd", HOSTILE, "the quote is here", body=HOSTILE)
    stage(
        desk.memory, f"# {HOSTILE}\n{HOSTILE} the quote is here {HOSTILE}", [claim], [], "a&'b.md"
    )
    desk.remember(HOSTILE)
    desk.open()
    for place in (desk.title, desk.card.locator("blockquote"), desk.rows.first, desk.rows.last):
        expect(place).to_contain_text("<img src=x onerror=")
    desk.press("r", on="<script>")
    expect(desk.said).to_contain_text("<script>")
    assert desk.page.evaluate("[window.hacked, document.images.length]") == [None, 0]


def test_a_verdict_that_cannot_be_sent_comes_back(desk):
    stage(desk.memory)
    desk.open()
    desk.press("Shift", on=SLATE)
    desk.page.context.set_offline(True)
    desk.page.keyboard.press("a")
    expect(desk.page.get_by_role("alert")).to_contain_text("The server does not answer")
    expect(desk.said).to_contain_text("may not have been saved")
    desk.page.context.set_offline(False)
    expect(desk.page.get_by_role("alert")).to_be_hidden()
    desk.press("a", on=SLATE)
    expect(desk.said).to_contain_text("Accepted")
    desk.faults[:] = [fault for fault in desk.faults if "DISCONNECTED" not in str(fault)]


def test_the_routes_refuse_bad_input(desk, server):
    desk.open()
    api, token = f"{server.url}/api/inbox", desk.page.locator("body").get_attribute("data-token")
    get, post = desk.page.request.get, desk.page.request.post
    for query in ("kind=odd", "limit=-1", "limit=x"):
        assert get(server.at(f"/api/inbox?{query}")).status == 400
    headers, verdict = {"X-Mykg-Token": token}, {"shown": {"no-such": 1}, "accept": True}
    assert post(f"{api}/decide", data=verdict).status == 403
    assert post(f"{api}/decide", data=verdict, headers=headers).json()["left"] == 1
    assert post(f"{api}/decide", data={"accept": True}, headers=headers).status == 400
    assert post(f"{api}/undo", data={"changes": ["abcd"]}, headers=headers).status == 409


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
    assert queue.decide(shown.keys, shown.version, "accept", tie=tie).left == 1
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
                expect(page.locator("#card h2")).to_have_text(SLATE)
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
                expect(page.locator("#card h2")).to_have_text(SLATE)
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read() and process.wait() == 0
    assert not folder.exists()


@pytest.mark.parametrize("more", ["--json", "--auto-accept-all", "links.json"])
def test_review_web_takes_no_other_way_to_decide(mykg, more):
    assert "--web shows the inbox" in mykg("review", "--web", more, status=2).stderr
