"""The spaces, the live graph and the MCP App, in a real browser against a real server."""

import json
import subprocess
from contextlib import ExitStack

import pytest
from browsing import CY, browser, click, drawn  # noqa: F401
from clients import on_stdio, serving
from conftest import HOSTILE, ROOT, graph_file, store_of, write
from playwright.sync_api import expect

from mygraph.reports.export import pages
from mygraph.store.graph import Graph

SOON = {"timeout": 30_000}  # Not a measure of speed: the tests share their machine.
LINKS = [
    "decision:rye SERVES goal:sell",
    "decision:rye INVOLVES person:ana",
    "idea:oven ABOUT project:bakery",
    "goal:sell ABOUT project:bakery",
]
LABELS = {"decision:rye": "Bake rye", "person:ana": "Ana", "idea:stray": "Ask Ana for a mixer"}
SIGHT = f"[{CY}.zoom(), {CY}.pan()]"


@pytest.fixture
def page(browser):  # noqa: F811
    """A script's error, or a breach of the page's policy, fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(str(error)))
        opened.on("console", lambda m: m.type == "debug" or faults.append(m.text))
        yield opened
    # The browser logs each refusal too, and those are tested by what the page says.
    assert [text for text in faults if not text.startswith("Failed to load resource")] == []


@pytest.fixture
def server(mykg):
    with serving() as process:
        yield process


@pytest.fixture
def bakery(mykg):
    graph_file(mykg.path, LINKS, LABELS)
    mykg("index")


def ready(page, url):
    page.goto(url)
    page.wait_for_selector("[data-ready]")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def told(page, text):
    expect(page.locator(".toast")).to_contain_text(text, **SOON)


def until(page, condition):
    """Playwright's own wait needs eval, which the pages' policy forbids."""
    for _ in range(300):
        if condition():
            return
        page.wait_for_timeout(100)
    raise AssertionError("It never came about.")


def places(page):
    return dict(drawn(page, "node", "[e.id(), e.position()]"))


def links(page):
    return set(drawn(page, "edge", "[e.source().id(), e.data('label'), e.target().id()].join(' ')"))


def test_the_spaces_lead_to_their_graphs(page, mykg, server):
    page.goto(server.at("/"))
    expect(page.locator(".panel")).to_contain_text("Nothing here yet")
    mykg("--space", "river", "seed")
    mykg("ingest", ROOT / "examples/notes")
    page.reload()
    default, river = page.locator(".panel").all()
    expect(default.get_by_role("link", name="candidates")).to_have_attribute(
        "href", f"/inbox?topic=default&token={server.token}"
    )
    expect(river).to_contain_text("45 claims")
    river.get_by_role("link", name="Graph").click()
    page.wait_for_selector("[data-ready]")
    assert len(drawn(page)) == 45
    plain = page.request.get(server.at("/api/graph?topic=river")).json()
    assert [*plain["nodes"][0]] == ["id", "type", "summary", "description", "confidence"]
    assert [*plain["edges"][0]] == ["id", "type", "from", "to"]


def test_a_change_comes_in_and_disturbs_nothing(page, mykg, bakery, server):
    ready(page, server.at("/graph"))
    page.locator(".legend").get_by_role("button", name="person").click()
    click(page, "decision:rye")
    page.keyboard.press("+")
    page.evaluate(f"void {CY}.panBy({{x: 30, y: 10}}).$id('idea:oven').shift('x', 17)")
    page.keyboard.press("n")
    page.keyboard.type("Half a thou")
    before, sight = places(page), page.evaluate(SIGHT)

    with on_stdio("--tools", "memory") as agent:
        entities = [{"name": n, "entityType": "tool", "observations": []} for n in ("Mill", "Peel")]
        agent.create_entities(entities=entities)
        agent.create_relations(relations=[{"from": "Mill", "to": "Peel", "relationType": "feeds"}])
    until(page, lambda: "feeds" in drawn(page, "edge.unreviewed", "e.data('label')"))

    assert places(page).items() > before.items() and page.evaluate(SIGHT) == sight
    assert drawn(page, ":selected") == ["decision:rye"] and "person:ana" not in drawn(page)
    assert set(drawn(page, "node.fresh.unreviewed", "e.data('label')")) == {"Mill", "Peel"}
    page.keyboard.type("ght")
    expect(page.get_by_label("Label")).to_have_value("Half a thought")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Recent").click()
    page.locator(".side .choice", has_text="Mill").click()
    expect(page.locator(".side .quote").first).to_contain_text("unreviewed")

    page.get_by_label("Search").fill("bake rye")
    page.keyboard.press("Enter")
    server.terminate()
    server.wait()
    button(page, "Refresh").click()
    expect(page.locator(".banner")).to_contain_text("does not answer", **SOON)
    with serving("--port", server.url.rpartition(":")[2]):
        button(page, "Refresh").click()
        expect(page.locator(".banner")).to_contain_text("Reload the page", **SOON)
        page.keyboard.press("Delete")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("Reload the page")
        page.reload()
        page.wait_for_selector("[data-ready]")


def test_the_bare_address_asks_for_the_token_and_no_cookie_or_poll_holds_it(page, bakery, server):
    assert page.goto(f"{server.url}/graph?topic=default&type=person").status == 401
    expect(page.locator("main")).to_contain_text("~/.local/share/mykg/token")
    for token in ("wrong", server.token):
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    page.wait_for_selector("[data-ready]")
    assert drawn(page) == ["person:ana"]
    with page.expect_request("**/api/canvas*") as poll:
        button(page, "Refresh").click()
    assert server.token not in poll.value.url + str(poll.value.all_headers())
    for link, kind in (("Inbox", "inbox"), ("mykg", "spaces")):
        page.get_by_role("link", name=link, exact=True).click()
        page.wait_for_selector(f"body.{kind}")
    assert page.context.cookies() == []


def test_each_edit_and_undo(page, memory, bakery, server):
    ready(page, server.at("/graph"))
    dialog, new = page.get_by_role("dialog"), "goal:open-on-sundays"
    page.keyboard.press("n")
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text("Give it a label")
    dialog.get_by_label("Label").fill("Open on Sundays")
    dialog.get_by_label("Type").select_option("goal")
    dialog.get_by_label("Details").fill("From eight\nuntil noon")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".side h2")).to_have_text("Open on Sundays", **SOON)
    assert page.locator(".side .body").inner_text() == "From eight\nuntil noon"

    button(page, "Edit").click()
    dialog.get_by_label("Label").fill("Open every Sunday")
    page.keyboard.press("Enter")
    expect(page.locator(".side h2")).to_have_text("Open every Sunday", **SOON)

    button(page, "Link to…").click()
    page.keyboard.type("bakery\n")
    dialog.get_by_label("Relation").select_option("about")
    button(dialog, "Link").click()
    until(page, lambda: f"{new} about project:bakery" in links(page))

    button(page, "Fit").click()
    before, stage = places(page), page.locator(".stage")
    ends = dict(drawn(page, "node", "[e.id(), e.renderedPosition()]"))
    page.keyboard.down("Shift")
    stage.drag_to(stage, source_position=ends["idea:oven"], target_position=ends[new])
    page.keyboard.up("Shift")
    button(dialog, "Link").click()
    until(page, lambda: f"idea:oven relates to {new}" in links(page))
    assert places(page) == before

    page.locator(".neighbour", has_text="oven").get_by_label("link's quotes").click()
    page.keyboard.press("Backspace")
    button(dialog, "Unlink").click()
    until(page, lambda: f"idea:oven relates to {new}" not in links(page))

    page.keyboard.press("Control+f")
    page.keyboard.type("every sunday\n")
    page.keyboard.press("Delete")
    expect(dialog).to_contain_text("Its 1 link will go too")
    button(dialog, "Delete").click()
    until(page, lambda: new not in drawn(page))
    button(page, "Undo").click()
    until(page, lambda: places(page) == before)

    page.get_by_role("button", name="Unlinked").click()
    page.locator(".offer").click()
    expect(page.locator(".side")).to_contain_text("All have a link", **SOON)
    assert "idea:stray involves person:ana" in links(page)
    assert store_of(memory).read(Graph.counts).edge_types["INVOLVES"] == 2


def test_a_conflict_keeps_what_was_typed(page, mykg, bakery, server):
    ready(page, server.at("/graph"))
    click(page, "decision:rye")
    page.keyboard.press("e")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Details").fill("Mine")
    mykg("edit", "decision:rye", "--label", "Bake spelt")
    # The page has the change, but the form was opened before it.
    expect(page.locator(".side h2")).to_have_text("Bake spelt", **SOON)
    button(dialog, "Save").click()
    expect(dialog).to_contain_text("has changed since")
    button(dialog, "Reload").click()
    expect(dialog.get_by_label("Label")).to_have_value("Bake spelt")
    button(dialog, "Save").click()
    expect(page.locator(".side .body")).to_have_text("Mine", **SOON)
    expect(page.locator(".side h2")).to_have_text("Bake spelt")


def test_a_large_graph_keeps_its_communities_and_search_reaches_the_rest(page, mykg, server):
    graph_file(
        mykg.path, [f"idea:t{t}-n{n} ABOUT topic:t{t}" for t in range(6) for n in range(340)]
    )
    mykg("index")
    ready(page, server.at("/graph"))
    expect(page.locator(".banner")).to_contain_text("46 claims did not fit")
    before = places(page)
    mykg("remember", "Kites need wind", "--type", "idea")
    button(page, "Refresh").click()
    expect(page.locator(".tabs")).to_contain_text("+1", **SOON)
    assert places(page).items() >= before.items() and len(drawn(page, ".group.fresh")) == 1

    page.locator(".side .choice", has_text="t0").click()
    inside = places(page)
    mykg("link", "Kites need wind", "ABOUT", "topic:t0")
    button(page, "Refresh").click()
    until(page, lambda: len(drawn(page, ".fresh")) == 1)
    assert places(page).items() > inside.items()

    shown = page.request.get(server.at("/api/canvas")).json()["data"]["nodes"]
    left_out = min(mykg.claims() - {node["id"] for node in shown})
    page.get_by_label("Search").fill(left_out.removeprefix("idea:"))
    button(page, "Search all of the memory").click()
    page.get_by_role("listbox").get_by_role("option").first.click()
    assert drawn(page, ":selected") == [left_out]
    button(page, "Show all").click()
    until(page, lambda: drawn(page, ".group"))
    assert page.reload().status == 200  # The address has kept its token.


def test_hostile_text_stays_text(page, mykg, server):
    key = "idea:\"'><b>#[x]"
    odd = {"type": HOSTILE, "body": HOSTILE}
    graph_file(mykg.path, [key, "idea:twin"], {key: HOSTILE, "idea:twin": HOSTILE}, **{key: odd})
    mykg("index")

    def is_clean():
        return page.evaluate("!window.hacked && !document.querySelector('img, bdi *')")

    page.goto(server.at("/"))
    assert is_clean()
    ready(page, server.at("/graph"))
    page.get_by_role("button", name="Unlinked").click()
    assert page.locator(".offer").count() == 2 and is_clean()
    click(page, key)
    assert page.locator(".side h2").text_content() == HOSTILE
    for opener in ("e", "l", "Delete"):
        page.keyboard.press(opener)
        assert page.get_by_role("dialog").is_visible() and is_clean()
        page.keyboard.press("Escape")
    page.keyboard.press("n")
    page.get_by_label("Label").fill(f"New {HOSTILE}")
    page.keyboard.press("Enter")
    told(page, "</SCRIPT>")
    assert is_clean()
    page.goto(server.at("/graph?around=<img src=x>"))
    expect(page.get_by_role("alert")).to_contain_text("<img src=x>")
    button(page, "Show all").click()
    page.wait_for_selector("[data-ready]")


def test_without_a_bundle_the_pages_say_what_to_install(monkeypatch):
    monkeypatch.setattr(pages, "_asset", lambda name: "")
    served = pages.served_page("live.html", "live", space="a", token="t", has_login=False)
    for html in (pages.app_page(), served):
        assert "install Node.js" in html and "<script" not in html


@pytest.fixture(scope="module")
def host_script():
    command = [ROOT / "web/node_modules/.bin/esbuild", "--bundle", ROOT / "web/test/host.ts"]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


@pytest.fixture
def chat(page, mykg, host_script):
    """Call show_memory_graph, and draw its App as a host would. Gives the frame and the client."""
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def show(shown, *arguments, env=None):
        client = stack.enter_context(on_stdio(*arguments, env=env))
        client.show_memory_graph(**shown)
        (tool,) = (t for t in client.ask("list_tools").tools if t.name == "show_memory_graph")
        html = client.ask("read_resource", tool.meta["ui"]["resourceUri"]).contents[0].text

        def call_tool(params):
            result = client.ask("call_tool", params["name"], params["arguments"])
            return result.model_dump(mode="json", by_alias=True, exclude_none=True)

        page.expose_function("callTool", call_tool)
        page.add_script_tag(content=host_script)
        context = {"theme": "dark", "availableDisplayModes": ["inline", "fullscreen"]}
        page.evaluate("given => host(...given)", [html, shown, context])
        page.frame_locator("iframe").locator("[data-ready]").wait_for()
        stack.callback(page.evaluate, "bridge.teardownResource({})")
        return page.frames[1], client

    with ExitStack() as stack:
        yield show
    assert requests == []


def test_the_app_follows_its_host_and_its_edits_are_an_agents(page, mykg, bakery, chat):
    shown = {"title": "<b>Bakery", "types": ["idea", "person"], "layout": "grid", "height": 520}
    app, _ = chat(shown)
    assert set(drawn(app)) == {"idea:oven", "idea:stray", "person:ana"}
    expect(app.locator("h1")).to_have_text("<b>Bakery")
    expect(app.get_by_label("Layout")).to_have_value("grid")
    expect(page.locator("iframe")).to_have_css("height", "520px")
    assert set(drawn(app, "node", "e.style('color')")) == {"rgb(231,233,236)"}
    page.evaluate("bridge.sendHostContextChange({theme: 'light'})")
    until(app, lambda: set(drawn(app, "node", "e.style('color')")) == {"rgb(29,32,37)"})
    app.get_by_label("Full screen").click()
    expect(app.locator("body")).to_have_css("height", "800px")

    button(app, "Add").click()
    app.get_by_label("Label").fill("Sell by bike")
    page.keyboard.press("Enter")
    until(app, lambda: drawn(app, ".unreviewed:selected") == ["idea:sell-by-bike"])
    assert button(app, "Undo").count() == 0
    click(app, "person:ana")
    page.keyboard.press("Delete")
    button(app.get_by_role("dialog"), "Delete").click()
    told(app, "proposed")
    assert "person:ana" in drawn(app)
    until(app, lambda: page.evaluate("seen.contexts.length") == 2)
    context = page.evaluate("seen.contexts[1].content[0].text")
    assert "Sell by bike" in context and "proposed" in context

    app.get_by_role("button", name="Unlinked").click()
    button(app, "Ask the model to link all").click()
    told(app, "Asked the model")
    assert "idea:stray" in page.evaluate("seen.messages[0].content[0].text")

    mykg("forget", "idea:oven")
    until(app, lambda: "idea:oven" not in drawn(app))
    page.evaluate("bridge.teardownResource({})")
    calls = page.evaluate("seen.calls")
    page.wait_for_timeout(3500)
    assert page.evaluate("seen.calls") == calls


def test_the_app_as_a_lens_on_another_servers_file(page, chat):
    rows = [
        {"type": "entity", "name": name, "entityType": kind, "observations": ["Old", HOSTILE]}
        for name, kind in (("Town", "company"), ("Mill", "team"))
    ]
    rows.append({"type": "relation", "from": "Town", "to": "Mill", "relationType": "contains"})
    file = write("memory.jsonl", "\n".join(map(json.dumps, rows))).resolve()
    app, client = chat({"theme": "light"}, "--tools", "view", env={"MEMORY_FILE_PATH": str(file)})
    assert drawn(app, ":child", "e.parent().id()") == ["Town"]
    assert len(set(drawn(app, "node", "e.data('colour')"))) == 2  # Their names hash alike.
    expect(app.locator(".viewer")).to_have_css("background-color", "rgb(255, 255, 255)")
    click(app, "Mill")
    side, dialog = app.locator(".side"), app.get_by_role("dialog")
    for word in ("quote", "accepted", "confidence"):
        expect(side).not_to_contain_text(word)

    button(side, "Edit").click()
    dialog.get_by_label("Name").fill("Watermill")
    client.create_entity(name="Weir", entityType="place")
    button(dialog, "Save").click()
    button(dialog, "Reload").click()
    button(dialog, "Save").click()
    expect(side.locator("h2")).to_have_text("Watermill", **SOON)
    button(side, "Link to…").click()
    page.keyboard.type("weir\n")
    dialog.get_by_label("Relation").fill("stands_by")
    page.keyboard.press("Enter")
    until(app, lambda: links(app) == {"Watermill stands by Weir"})
    saved = [json.loads(line) for line in file.read_text("utf-8").split("\n") if line]
    assert [r["observations"] for r in saved if r.get("name") == "Watermill"] == [["Old", HOSTILE]]
    assert app.evaluate("window.hacked") is None
