"""A real browser, a check of accessibility, and ways to read and click the viewer's drawing."""

import shutil

import pytest
from conftest import ROOT
from playwright.sync_api import sync_playwright

CY = "document.querySelector('.stage')._cyreg.cy"
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 720}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    # With neither, Playwright uses its own, which `make test` has then installed.
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


def assert_accessible(page):
    """axe-core finds nothing serious or critical in this page or frame, as it stands now."""
    if not page.evaluate("'axe' in window"):
        # Not a script tag, which the pages' policy would refuse.
        page.evaluate((ROOT / "web/node_modules/axe-core/axe.min.js").read_text("utf-8"))
    options = {"resultTypes": ["violations"], "preload": False, "iframes": False}
    found = page.evaluate("async options => (await axe.run(options)).violations", options)
    serious = [
        f"{fault['id']}: {node['html']} {node['failureSummary']}"
        for fault in found
        for node in fault["nodes"]
        if node["impact"] in ("serious", "critical")
    ]
    assert not serious, "\n".join(serious)


def assert_fits(page):
    """Nothing reaches past the window's edge, and each label on the canvas can be read."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if page.locator(".stage").count():
        sizes = drawn(page, "node", "e.hasClass('crowded') || e.renderedStyle('font-size')")
        assert min(float(size.removesuffix("px")) for size in sizes if size is not True) >= 10


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def tab_to(page, control):
    """Reach it as one does who has no mouse."""
    keyboard = getattr(page, "page", page).keyboard
    key_for = """it => it !== document.activeElement
        && (it.compareDocumentPosition(document.activeElement) & 4 ? 'Shift+Tab' : 'Tab')"""
    for _ in range(40):
        if not (key := control.evaluate(key_for)):
            return
        keyboard.press(key)
    raise AssertionError(f"Tab does not reach {control}")


def drawn(page, selector="node", value="e.id()"):
    return page.evaluate(f"{CY}.$({selector!r}).map(e => {value})")


def click(page, node_id, **options):
    page.locator(".stage").scroll_into_view_if_needed()
    position = page.evaluate(f"id => {CY}.getElementById(id).renderedPosition()", node_id)
    page.locator(".stage").click(position=position, **options)
