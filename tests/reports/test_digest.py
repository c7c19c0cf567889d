"""Where things stand: the audit's opening, in the terminal, as JSON and in a browser."""

import shlex
from datetime import date, timedelta
from pathlib import Path

import pytest
from browsing import assert_accessible, browser  # noqa: F401
from conftest import ROOT, write
from playwright.sync_api import expect

FUSE = "- Oven trips the fuse (OPS-7)\n  - "
VAN = "- Lease a second van (OPS-3)\n  - "
DOOR = "- Cold room door seal (OPS-5)\n  - "
# By week. The last five are the last month.
NEWS = {
    0: [VAN + "The dealer has two on the lot.", DOOR + "It leaks at the hinge."],
    1: [VAN + "Ben will ask the dealer for a price.", "Decision: Keep invoices for 7 years."],
    2: [FUSE + "It happens whenever the mixer starts.", "Ana will repaint the shop sign."],
    5: [FUSE + "The electrician found no fault.", DOOR + "A new seal is on order."],
    7: [DOOR + "Done, the new seal is in.", "Decision: Keep invoices for 10 years."],
    8: [FUSE + "Waiting for a quote on a second circuit.", "Question: Can we open on Sundays?"],
    9: [FUSE[:-5], "## Action items", "- [ ] Ben to order the spelt flour"],
}


@pytest.fixture
def minutes(mykg):
    for week in range(10):
        lines = [
            "# Quay Street Bakery Steering Committee",
            "## Present",
            "- Ana Lima\n- Ben Okoro",
            "## Agenda",
        ]
        lines += [*NEWS.get(week, ()), "## Afterwards"]
        lines += [f"- [{' ' if week == 9 else 'x'}] Send these minutes to the members"]
        write(f"minutes/{date(2025, 1, 6) + timedelta(weeks=week)}.md", "\n\n".join(lines) + "\n")
    mykg("ingest", "minutes", "--no-review")


def lists(audit):
    return {section["id"]: section for section in audit["digest"]["sections"]}


def said(rows):
    return [f"{row['subject']}|{row['text']}" for row in rows]


def test_the_same_things_stand_before_and_after_review(mykg, minutes):
    before = lists(mykg.json("audit"))
    assert {name: said(each["rows"]) for name, each in before.items() if each["total"]} == {
        "decided": ["|Keep invoices for 10 years"],
        "changed": ["Cold room door seal (OPS-5)|Closed. “Done, the new seal is in.”"],
        "tasks": ["|Ben to order the spelt flour"],
        "questions": ["|Can we open on Sundays?"],
        "recurring": ["Oven trips the fuse (OPS-7)|“Waiting for a quote on a second circuit.”"],
        "quiet": ["Lease a second van (OPS-3)|“Ben will ask the dealer for a price.”"],
        "conflicts": ["|"],
    }
    assert "|Ana will repaint the shop sign" in said(before["tasks"]["older"])
    assert "Keep invoices for 10 years [unreviewed]" in mykg("audit").stdout
    assert lists(mykg.json("audit", "--since", "2025-01"))["decided"]["total"] == 2
    found = mykg("discover").stdout
    assert found.index("7 years") < found.index("10 years") < found.index("second van")

    mykg("review", "--auto-accept-all")
    audit = mykg.json("audit")
    for name, section in lists(audit).items():
        assert said(section["rows"]) == said(before[name]["rows"])
        assert not any(row["is_unreviewed"] for row in section["rows"])
    everywhere = {row["label"] for row in audit["background"]}
    assert everywhere >= {"Ana Lima", "Ben Okoro"}
    assert not any("Committee" in row["label"] for row in audit["centrality"]["pagerank"])
    assert everywhere.isdisjoint(row["label"] for row in audit["centrality"]["pagerank"])
    assert mykg.json("discover")["co_mentions"] == []


def test_a_matter_is_not_open_once_later_notes_take_it_up_or_it_has_lapsed(mykg):
    def item(subject, *lines):
        return "\n\n".join([f"## {subject}", *lines])

    mixer = "URL: https://example.org/shop/issues/4\n\n- Ana: it is loud.\n- Ben: and slow."
    repair = "ACTION: Ben to ring the maker about the bearings."
    advert = "Todo: advertise for a night baker."
    stall = ["- A pitch is free.", *(f"- Stall {n} has no power or water." for n in range(30))]
    weeks = {
        0: [item("Awning", "Ana will measure the front windows for blinds.")],
        1: [item("Sourdough course", "Ben will draft a timetable for the evening classes.")],
        2: [item("Flour store", "Mice again."), item("Hiring", advert)],
        3: [item("Flour store", "Todo: block the holes. Not needed now, back to the backlog.")],
        4: [item("Hiring", f"> {advert}", "It ran twice.", "Todo: interview the two applicants.")],
        6: [item("Money", "The sourdough course has sold out.")],
        8: [
            item("Mixer", mixer, repair),
            "## Announcements\n\n1. Ana is away next week\n  - Ben will open the shop for her",
        ],
        9: [
            item("Mixer", mixer.partition("\n")[0], f"> {repair}"),
            item("Market stall", "\n".join(stall)),
        ],
    }
    for week in range(10):
        lines = ["# Committee", *weeks.get(week, [item(f"Takings {week}", "As usual.")])]
        write(f"minutes/{date(2025, 1, 6) + timedelta(weeks=week)}.md", "\n\n".join(lines) + "\n")
    mykg("ingest", "minutes", "--no-review")
    found = lists(mykg.json("audit"))
    subjects = {name: [row["subject"] for row in each["rows"]] for name, each in found.items()}
    assert subjects["quiet"] == ["Hiring", "Awning"]
    assert found["quiet"]["rows"][0]["text"] == "“Todo: interview the two applicants.”"
    assert subjects["changed"] == ["Market stall"]
    assert found["changed"]["rows"][0]["text"].startswith("“A pitch is free. · Stall 0")
    assert said(found["tasks"]["rows"]) == ["Mixer|Ben to ring the maker about the bearings"]


def test_the_example_notes(mykg):
    mykg("ingest", ROOT / "examples/notes", "--no-review")
    found = lists(audit := mykg.json("audit"))
    tracks = [track["subject"] for track in audit["digest"]["timeline"]]
    assert len(tracks) == 7 and not any(" to " in subject for subject in tracks)
    assert [row["subject"] for row in found["recurring"]["rows"]] == ["Café deliveries"]
    assert [row["subject"] for row in found["quiet"]["rows"]] == ["Shop sign"]
    assert [row["text"][-1] for row in found["questions"]["rows"]] == ["?", "?", "?"]


def test_each_command_does_as_it_says_and_private_words_stay_out(mykg, minutes):
    note = Path("minutes/2025-03-03.md")
    text = note.read_text()
    note.write_text(text.replace("Question:", "<private>Question:").replace("?", "?</private>"))
    assert "Sundays" not in mykg("audit", "--json").stdout
    note.write_text(text)
    mykg("review", "--auto-accept-all")
    old = Path("minutes/2025-01-20.md")
    old.write_text(old.read_text().replace("Ana will repaint the shop sign.", ""))

    def run(row, **options):
        return mykg(*shlex.split(row["actions"][0]["command"])[1:], **options)

    sections = lists(mykg.json("audit"))
    run(sections["questions"]["rows"][0], status=2)  # It records nothing unless you answer.
    settled = ("tasks", "questions", "conflicts", "gone")
    for name in settled:
        (row,) = sections[name]["rows"]
        run(row, answers="We open on Sundays from May")
    assert "no fault" in run(sections["recurring"]["rows"][0]).stdout
    after = lists(mykg.json("audit"))
    assert [after[name]["total"] for name in settled] == [0, 0, 0, 0]


@pytest.mark.parametrize(("width", "by_keyboard"), [(1280, False), (390, True)])
def test_reading_the_report_and_copying_a_command(browser, mykg, minutes, width, by_keyboard):  # noqa: F811
    if not by_keyboard:
        mykg("review", "--auto-accept-all")
    mykg("audit", "--html", "report.html")
    size, allowed = {"width": width, "height": 720}, ["clipboard-read", "clipboard-write"]
    scheme = "dark" if by_keyboard else "light"
    with browser.new_context(viewport=size, permissions=allowed, color_scheme=scheme) as context:
        page = context.new_page()
        page.goto(Path("report.html").resolve().as_uri())

        def use(control):
            if not by_keyboard:
                return control.click()
            for _ in range(60):
                page.keyboard.press("Tab")
                if control.evaluate("it => it === document.activeElement"):
                    return page.keyboard.press("Enter")
            return pytest.fail("Tab does not reach it")

        assert page.locator("#decided .mark").count() == (2 if by_keyboard else 0)
        use(page.locator("#tasks .more > summary"))
        task = page.locator("#tasks .row", has_text="shop sign")
        use(task.locator("summary"))
        expect(task.locator("figcaption")).to_have_text("2025-01-20.md:13")
        use(task.get_by_role("button").first)
        expect(page.get_by_role("status").last).to_contain_text("Copied")
        copied = page.evaluate("navigator.clipboard.readText()")
        assert "shop sign" in mykg(*shlex.split(copied)[1:]).stdout

        earlier, later = (side.bounding_box() for side in page.locator(".sides .quote").all())
        assert earlier["y"] < later["y"] if by_keyboard else earlier["x"] < later["x"]
        track = page.locator(".track", has_text="Oven trips")
        use(track.locator("summary"))
        expect(track.locator("blockquote").first).to_have_text(NEWS[2][0].removeprefix(FUSE))
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
        assert_accessible(page)
