import pytest
from conftest import candidates, node, write


def conflicts(memory, *notes):
    """Each note is its text and its decisions, by label, with their quotes."""
    for month, (text, claims) in enumerate(notes, 1):
        nodes = [node(f"decision:d{month}-{n}", *claim) for n, claim in enumerate(claims.items())]
        path = write(f"n/2025-0{month}-01.md", text)
        report = memory.ingest(path, candidates_file=candidates(nodes), accept="all")
    return [(pair.older_label, pair.newer_label) for pair in report.conflicts]


@pytest.mark.parametrize(
    ("older", "newer", "is_conflict"),
    [
        ("Use Postgres for the ledger", "Use SQLite for the ledger", True),
        ("Ledger: we use Postgres", "Use SQLite for the ledger", True),
        ("Use Redis for the cache", "Switch from Redis to Valkey for the cache", True),
        ("Oven: we will remove the fan", "Oven: Ana: we will keep the fan", True),
        ("Drop old builds: agreed", "Drop old builds: we keep them after all", True),
        ("Diary: I live in Leeds", "Moving day: I live in York", True),
        ("Use Postgres for the ledger", "Use Postgres for the cache", False),
        ("Roof: hire a big crane", "Shed: do not hire a big crane", False),
        ("Roof: we use slate", "Roof: we use slate, not tile", False),
        ("Roof: order the tiles", "Roof: lay the tiles", False),
        ("Proxy: deploy it to staging", "Proxy: deploy it to production", False),
        ("Upgrade the server to 2.3", "Upgrade the server to 2.4", False),
    ],
)
def test_a_conflict_needs_one_subject_and_a_sign(memory, older, newer, is_conflict):
    found = conflicts(memory, *((label, {label: label}) for label in (older, newer)))
    assert found == ([(older, newer)] if is_conflict else [])


def test_claims_of_one_item_do_not_conflict(mykg):
    note = write("a.md", "## Cache\n\n- Decision: Use Redis here\n- Decision: Use Valkey here\n")
    shown = mykg("ingest", note, answers="accept\n" * 9).stdout
    assert "Use Valkey here" in shown and "reverse" not in shown and "Conflict?" not in shown
    assert "may be replaced" not in mykg("context", "cache").stdout


@pytest.mark.parametrize(("ticket", "is_conflict"), [("OPS-7", True), ("OPS-8", False)])
def test_a_ticket_tells_what_a_claim_is_about(memory, ticket, is_conflict):
    first = "- OPS-7 Fridge\n  - We buy a new seal.", {"Fridge: buy a new seal": "buy a new seal"}
    label = "Cold room: do not buy a new seal" if is_conflict else "Do not buy a new seal"
    second = f"- {ticket} Cold room\n  - We do not buy a new seal.", {label: "not buy a new seal"}
    assert bool(conflicts(memory, first, second)) == is_conflict


def test_threads_that_the_owner_joined_are_one_subject(mykg, memory):
    first = "- Fridge\n  - We buy a new seal.", {"Fridge: buy a new seal": "buy a new seal"}
    second = "- Cold room\n  - We buy no new seal.", {"Cold room: buy no new seal": "no new seal"}
    assert conflicts(memory, first, second) == []
    mykg("thread", "2025-01-01.md:1", "--join", "2025-02-01.md:1")
    assert "may be replaced by “Cold room" in mykg("context").stdout


def test_remembered_choices_name_their_own_subject(mykg):
    mykg("remember", "Use Postgres for the ledger")
    assert "reverse" not in mykg("remember", "Use Postgres for the cache").stdout
    told = mykg("remember", "Use SQLite for the ledger").stdout
    assert "It may reverse “Use Postgres for the ledger”" in told
