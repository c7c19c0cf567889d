"""The report and the viewer, in a real browser."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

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
from conftest import HOSTILE, ROOT, graph_file, write
from playwright.sync_api import expect

DEMO = ("--graph", ROOT / "examples/demo_graph.json")


@pytest.fixture
def visit(browser, mykg):  # noqa: F811
    """Run a command and open its page. A console message or a request fails the test."""
    faults, contexts = [], []

    def open_page(command, *arguments, env=None, **options):
        path = Path(f"page{len(contexts)}.html").resolve()
        out = ("--html", path) if command == "audit" else ("--out", path, "--no-open")
        mykg(command, *out, *arguments, env=env)
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda r: r.url.partition("#")[0] == path.as_uri() or faults.append(r.url)
        )
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def test_a_small_graph_by_mouse(visit):
    page = visit("viz", *DEMO, color_scheme="dark", viewport=DESKTOP)
    side, colours = page.locator(".side"), ("node", "e.style('color')")
    assert len(drawn(page)) == 45 and "supported by" in drawn(page, "edge", "e.style('label')")
    assert len(drawn(page, ".crowded")) <= 10  # How many labels give way depends on the fonts.
    click(page, "idea:spiders")
    for text in ("accepted", "low confidence", "Spiders might nest", "sensor trials.md:11"):
        expect(side).to_contain_text(text)
    side.get_by_role("button", name="Use ultrasonic sensors").click()
    side.locator(".neighbour", has_text="under 120").get_by_label("link's quotes").click()
    expect(side.locator("blockquote")).to_contain_text("They cost less too")
    assert_accessible(page)
    page.go_back()
    assert drawn(page, ":selected") == ["decision:ultrasonic-sensors"]

    places = drawn(page, ":childless", "[e.id(), e.position()]")
    people = page.locator(".legend").get_by_role("button", name="person")
    people.click()
    expect(people).to_have_attribute("aria-pressed", "false")
    assert len(drawn(page)) == 41 and "person:mei-sato" not in drawn(page)
    page.go_back()
    assert drawn(page, ":childless", "[e.id(), e.position()]") == places
    people.dblclick()
    assert len(drawn(page)) == 4
    people.dblclick()
    assert len(drawn(page)) == 45

    page.get_by_label("Types").select_option("only goal")
    layouts = set()
    for name in ("concentric", "grid"):
        page.get_by_label("Layout").select_option(name)
        layouts.add(frozenset(drawn(page, "node", "JSON.stringify(e.position())")))
    assert [len(places) for places in layouts] == [4, 4]
    assert set(drawn(page, *colours)) == {"rgb(231,233,236)"}
    page.get_by_label("Light or dark").click()
    page.reload()
    expect(side.locator("h2")).to_have_text("Only goal")
    expect(page.get_by_label("Layout")).to_have_value("grid")
    assert set(drawn(page, *colours)) == {"rgb(29,32,37)"}
    button(page, "← Whole graph").click()
    assert len(drawn(page)) == 45
    page.get_by_label("Search").fill("STAFF gauge?")  # only its quote has these
    page.get_by_role("option", name="accurate").click()
    assert drawn(page, ":selected") == ["finding:ultrasonic-is-accurate"]
    page.get_by_label("Full screen").click()
    expect(page.locator(".viewer:fullscreen")).to_be_visible()


def test_a_large_graph_by_keyboard_on_a_phone_and_then_by_mouse(visit, mykg):
    links = [f"idea:t{t}-n{n} ABOUT topic:t{t}" for t in range(3) for n in range(90)]
    more = [
        "topic:t0 RELATES_TO topic:t1",
        "goal:rds ABOUT topic:t2",
        "goal:records ABOUT topic:t2",
    ]
    graph_file(mykg.path, [*links, *more])
    page = visit("viz", viewport=PHONE)
    keys, title, status = page.keyboard, page.locator(".side h2"), page.locator(".status")
    assert drawn(page, "node", "e.style('label')") == ["t2", "t0", "t1"]
    assert drawn(page, ".crowded") == []
    tab_to(page, page.locator(".stage"))
    keys.press("ArrowRight")
    expect(title).to_have_text("t2")
    keys.press("Enter")
    assert len(drawn(page)) == 40
    expect(status).to_contain_text("40 of 93 drawn")
    assert_fits(page)
    tab_to(page, button(page, "Show 40 more"))
    keys.press("Enter")
    keys.press("Enter")
    expect(status).to_have_text("← Whole graph92 claims, 1 name")
    expect(page.locator(".stage")).to_be_focused()
    keys.press("Escape")
    expect(title).to_have_text("Communities")

    keys.type("/RDS")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["rds goal"])
    page.get_by_label("Search").fill("t1-n")
    for _ in range(31):
        keys.press("ArrowDown")
    expect(page.locator("[aria-selected=true]")).to_be_in_viewport()
    assert_accessible(page)
    keys.press("Enter")
    assert len(drawn(page)) == 2 and "topic:t1" in drawn(page)
    expect(page.locator(".side blockquote")).to_be_in_viewport()
    zoom = page.evaluate(f"{CY}.zoom()")
    keys.press("+")
    assert page.evaluate(f"{CY}.zoom()") > zoom
    keys.type("/t1-n8")
    keys.press("Shift+Enter")
    expect(title).to_have_text("Matches for “t1-n8”")
    assert len(drawn(page)) == 11
    tab_to(page, page.get_by_label("Types"))
    keys.press("ArrowDown")
    expect(title).to_have_text("Only goal")  # None of the matches is one.
    tab_to(page, button(page, "← Whole graph"))
    keys.press("Enter")
    expect(status).to_have_text("272 claims, 3 names")
    expect(page.locator("header")).to_contain_text("272 claims and 3 names")

    page.set_viewport_size(DESKTOP)
    button(page, "Fit").click()
    assert drawn(page, "node", "e.style('label')")[0] == "t2\n92 claims, 1 name"
    click(page, "group 1", click_count=2)
    expect(title).to_have_text("t0")
    assert drawn(page, ":selected") == []
    page.locator(".side .choice").first.click()
    page.get_by_role("button", name="Expand: 52 more").click()
    assert len(drawn(page)) == 80 and "topic:t1" in drawn(page)
    button(page, "← Whole graph").click()
    page.get_by_label("Types").select_option("only source")
    assert drawn(page) == ["source:note"]
    page.get_by_label("Types").select_option("only goal")
    click(page, "goal:rds")
    page.locator(".legend").get_by_role("button", name="idea").click()
    assert drawn(page, ":selected") == ["goal:rds"]  # though now there are too many to draw


def test_nesting_in_both_directions_with_rings_and_second_parents(visit, mykg):
    links = [f"entity:box {word} entity:{word}" for word in ("contains", "has_a", "parent_of")]
    links += [
        f"entity:{word.lower()} {word} entity:box" for word in ("PART_OF", "is_a", "child_of")
    ]
    links += ["entity:x part_of entity:y", "entity:y part_of entity:x", "entity:z is_a entity:z"]
    graph_file(mykg.path, [*links, "entity:two is_a entity:x", "entity:two is_a entity:z"])
    page = visit("viz")
    parents = dict(drawn(page, ":child", "[e.id(), e.parent().id()]"))
    assert sum(parent == "entity:box" for parent in parents.values()) == 6
    assert len(parents) == 8 and len(drawn(page, "edge")) == 3


def test_flags_cut_a_part_out_and_the_rest_is_not_in_the_file(visit, mykg):
    page = visit("viz", *DEMO, "--around", "Trust")
    assert set(drawn(page)) == {"topic:trust", "decision:two-stations-agree"}
    assert drawn(page, ":selected") == ["topic:trust"] and "LoRa" not in page.content()

    def held(*flags):
        mykg("viz", *DEMO, *flags, "--out", "part.html", "--no-open")
        ids = re.findall(r'{"id":"([^"]+)"', Path("part.html").read_text("utf-8"))
        return {key for key in ids if not key.startswith("source:")}

    questions = held("--around", "Trust", "--depth", 2, "--type", "questions")
    assert questions == {"topic:trust", "question:debris"}
    assert held("--query", "SPIDERS", "--depth", 0) == {"idea:spiders"}
    assert "No claim matches" in mykg("viz", *DEMO, "--query", "zebra", status=1).stderr
    mykg("viz", *DEMO, "--depth", 2, status=2)
    mykg("viz", *DEMO, "--type", "zebra", status=2)


def test_the_report_works_without_javascript(visit):
    page = visit("audit", *DEMO, java_script_enabled=False, viewport={"width": 360, "height": 740})
    expect(page.locator("#summary")).to_contain_text("29 claims and 16 names from 5 sources")
    expect(page.locator("#communities .figure").first).to_have_text(
        re.compile(r"claims and \d+ name")
    )
    row = page.locator("#weak .row").first
    expect(row.locator("blockquote")).to_be_hidden()
    row.locator("summary").click()
    expect(row.locator("blockquote")).to_be_visible()
    expect(row).to_contain_text("Spiders might nest in the sensor cone")
    assert page.locator(".row:not(:has(blockquote)), a[href^='/']").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_row_of_the_report_leads_to_the_canvas(visit):
    page = visit("audit", *DEMO)
    row = page.locator("#bridges .row").first
    row.locator("summary").click()
    row.get_by_text("Show on the map").click()
    assert drawn(page, ":selected") == ["project:riverwatch"]
    expect(page.locator(".stage")).to_be_in_viewport()
    expect(page.locator(".stage")).to_be_focused()
    page.locator(".stage").blur()
    page.locator(".stage").hover()
    page.mouse.wheel(0, -2000)
    expect(page.locator(".stage")).not_to_be_in_viewport()


@pytest.mark.parametrize("command", ["audit", "viz"])
def test_hostile_text_stays_text(visit, mykg, command):
    odd = {"type": HOSTILE, "body": HOSTILE, "confidence": HOSTILE, "status": HOSTILE}
    key = "idea:\"'><b>#[x]"
    link = (f"{key} ABOUT topic:__proto__", {**odd, "excerpt": HOSTILE, "evidence": HOSTILE})
    graph_file(mykg.path, [link], {key: HOSTILE}, **{key: odd, "source:note": {"label": HOSTILE}})
    page = visit(command)
    click(page, key)
    assert page.locator(".side h2").text_content() == HOSTILE
    assert page.evaluate("[window.hacked, document.scripts.length]") == [
        None,
        2 + (command == "audit"),
    ]
    assert page.locator("img, .row b, .side b").count() == 0


def test_an_empty_graph_and_one_node(visit, mykg):
    expect(visit("viz").locator(".side")).to_contain_text("nothing to show")
    expect(visit("audit").locator("#summary code").first).to_have_text("mykg ingest NOTES")
    graph_file(mykg.path, ["idea:only"])
    assert drawn(visit("audit")) == ["idea:only"]


def test_a_wheel_built_without_npm_has_the_lists_and_says_how_to_get_the_canvas(visit, tmp_path):
    clone = tmp_path / "clone"
    built = shutil.ignore_patterns(".*", "node_modules", "viewer.js", "__pycache__")
    shutil.copytree(ROOT, clone, ignore=built)
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(build, cwd=clone, env={**os.environ, "PATH": ""}, check=True)
    zipfile.ZipFile(next(clone.glob("dist/*.whl"))).extractall(tmp_path / "site")
    for command in ("audit", "viz"):
        page = visit(command, *DEMO, env={"PYTHONPATH": str(tmp_path / "site")})
        expect(page.locator(".notice")).to_contain_text("install Node.js")
        expect(page.locator(".row:visible").first).to_be_visible()
        expect(page.locator(".row", has_text="Riverwatch").first).to_be_attached()
        assert page.locator("canvas").count() == 0


@pytest.mark.parametrize("command", ["viz", "audit"])
def test_the_map_shows_quotes_and_claims_as_they_stand_today(visit, mykg, command):
    said = ["Keep invoices for seven years", "Bank with the credit union", "Shut on Mondays in May"]
    text = "".join(f"Decision: {each}\n\n" for each in said)
    mykg("ingest", write("books.md", text), "--auto-accept-all")
    mykg("retract", said[2])
    write("books.md", "One.\n\nTwo.\n\n" + text.replace("seven", "ten"))
    page = visit(command)
    search, side = page.get_by_role("combobox", name="Search"), page.locator(".side")
    if command == "audit":
        expect(page.locator("#gone")).to_contain_text(said[0])
        page.locator("#map").scroll_into_view_if_needed()
    for words, caption in (
        ("invoices", "books.md no longer in the note"),
        ("credit", "books.md:7 verified"),
    ):
        search.fill(words)
        search.press("Enter")
        expect(side.locator("figcaption")).to_have_text(caption)
    search.fill("Mondays")
    expect(page.get_by_role("listbox")).to_contain_text(f"{said[2]} retracted")
    assert drawn(page, ".retired", "e.data('label')") == [f"{said[2]}\n(retracted)"]
