"""Items and threads: the context that they make, `thread`, and reading on with `show`."""

import json
import random
from datetime import date, timedelta
from pathlib import Path

import chats
import pytest
from clients import on_stdio
from conftest import write
from hooking import patience, told  # noqa: F401

from mygraph import Memory

TEMPLATE = """# Bakery meeting, {day}

## Present

- Ines Duarte
- Tomas Berg
{guest}
## House rules

- Phones stay in the lockers during the meeting.

## Agenda

{agenda}
"""
OVEN = "[Oven trips the fuse](https://tracker.example/bakery/issues/1614)"
AGENDAS = {
    "2025-03-04": f"""- {OVEN}
  - It happens whenever the mixer starts too.
  - Tomas to ring the electrician.
- Flour supplier
  - ID: the valley mill is cheaper by a tenth.
  - Decision: we buy from the valley mill.""",
    "2025-04-01": f"""- {OVEN}
  - The electrician blames the old meter.
- Delivery bicycle
  - Should we lease or buy?""",
    "2025-05-06": """- Kitchen circuit, #1614
  - A second circuit was laid, and it has held since.
- Till software 3.10.2
  - Receipts print twice.
- Till software 3.10.12
  - The drawer sticks.""",
    "2025-06-03": f"""- {OVEN}
  - No update.
- Flour supplier
  - The valley mill has closed. We agreed on Harbour Grain instead.
- Summer hours
  - ACTION: ID to draft the rota.""",
}


def minutes(day, agenda, guest=""):
    return write(f"minutes/{day}.md", TEMPLATE.format(day=day, agenda=agenda, guest=guest))


@pytest.fixture
def bakery(memory):
    for day, agenda in AGENDAS.items():
        minutes(day, agenda, "- Priya Rao\n" if day == "2025-04-01" else "")
    memory.add("minutes")
    return memory


def body(context):
    return str(context).partition("(not reviewed)\n")[2].partition("\n\n")[0].splitlines()


def dates(thread):
    return [step.date for step in thread.steps]


def test_an_old_item_comes_whole_after_the_latest_that_says_something(bakery):
    assert body(bakery.context("why does it happen when the mixer starts?"))[:9] == [
        "- **Kitchen circuit, #1614**",
        "  - later: 2025-05-06.md:14, under “Agenda”",
        "    > A second circuit was laid, and it has held since.",
        "  - 2025-04-01.md:15, under “Agenda”",
        "    > Oven trips the fuse",
        "    > The electrician blames the old meter.",
        "  - 2025-03-04.md:14, under “Agenda”",
        "    > Oven trips the fuse",
        "    > It happens whenever the mixer starts too.",
    ]


@pytest.mark.parametrize("accept", ["none", "all"])
def test_no_budget_gives_an_outdated_state_alone(bakery, accept):
    bakery.ingest("minutes", accept=accept, force=True)
    shown = [
        str(bakery.context("is the valley mill cheaper?", budget=n)) for n in range(120, 400, 20)
    ]
    assert "buy from the valley mill" in shown[-1]
    assert [text for text in shown if "buy from" in text and "Harbour Grain" not in text] == []


def test_boilerplate_comes_only_when_it_is_asked_for(bakery):
    for query in ("", "what happened at the last meeting?", "oven meeting"):
        assert "lockers" not in str(bakery.context(query))
    assert str(bakery.context("where do phones go?")).count("lockers") == 1
    present = str(bakery.context("who was there on 1 April?"))
    assert "Priya Rao" in present and "Tomas Berg" in present and "meter" not in present


@pytest.mark.parametrize(
    ("question", "days"),
    [
        ("what happened last time?", {"06-03"}),
        ("what came up at the first meeting?", {"03-04"}),
        ("the last meeting before May 2025", {"04-01"}),
        ("what did we discuss on the sixth of May?", {"05-06"}),
        ("what happened in April 2025?", {"04-01"}),
        ("what is new since May?", {"05-06", "06-03"}),
        ("between March and April 2025", {"03-04", "04-01"}),
        ("before June 2025 and after March 2025", {"04-01", "05-06"}),
        ("from 1 to 10 April 2025", {"04-01"}),
        ("from May 2025 onwards", {"05-06", "06-03"}),
        ("what happened before the last meeting?", {"05-06"}),
    ],
)
def test_a_time_in_the_question_selects_by_date(bakery, question, days):
    found = bakery.context(question)
    later = {each.date for each in found.passages if each.is_later}
    own = {
        each.date[5:] for each in found.passages if each.date not in later or each.date[5:] in days
    }
    assert own == days and not found.is_doubtful


@pytest.mark.parametrize(
    "words", ["today", "as of July 2025", "from Jan", "for 2000 loaves", "in 2048 bags", "2024.1"]
)
def test_what_only_looks_like_a_date_shuts_nothing_out(bakery, words):
    assert "Harbour" in str(bakery.context(f"who is our flour supplier {words}?"))


def test_the_last_meeting_is_that_of_the_series_meant(bakery):
    entries = "## 5 May 2025\n\n- Holiday: not yet.\n\n## 12 May 2025\n\n- Holiday: granted.\n"
    bakery.add(write("people/lena.md", f"# 1:1 with Lena\n\n{entries}"))
    bakery.add(write("choir/2025-07-01.md", "# Choir meeting\n\nWe sang."))
    for question, day in (
        ("what did Lena say last time?", "2025-05-12"),
        ("what happened at the last bakery meeting?", "2025-06-03"),
        ("what happened at the last meeting?", "2025-07-01"),
    ):
        assert {each.date for each in bakery.context(question).passages} == {day}
    assert bakery.thread("holiday").mentions == 2


def test_standing_subjects_and_tasks_are_followed_through_a_template(memory):
    weeks = [
        ("We take payments with Stripe.", "- [ ] Book dentist\n- Ben to fix PAY-142"),
        ("Pushed back to March.", "- [x] Book dentist"),
        ("We drop that for Adyen.\n- PAY-142 fixed and deployed.", ""),
        ("No update.", ""),
    ]
    for week, (launch, tasks) in enumerate(weeks, 1):
        text = f"## Launch\n\n- {launch}\n\n## Action items\n\n- [ ] Renew passport\n{tasks}\n"
        write(f"team/2025-01-0{week}.md", text)
    memory.add("team")
    assert "Adyen" in str(memory.context("do we use Stripe?", budget=250))
    assert "Launch" in [each.subject for each in memory.threads()]
    shown = str(memory.context("what is still open?"))
    assert "passport" in shown and "dentist" not in shown and "Ben to" not in shown


def test_a_date_is_a_filter_and_it_says_when_nothing_has_it(mykg, bakery):
    for when in ("6 August", "last week"):
        found = bakery.context(f"what about the oven {when}?")
        assert found.is_doubtful and f"nothing dated {when}." in str(found) and not found.passages
    write(
        f"diary/{date.today() - timedelta(1)}.md",
        "Painted the sign.\n\nThe fair is on 9 July 2027.",
    )
    bakery.add("diary")
    assert "Painted" in str(bakery.context("what did I do yesterday?"))
    assert "The fair" in str(bakery.context("what is on 9 July 2027?"))
    assert "Harbour" in str(bakery.context("flour at the last meeting"))
    then = mykg("context", "flour supplier", "--until", "2025-04").stdout
    assert "we buy from" in then and "Harbour" not in then
    assert "we buy from" not in mykg("context", "flour supplier", "--since", "2025-04").stdout
    assert mykg.json("context", "flour", "--source", "diary")["is_doubtful"]
    assert "Harbour" not in mykg("context", "--source", "2025-04-01.md").stdout


@pytest.mark.parametrize(
    "entry", ["## {long}\n\n{text}\n\n", "- {iso}: {text}\n", "**{iso}**\n\n{text}\n\n"]
)
def test_each_entry_of_a_log_has_its_own_date(memory, entry):
    said = {"2024-02-05": "Dug the pond.", "2024-03-11": "Lined the pond.", "2024-04-02": "Fish."}
    entries = (
        entry.format(long=f"{date.fromisoformat(day):%d %B %Y}", iso=day, text=text)
        for day, text in said.items()
    )
    memory.add(write("log.md", "# Garden log\n\n" + "".join(entries)))
    found = memory.context("what did I do in March 2024?")
    assert [each.date for each in found.passages] == ["2024-03-11"] and "Lined" in str(found)
    assert memory.search("dug")[0].date == "2024-02-05"


def test_what_is_open_is_what_nothing_later_has_settled(bakery):
    shown = str(bakery.context("what is still open?"))
    assert shown.index("draft the rota") < shown.index("lease or buy") and "ring the" not in shown
    assert "rota" in body(bakery.context("what does Ines still have to do?"))[1]


@pytest.mark.parametrize(
    "question", ["What did we decide about moving to GitLab?", "gitlab", "GitLab", "is #1615 done?"]
)
def test_the_first_line_says_when_the_notes_have_no_answer(bakery, question):
    found = bakery.context(question)
    assert (
        found.is_doubtful
        and json.loads(str(bakery.context(question, format="json")))["is_doubtful"]
    )
    assert str(found).splitlines()[0].endswith("not in my notes") and len(str(found)) < 600


def test_acronyms_may_stand_in_another_order_but_a_persons_names_may_not(memory):
    memory.add(write("a.md", "Ana Costa and Rui Silva cut the TTL of the DNS.\n"))
    assert not memory.context("who cut the DNS TTL?").is_doubtful
    assert memory.context("what did Ana Silva cut?").is_doubtful


@pytest.mark.parametrize("query", ["3.10.2", "till 3.10.2 drawer sticks", "drawer v3.10.2"])
def test_a_version_as_written_comes_before_a_near_miss(bakery, query):
    assert "3.10.2" in bakery.context(query).passages[0].subject
    assert "3.10.2" in bakery.search(query)[0].text + str(bakery.search(query)[0].headings)
    assert {hit.source for hit in bakery.search("#1614", 6)} >= {"2025-03-04.md", "2025-05-06.md"}


def test_the_briefing_has_what_is_active_and_open_and_no_empty_claim(bakery):
    write(
        "minutes/2025-06-10.md", "- Decision: No objections\n- Aprons\n  - Which colour?\n  - Blue."
    )
    bakery.ingest("minutes", accept="all", force=True)
    found = bakery.context()
    assert "minutes: 5 notes, from 2025-03-04 to 2025-06-10" in str(found)
    claims = " ".join(claim.node.label for each in found.sections for claim in each.claims)
    assert "No objections" not in claims and "colour" not in claims
    assert "Harbour Grain" in str(found) and "draft the rota" in str(found)


def test_a_thread_is_a_timeline_with_its_state(mykg, bakery):
    thread = bakery.thread("oven fuse")
    assert dates(thread) == ["2025-03-04", "2025-04-01", "2025-05-06"] and thread.mentions == 4
    assert [each.date for each in thread.state] == ["2025-05-06"]
    for name in (thread.id, "#1614", "2025-04-01.md:16"):
        assert mykg.json("thread", name)["id"] == thread.id
    shown = mykg("thread", "oven").stdout
    assert "latest: 2025-05-06.md:14" in shown and "last mentioned on 2025-06-03" in shown
    assert [each.subject for each in bakery.threads()] == ["Flour supplier", thread.subject]
    assert thread.id in mykg("thread").stdout and thread.id in mykg("show", thread.id).stdout
    for name in ("zebra", "thread:0123"):
        assert "No thread" in mykg("thread", name, status=1).stderr


def test_near_subjects_join_but_other_matters_do_not(memory):
    subjects = [
        ("Cold room door seal", "New seal for the cold room door", True),
        ("Paint the shed", "Paint the fence", False),
        ("Release 2.3 notes", "Release 2.4 notes", False),
        ("Forgot password (OPS-71)", "Forgot password (OPS-72)", False),
    ]
    for day, side in (("2025-01-07", 0), ("2025-01-14", 1)):
        write(f"n/{day}.md", "".join(f"- {each[side]}\n  - Said {day}.\n" for each in subjects))
    write("other/2025-01-21.md", "- Paint the shed\n  - Another shed.\n")
    memory.add("n", "other")
    for number, (_, _, is_joined) in enumerate(subjects):
        assert memory.thread(f"2025-01-07.md:{2 * number + 1}").mentions == 1 + is_joined


def test_the_owner_joins_and_splits_and_undo_takes_that_back(mykg, bakery):
    oven, flour = (bakery.thread(name).id for name in ("oven", "flour"))
    mykg("thread", oven, "--join", flour)
    assert len(bakery.thread(flour).steps) == 5
    mykg("thread", "2025-05-06.md:14", "--split")
    (mykg.sidecar / "index.sqlite").unlink()
    assert len(mykg.json("thread", oven)["steps"]) == 4
    assert mykg.json("thread", "2025-05-06.md:14")["mentions"] == 1
    mykg("undo")
    mykg("undo")
    assert len(mykg.json("thread", oven)["steps"]) == 3


def test_a_join_outlasts_a_renamed_folder_an_older_note_and_an_edit(mykg, memory):
    write("n/2025-03-04.md", "- Cold room door seal\n  - It leaks.\n")
    write("n/2025-04-01.md", "- Fridge gasket\n  - Replaced.\n")
    memory.add("n")
    mykg("thread", "2025-03-04.md:1", "--join", "2025-04-01.md:1")
    Path("n").rename("minutes")
    write("minutes/2025-02-04.md", "- Cold room door\n  - It sticks.\n")
    write("minutes/2025-04-01.md", "- Fridge gasket:\n  - Replaced at last.\n")
    memory.add("minutes")
    assert memory.thread("gasket").mentions == 3 and "minutes: 3 notes" in str(memory.context())


def test_until_keeps_later_claims_out_and_a_forgotten_state_gives_way(mykg, bakery):
    bakery.ingest("minutes", accept="all", force=True)
    for query in ("", "valley mill"):
        assert "Harbour" not in str(bakery.context(query, until="2025-04"))
    bakery.ingest(minutes("2025-07-01", f"- {OVEN}\n  - Decision: sell the van"), accept="all")
    mykg("forget", bakery.search("sell the van", type="decision")[0].id)
    assert "second circuit" in str(bakery.context("mixer")) and bakery.thread("#1614").state


def test_the_order_of_ingests_makes_no_difference(bakery, tmp_path):
    def seen(memory):
        return [str(memory.thread(each.id)) for each in memory.threads()], body(
            memory.context("oven")
        )

    for seed in range(3):
        notes = random.Random(seed).sample(sorted(Path("minutes").iterdir()), len(AGENDAS))
        with Memory.open(tmp_path / f"{seed}.json") as other:
            for note in notes:
                other.add(note)
                other.context()
            assert seen(other) == seen(bakery)


def test_a_chats_question_comes_with_its_reply(memory):
    talk = chats.chatgpt("Kit", "Which laptop is best?", "The Framework.", "And soup?", "Leek.")
    memory.add(write("conversations.json", json.dumps([talk])))
    first = memory.context("laptop").passages[0]
    assert first.text.splitlines() == ["user: Which laptop is best?", "assistant: The Framework."]


def test_show_opens_a_passage_a_line_and_a_whole_note(mykg, bakery):
    hit = bakery.search("old meter", kind="passage")[0]
    for name in (hit.id, f"{hit.source}:{hit.line}"):
        shown = mykg("show", name).stdout
        assert f">{hit.line:>4}   - The electrician blames" in shown and "lease or buy" in shown
    assert mykg.json("show", "2025-04-01.md")["text"] == Path(hit.path).read_text().rstrip()
    assert mykg.json("show", "2025-04-01.md:5-6")["text"] == "- Ines Duarte\n- Tomas Berg"
    assert "only 18 lines" in mykg("show", "2025-04-01.md:99", status=1).stderr
    with on_stdio() as it:
        assert "lease or buy" in it.show(id=hit.id)["text"]
        assert "Priya" in it.show(id="2025-04-01.md")["text"]
        assert "latest: 2025-06-03.md" in it.thread(query="flour")["thread"]
        assert "Flour supplier" in it.thread()["thread"]
        assert "Harbour" not in it.context(query="flour", until="2025-03")["context"]


def test_no_view_gives_what_became_private_or_was_forgotten(mykg, bakery):
    bakery.ingest("minutes", accept="all", force=True)
    mykg(
        "forget",
        bakery.search("we buy from the valley mill", type="decision", until="2025-03")[0].id,
    )
    agenda = AGENDAS["2025-06-03"].replace("Harbour Grain", "<private>Harbour Grain</private>")
    minutes("2025-06-03", agenda.replace("Summer hours", "<private>Summer hours</private>"))
    views = [bakery.context(query) for query in ("", "flour", "rota", "what is open?")]
    views += [bakery.thread("flour"), *bakery.threads()]
    views += [mykg("show", name).stdout for name in ("2025-06-03.md", "2025-03-04.md:17")]
    for text in map(str, views):
        assert "Harbour" not in text and "Summer" not in text and "we buy from" not in text


def test_the_hooks_give_items_to_a_question_about_the_notes_and_to_nothing_else(mykg, bakery):
    def said(prompt, session="s"):
        return told("UserPromptSubmit", prompt=prompt, session=session)

    assert "Harbour Grain" in said("Who did we agree on as flour supplier?")
    assert not said("Who did we agree on as flour supplier?")
    assert not said("Fix the test for the till software. Why does this receipt print twice?", "t")
    assert "Harbour" not in told("SessionStart", source="startup")
    mykg("add", "minutes", "--project")
    assert "Harbour Grain" in told("SessionStart", source="startup")
