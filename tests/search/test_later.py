"""A later statement on a subject is never dropped while the earlier one is shown."""

import pytest
from conftest import write
from hooking import patience, told  # noqa: F401

from mygraph import Memory
from mygraph.core.errors import UsageError

# What a note decided, what was said afterwards, and a question that fits the first.
TURNS = [
    ("we are not using Datadog", "We adopted Datadog after all", "Are we using Datadog?"),
    ("Use Postgres for billing", "Billing moved to MySQL", "Do we use Postgres?"),
    ("Use Postgres for the billing service", "We moved billing to MySQL", "Postgres"),
    ("Never deploy on Fridays", "Friday deploys are fine", "Why never deploy?"),
    (
        "We will not pay for Snyk scanning this year",
        "Maria signed the Snyk contract on Tuesday",
        "Do we pay for scanning?",
    ),
]
OTHER = "Paint the office kitchen green"


def turn(mykg, earlier, later, *scope):
    mykg(
        "ingest", write("a.md", f"Decision: {earlier}\n\nDecision: {OTHER}\n"), "--auto-accept-all"
    )
    mykg("remember", later, *scope)


@pytest.mark.parametrize("scope", [["--project"], []])
@pytest.mark.parametrize(("earlier", "later", "question"), TURNS)
def test_the_later_comes_with_the_earlier_at_any_budget(mykg, earlier, later, question, scope):
    turn(mykg, earlier, later, *scope)
    with Memory.open(project=True) as memory:
        whole = str(memory.context(question))
        assert earlier in whole and later in whole and OTHER not in whole
        shown = [str(memory.context(limit=1))]
        for budget in range(80, 300, 20):
            for query in (question, ""):
                try:
                    shown.append(str(memory.context(query, budget=budget)))
                except UsageError:  # No room even for the heading.
                    assert budget < 160
    assert [text for text in shown if earlier in text and f'"{later}' not in text] == []
    assert any(later in text and earlier not in text for text in shown)


def test_a_passage_that_waits_for_review_brings_the_later_too(mykg):
    earlier, later, question = TURNS[0]
    mykg("ingest", write("a.md", f"Decision: {earlier}\n"))
    mykg("remember", later, "--project")
    shown = mykg("context", "--project", question).stdout
    assert earlier in shown and later in shown


def test_the_hooks_give_the_later_from_the_other_scope(mykg):
    earlier, later, _ = TURNS[-1]
    mykg("ingest", write("a.md", f"Decision: {earlier}\n"), "--auto-accept-all", "--project")
    mykg("ingest", write("b.md", f"Decision: {later}\n"), "--auto-accept-all")
    started = told("SessionStart", source="startup")
    asked = told("UserPromptSubmit", session="t", prompt="Do we pay for scanning this year?")
    for shown in (started, asked):
        assert earlier in shown and f"**{later}**" in shown


def test_one_name_in_common_does_not_make_long_statements_one_subject(mykg):
    earlier = "Manage our certificates with ACM, since it renews them for the Frontend balancers"
    turn(mykg, earlier, "The address ranges of Frontend and the test network do not change")
    assert "later statement" not in mykg("context", "certificates").stdout
