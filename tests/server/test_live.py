"""The question box, the live graph and the MCP App, in a real browser against a real server."""

import json
import subprocess
from contextlib import ExitStack
from urllib.parse import quote

import pytest
from browsing import (  # noqa: F401
    CY,
    DESKTOP,
    PHONE,
    assert_accessible,
    assert_fits,
    browser,
    button,
    click,
    drawn,
    tab_to,
)
from chats import chatgpt
from clients import connected, on_stdio, serving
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
    with browser.new_context(viewport=DESKTOP) as context:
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


def told(page, text):
    expect(page.locator(".toast")).to_contain_text(text, **SOON)


def until(page, condition):
    """Playwright's own wait needs eval, which the pages' policy forbids."""
    for _ in range(300):
        if condition():
            return
        page.wait_for_timeout(100)
    raise AssertionError("It never came about.")


def refresh(page):
    page.locator(".pulse").click()


def places(page):
    return dict(drawn(page, "node", "[e.id(), e.position()]"))


def links(page):
    return set(drawn(page, "edge", "[e.source().id(), e.data('label'), e.target().id()].join(' ')"))


def test_a_question_leads_to_its_note_and_the_pages_to_each_other(page, mykg, server):
    said = "Decision: Keep invoices for seven years\n"
    note = f"# Books\n\n{said}\n## Audit\n\nThe auditor asked for the invoices. {HOSTILE}\n"
    mykg("--space", "firm", "ingest", write("books.md", note), "--auto-accept-all")
    mykg("ingest", write("oven.md", "Decision: Replace the oven in March\n"))
    assert page.goto(f"{server.url}/?topic=default").status == 401
    expect(page.locator("main")).to_contain_text("~/.local/share/mykg/token")
    for token in ("wrong", server.token):
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    waiting = page.request.get(server.at("/api/inbox")).json()["waiting"]
    default, firm = page.locator(".panel").all()
    expect(default.get_by_role("link", name="Inbox")).to_have_text(f"Inbox {waiting} waiting")
    expect(firm.locator(".figures")).to_contain_text("1 claim 1 name")
    assert_accessible(page)
    firm.get_by_role("link", name="Ask").click()
    page.get_by_label("Ask your notes").fill("How long do we keep invoices?")
    button(page, "Ask").click()
    expect(page.locator("main")).to_contain_text("The auditor asked")
    assert page.evaluate("!window.hacked && !document.querySelector('img, blockquote b')")
    button(page, "Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    page.get_by_label("Ask your notes").select_text()
    page.keyboard.press("Control+v")
    context = mykg("--space", "firm", "context", "How long do we keep invoices?").stdout
    pasted = page.get_by_label("Ask your notes").input_value()
    assert pasted.split()[14:] == context.split()[14:]  # after the time
    assert_accessible(page)

    page.set_viewport_size(PHONE)
    assert_fits(page)
    tab_to(page, page.get_by_role("link", name="books.md:3").first)
    page.keyboard.press("Enter")
    expect(page.locator(".cited")).to_have_text(f"3{said}")
    assert_fits(page)
    assert_accessible(page)
    tab_to(page, page.get_by_role("link", name="Graph"))
    page.keyboard.press("Enter")
    page.wait_for_selector("[data-ready]")
    page.keyboard.type("/seven\n")
    caption = page.locator(".side figcaption")
    expect(caption).to_have_text("books.md:3 verified")
    assert_fits(page)
    assert_accessible(page)

    # The graph follows the note as well, with no ingest.
    write("books.md", f"On the books.\n\n{note}")
    with page.expect_request("**/api/canvas*") as poll:
        refresh(page)
    assert server.token not in poll.value.url + str(poll.value.all_headers())
    expect(caption).to_have_text("books.md:5 verified", **SOON)
    caption.get_by_role("link").click()
    expect(page.locator(".cited")).to_have_text(f"5{said}")
    mykg("--space", "firm", "edit", "Keep invoices for seven years", "--label", "Keep none")
    page.go_back()
    expect(caption).to_have_text("books.md:5 claim edited", **SOON)
    write("books.md", "On the books.\n")
    refresh(page)
    expect(caption).to_contain_text("books.md no longer in the note", **SOON)
    page.keyboard.press("Delete")
    page.keyboard.press("Enter")
    told(page, "--space firm")
    page.get_by_label("Search").fill("Who is the auditor?")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Ask your notes")).to_have_value("Who is the auditor?")
    roof = write("roof.md", "# Roof\n\nDecision: Use slate\n")
    chat = json.dumps([chatgpt("Tools", "Hello.", "Hi.", "Decision: Buy a ladder")])
    mykg("--space", "firm", "ingest", roof, write("chat.json", chat), "--no-review")
    for name in ("Report", "Inbox", "Ask"):
        page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()
        expect(page.locator(".top [aria-current]")).to_have_text(name, **SOON)
        expect(page.locator(".top .space")).to_have_text("firm")
        assert_fits(page)
        if name == "Report":
            citations_open_their_notes(page)
            assert_accessible(page)
    assert page.context.cookies() == []

    plain = page.request.get(server.at("/api/graph?topic=firm")).json()
    assert [*plain["nodes"][0]] == ["id", "type", "summary", "description", "confidence"]
    only_stored_and_public_text_is_served(page.request, mykg, server)


def citations_open_their_notes(page):
    """Without leaving the page, which is dear to load. The chat has no lines to go by."""
    for words in ("Use slate", "Buy a ladder"):
        link = page.locator("#decided .row", has_text=words).locator("a[href^='/note']").first
        note = page.request.get(link.evaluate("it => it.href")).text()
        assert words in note.partition("id=here")[2].partition("\n")[0]


def only_stored_and_public_text_is_served(request, mykg, server):
    lines = "Decision: Open at six\n\n{}\n\n<private>Ana is leaving</private>\n"
    secret = "The safe is behind the clock."
    mykg("ingest", write("shop.md", lines.format(secret)), "--auto-accept-all")
    write("shop.md", lines.format(f"<private>{secret}</private>"))
    for path in ("/note?source=shop.md", "/?q=safe+leaving+open", "/?q=", "/report"):
        text = request.get(server.at(path)).text()
        assert "Open at six" in text and "behind the clock" not in text and "Ana is" not in text
        assert request.get(server.url + path).status == 401
    other = write("diary.md", "Never ingested.").resolve()
    for path in (f"/note?source={other}", "/note?source=diary.md", "/note?source=shop.md&topic=no"):
        reply = request.get(server.at(path))
        assert reply.status == 404 and "Never" not in reply.text() and "first page" in reply.text()
    for path in ("/note?source=shop.md&line=-1", "/note?source=%00"):
        assert request.get(server.at(path)).status == 400
    assert request.get(server.at("/note?source=shop.md&line=99")).ok


def test_edits_changes_by_others_and_a_restart_lose_nothing(page, mykg, memory, bakery, server):
    ready(page, server.at("/graph"))
    dialog, title, keys = page.get_by_role("dialog"), page.locator(".side h2"), page.keyboard
    new, label = "goal:open-on-sundays", dialog.get_by_label("Label")
    keys.press("n")
    keys.type("🚀\n")
    expect(dialog).to_contain_text("no letter or digit")
    label.fill("Open on Sundays")
    dialog.get_by_label("Type").select_option("goal")
    dialog.get_by_label("Details").fill("From eight\nuntil noon")
    assert_accessible(page)
    keys.press("Control+Enter")
    expect(title).to_have_text("Open on Sundays", **SOON)
    assert page.locator(".side .body").inner_text() == "From eight\nuntil noon"

    # The page has another's change, but the form was opened before it.
    button(page, "Edit").click()
    dialog.get_by_label("Details").fill("Mine")
    mykg("edit", new, "--label", "Open every Sunday")
    button(dialog, "Save").click()
    expect(dialog).to_contain_text("has changed since")
    button(dialog, "Reload").click()
    expect(label).to_have_value("Open every Sunday")
    button(dialog, "Save").click()
    expect(page.locator(".side .body")).to_have_text("Mine", **SOON)

    button(page, "Link to…").click()
    keys.type("bakery\n")
    dialog.get_by_label("Relation").select_option("about")
    button(dialog, "Link").click()
    until(page, lambda: f"{new} about project:bakery" in links(page))
    button(page, "Fit").click()
    before, stage = places(page), page.locator(".stage")
    ends = dict(drawn(page, "node", "[e.id(), e.renderedPosition()]"))
    keys.down("Shift")
    stage.drag_to(stage, source_position=ends["idea:oven"], target_position=ends[new])
    keys.up("Shift")
    button(dialog, "Link").click()
    until(page, lambda: f"idea:oven relates to {new}" in links(page))
    page.locator(".neighbour", has_text="oven").get_by_label("link's quotes").click()
    keys.press("Backspace")
    button(dialog, "Unlink").click()
    until(page, lambda: f"idea:oven relates to {new}" not in links(page))
    keys.press("Control+f")
    keys.type("every sunday\n")
    keys.press("Delete")
    expect(dialog).to_contain_text("Its 1 link will go too")
    button(dialog, "Delete").click()
    until(page, lambda: new not in drawn(page))
    button(page, "Undo").click()
    until(page, lambda: places(page) == before)
    page.get_by_role("button", name="Unlinked").click()
    page.locator(".offer").click()
    expect(page.locator(".side")).to_contain_text("All have a link", **SOON)
    assert store_of(memory).read(Graph.counts).edge_types["INVOLVES"] == 2

    page.locator(".legend").get_by_role("button", name="person").click()
    click(page, "decision:rye")
    keys.press("+")
    page.evaluate(f"void {CY}.panBy({{x: 30, y: 10}}).$id('idea:oven').shift('x', 17)")
    keys.press("n")
    keys.type("Open on Sun")
    before, sight = places(page), page.evaluate(SIGHT)
    with connected(server.at("/memory/mcp")) as agent:
        entities = [{"name": n, "entityType": "tool", "observations": []} for n in ("Mill", "Peel")]
        agent.create_entities(entities=entities)
        agent.create_relations(relations=[{"from": "Mill", "to": "Peel", "relationType": "feeds"}])
    until(page, lambda: "feeds" in drawn(page, "edge.unreviewed", "e.data('label')"))
    assert places(page).items() > before.items() and page.evaluate(SIGHT) == sight
    assert set(drawn(page, "node.fresh.unreviewed", "e.data('label')")) == {"Mill", "Peel"}
    keys.type("days")
    dialog.get_by_label("Type").select_option("goal")
    keys.press("Escape")
    page.get_by_role("button", name="Recent").click()
    page.locator(".side .choice", has_text="Mill").click()
    expect(page.locator(".side .quote").first).to_contain_text("unreviewed")

    server.terminate()
    server.wait()
    refresh(page)
    expect(page.locator(".banner")).to_contain_text("does not answer", **SOON)
    with serving("--port", server.url.rpartition(":")[2]):
        keys.press("n")
        keys.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("Reload the page")
        page.reload()
        expect(title).to_have_text("Mill", **SOON)
        assert "person:ana" not in drawn(page)
        keys.press("Control+z")
        told(page, "Undone: Linked “Ask Ana")
        keys.press("Control+z")
        until(page, lambda: f"idea:oven relates to {new}" in links(page))
        # The first wording is free again, and the second is taken.
        keys.press("n")
        keys.press("Enter")
        expect(title).to_have_text("Open on Sundays", **SOON)
        assert drawn(page, ":selected") == [f"{new}-2"]
        keys.type("nOpen every Sunday")
        dialog.get_by_label("Type").select_option("goal")
        button(dialog, "Add").click()
        expect(dialog).to_contain_text("“Open every Sunday” is there already")


def test_a_large_graph_keeps_its_communities_and_search_reaches_the_rest(page, mykg, server):
    key, odd = "idea:\"'><b>#[x]", {"type": HOSTILE, "body": HOSTILE}
    many = [f"idea:t{t}-n{n} ABOUT topic:t{t}" for t in range(6) for n in range(340)]
    labels = {key: HOSTILE, "idea:twin": HOSTILE}
    graph_file(mykg.path, [*many, key, "idea:twin"], labels, **{key: odd})
    mykg("index")
    ready(page, server.at("/graph"))
    expect(page.locator(".banner")).to_contain_text("48 more did not fit")
    before = places(page)
    mykg("remember", "Kites need wind", "--type", "idea")
    refresh(page)
    expect(page.locator(".tabs")).to_contain_text("+1", **SOON)
    assert places(page).items() >= before.items() and len(drawn(page, ".group.fresh")) == 1

    page.locator(".side .choice", has_text="t0").click()
    inside = places(page)
    mykg("link", "Kites need wind", "ABOUT", "topic:t0")
    refresh(page)
    until(page, lambda: len(drawn(page, ".fresh")) == 1)
    assert places(page).items() > inside.items()

    shown = page.request.get(server.at("/api/canvas")).json()["data"]["nodes"]
    left_out = min(mykg.claims() - {node["id"] for node in shown})
    page.get_by_label("Search").fill(left_out.removeprefix("idea:"))
    page.get_by_role("option", name="Search all of the memory").click()
    page.get_by_role("listbox").get_by_role("option").first.click()
    assert drawn(page, ":selected") == [left_out]
    assert page.reload().status == 200  # The address has kept its token.

    def is_clean():
        return page.evaluate("!window.hacked && !document.querySelector('img, bdi *')")

    ready(page, server.at(f"/graph?around={quote(key)}"))
    assert page.locator(".side h2").text_content() == HOSTILE
    for opener in ("e", "l", "Delete"):
        page.keyboard.press(opener)
        page.get_by_role("dialog").wait_for()
        assert is_clean()
        page.keyboard.press("Escape")
        page.locator("dialog").wait_for(state="detached")
    page.keyboard.press("Delete")
    page.keyboard.press("Enter")
    told(page, "Forgot")
    until(page, lambda: drawn(page, ".group"))  # What was drawn around it has gone with it.
    assert is_clean()
    page.goto(server.at("/graph?around=<img src=x>"))
    expect(page.get_by_role("alert")).to_contain_text("<img src=x>")
    button(page, "Show all").click()
    page.wait_for_selector("[data-ready]")
    page.goto(server.at("/"))
    assert is_clean()


def test_a_graph_that_halves_is_regrouped_and_a_long_hint_is_whole(page, server):
    picture = page.request.get(server.at("/api/canvas")).json()

    def hold(size, name):
        """In place of an ingest and its undo, which take seconds."""
        link = {"type": "RELATES_TO", "source": -1, "excerpt": "", "evidence": "asserted"}
        picture["data"] |= {
            "nodes": [{"id": f"idea:{n}", "type": "idea", "label": f"{n}"} for n in range(size)],
            "edges": [{"src": n, "dst": n % 2} | link for n in range(2, size)],
            "groups": [{"name": f"{name} {n}", "members": [*range(n, size, 2)]} for n in (0, 1)],
        }

    hint = f"mykg purge idea:{'long-' * 60}id --space farm"
    done = {"change": None, "ids": [], "summary": "Forgot it.", "remarks": [f"`{hint}` erases it."]}
    page.route(
        "**/api/canvas?*",
        lambda route: route.fulfill(json=done if route.request.method == "POST" else picture),
    )
    hold(320, "Old")
    ready(page, server.at("/graph"))
    hold(160, "New")
    refresh(page)
    expect(page.locator(".side .choice bdi")).to_have_text(["New 0", "New 1"], **SOON)
    page.keyboard.type("/159\n")
    page.keyboard.press("Delete")
    page.keyboard.press("Enter")
    told(page, hint)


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
    assert app.get_by_role("button", name="Undo").count() == 0
    assert_accessible(app)
    click(app, "person:ana")
    page.keyboard.press("Delete")
    button(app.get_by_role("dialog"), "Delete").click()
    told(app, "proposed")
    assert "person:ana" in drawn(app)
    until(app, lambda: page.evaluate("seen.contexts.length") == 2)
    context = page.evaluate("seen.contexts[1].content[0].text")
    assert "Sell by bike" in context and "proposed" in context

    page.set_viewport_size(PHONE)
    tab_to(app, app.get_by_role("button", name="Unlinked"))
    page.keyboard.press("Enter")
    tab_to(app, button(app, "Ask the model to link all"))
    page.keyboard.press("Enter")
    told(app, "Asked the model")
    assert "idea:stray" in page.evaluate("seen.messages[0].content[0].text")
    page.keyboard.type("/oven\n")
    expect(app.locator(".side h2")).to_have_text("oven")
    assert_fits(app)
    assert_accessible(app)
    assert page.evaluate("history.length") == 1  # The chat's Back is the chat's.

    mykg("forget", "idea:oven")
    until(app, lambda: "idea:oven" not in drawn(app))
    page.evaluate("bridge.teardownResource({})")
    calls = page.evaluate("seen.calls")
    app.evaluate("document.dispatchEvent(new Event('visibilitychange'))")  # which asks at once
    page.wait_for_timeout(300)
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
