import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from conftest import content, store_of, write
from hypothesis import assume, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from mygraph import Memory, MykgError
from mygraph.changes.curation.check import check
from mygraph.changes.curation.curator import Curator
from mygraph.changes.curation.doctor import doctor
from mygraph.changes.purge.spaces import purge
from mygraph.changes.undo import undo
from mygraph.core.errors import UsageError
from mygraph.search import lookup
from mygraph.settings import user_file
from mygraph.store import history
from mygraph.store.publish import current_bytes

RUNNING, NO_MORE = "preference:i-like-running", "preference:i-no-longer-like-running"


def test_remember_edit_link_pin_and_retract(mykg):
    mykg("ingest", write("Roof.md", "Question: Which slate for the roof?"), "--auto-accept-all")
    (question,) = (claim for claim in mykg.claims() if claim.startswith("question"))
    said = mykg("remember", "We chose Welsh slate for the Roof <private>for £9</private>").stdout
    decision = "decision:we-chose-welsh-slate-for-the-roof"
    assert f"mykg link {decision} ANSWERS {question}" in said and "£" not in mykg.path.read_text()
    shown = mykg.json("show", decision)
    assert (shown["quotes"][0]["evidence"], shown["links"][0]["id"]) == ("verified", "topic:roof")
    mykg("link", decision, "answers", question, "--because", "Settled by phone")
    assert (
        "may not support the new wording"
        in mykg("edit", decision, "--label", "Buy 900 slates").stdout
    )
    (fact,) = mykg.json("remember", "The scaffold key is with Ines")["ids"]
    assert "Which slate" not in (context := mykg("context").stdout) and "scaffold key" in context
    mykg("pin", fact)
    assert mykg.json("context")["sections"][0]["claims"][0]["id"] == fact
    mykg("retract", decision, "ANSWERS", question), mykg("retract", fact)
    assert "Which slate" in (context := mykg("context").stdout) and "scaffold" not in context
    mykg("confirm", fact)
    assert "scaffold" in mykg("context").stdout and mykg.json("check")["problems"] == []
    assert "Use one of" in mykg("link", fact, "likes", decision, status=2).stderr


def test_a_reversal_is_offered_in_review_and_history_keeps_both(mykg):
    (
        write("v/2024-05-01.md", "I like running."),
        write("v/2025-02-01.md", "I no longer like running."),
    )
    shown = mykg("ingest", "v", answers="accept\nsupersede\n").stdout
    assert "Seems to reverse “I like running” (2024-05-01)" in shown

    def held(*day):
        found = mykg.json("search", "running", "--kind", "claim", *day)["results"]
        context = [c["id"] for s in mykg.json("context", *day)["sections"] for c in s["claims"]]
        assert [hit["id"] for hit in found] == [key for key in context if key.startswith("pref")]
        return [hit["id"] for hit in found]

    assert (held(), held("--as-of", "2024"), held("--as-of", "2023")) == ([NO_MORE], [RUNNING], [])
    assert held("--as-of", "2025-02-01") == [NO_MORE]
    assert len(mykg.json("search", "running", "--kind=passage", "--as-of=2024")["results"]) == 1
    assert "superseded 2025-02-01" in mykg("show", RUNNING).stdout
    mykg("context", "--as-of", "May", status=2)


def test_facts_that_arrive_newest_first_conflict_by_their_dates(mykg):
    mykg("ingest", write("2025-01-01.md", "I live in Graz."), "--auto-accept-all")
    report = mykg.json("ingest", write("2023-01-01.md", "I live in Porto."), "--auto-accept-all")
    (conflict,) = report["conflicts"]
    assert (conflict["older_label"], conflict["newer_label"]) == (
        "I live in Porto",
        "I live in Graz",
    )
    assert "[may be replaced by “I live in Graz” (2025-01-01)]" in mykg("context").stdout
    mykg(*conflict["command"].split()[1:])
    assert (
        "Porto" not in mykg("context").stdout and "Porto" in mykg("context", "--as-of", 2024).stdout
    )


def test_review_offers_to_close_a_question(mykg):
    mykg(
        "ingest",
        write("2024-01-01.md", "Question: Should we insulate the loft?"),
        "--auto-accept-all",
    )
    mykg(
        "ingest",
        write("2024-02-01.md", "Decision: Insulate the loft with wool"),
        answers="answer\n",
    )
    assert "Open Questions" not in mykg("context").stdout
    assert "Open Questions" in mykg("context", "--as-of", "2024-01").stdout


def test_merge_keeps_all_evidence_and_split_parts_it(mykg):
    for number, name in enumerate(("PostgreSQL", "postgresql", "Postgres")):
        write(f"v/2024-01-0{number + 1}.md", f"We run [[{name}]] on the old server.")
    mykg("ingest", "v", "--auto-accept-all")
    before = mykg.graph()
    (pair,) = mykg.json("discover")["duplicates"]
    assert {pair["src"], pair["dst"]} == mykg.claims() == {"topic:postgres", "topic:postgresql"}
    mykg("merge", "topic:postgres", "topic:postgresql")
    shown = mykg.json("show", "topic:postgres")
    assert (shown["id"], shown["quote_count"]) == ("topic:postgresql", 3)
    assert mykg.json("ingest", "v", "--force")["proposed"] == 0
    mykg("split", "topic:postgresql")
    assert mykg.graph() == before


def test_forget_and_restore(mykg):
    write("v/a.md", "Decision: Sell the old piano soon\n\nDecision: Keep the garden shed")
    write("v/b.md", "Decision: Keep the garden shed")
    mykg("ingest", "v", "--auto-accept-all")
    before = mykg.graph()
    mykg("forget", "v/a.md")
    assert mykg.json("search", "piano")["results"] == [] and "piano" not in mykg.path.read_text()
    assert mykg.json("show", "decision:keep-the-garden-shed")["quote_count"] == 1
    assert (
        "it was forgotten" in mykg("ingest", "v", "--force").stderr
        and "a.md" in mykg("restore").stdout
    )
    mykg("restore", "v/a.md")
    assert mykg.graph() == before
    mykg("forget", "Sell the old piano soon")
    assert mykg.json("ingest", "v", "--force")["proposed"] == 0
    mykg("forget", "v/a.md")
    assert "restore source:a-" in mykg("restore", "Sell the old piano soon", status=2).stderr
    mykg("restore", "Sell the old piano soon", "a.md")
    assert mykg.graph() == before


WORDS = ("aardwolf", "binturong", "colugo", "dugong")
INDEX = st.integers(0, 50)


class Curating(RuleBasedStateMachine):
    """Any run of changes can be undone; and after a purge, the text is in no file."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir="."))
        for word, other in zip(WORDS, WORDS[1:] + WORDS[:1], strict=True):
            text = f"Decision: Feed the {word} at [[Noon]]\n\nGoal: Keep the zoo open daily\n"
            write(self.folder / f"v/{word}.md", text + f"\nIdea: Paint the gate {other[::-1]}\n")
        self.memory = Memory.open(self.folder / "store/g.json")
        self.memory.ingest(self.folder / "v", accept="all")
        self.curator, self.first = Curator(store_of(self.memory)), self.graph()

    def graph(self):
        return content(b"".join(current_bytes(store_of(self.memory))))

    def node(self, index):
        ids = list(self.graph()["nodes"]) or ["none"]
        return ids[index % len(ids)]

    @rule(verb=st.sampled_from(["retract", "pin", "confirm", "split", "forget"]), index=INDEX)
    def change_one(self, verb, index):
        with suppress(MykgError):
            getattr(self.curator, verb)([self.node(index)])

    @rule(verb=st.sampled_from(["supersede", "merge", "link"]), one=INDEX, other=INDEX)
    def change_two(self, verb, one, other):
        with suppress(MykgError):
            getattr(self.curator, verb)(
                self.node(one), *["CAUSES"] * (verb == "link"), self.node(other)
            )

    @rule(index=INDEX)
    def say(self, index):
        self.curator.remember(f"Noon suits group {index % 3}")
        with suppress(MykgError):
            self.curator.edit(self.node(index), {"body": f"Note {index}"})

    @rule(index=INDEX)
    def restore(self, index):
        if rows := self.curator.forgotten():
            with suppress(MykgError):
                self.curator.restore([rows[index % len(rows)]["id"]])

    @invariant()
    def every_claim_has_evidence(self):
        assert check(store_of(self.memory)).problems == ()

    def teardown(self):
        self.memory.close()
        shutil.copytree(self.folder / "store", self.folder / "copy")
        for _ in store_of(self.memory).read(lambda graph: history.log(graph, 999))[1:]:
            undo(store_of(self.memory))
        assert self.graph() == self.first
        self.memory.close()
        with Memory.open(self.folder / "copy/g.json") as copy:
            had = [
                n
                for n in content(b"".join(current_bytes(store_of(copy))))["nodes"].values()
                if n.get("aliases")
            ]
            try:
                purge(store_of(copy), [str(self.folder / "v/aardwolf.md")], 30, lambda _: True)
            except UsageError as error:
                # After some chains of merges, a purge asks for a split first.
                assume("took its wording from a claim that would be erased" not in str(error))
                raise
            assert check(store_of(copy)).problems == ()
            assert {finding.state for finding in doctor(store_of(copy), user_file()).findings} <= {
                "ok",
                "repaired",
            }
        # A claim that took in another's evidence keeps its own wording.
        if not any("aardwolf" in n["id"] for n in had):
            for path in filter(Path.is_file, (self.folder / "copy").rglob("*")):
                assert b"aardwolf" not in path.read_bytes().lower(), path


TestCurating = Curating.TestCase
TestCurating.settings = settings(max_examples=12, stateful_step_count=10)


def test_split_after_the_note_was_edited_and_restore_of_what_waited(memory):
    text = "Decision: Use slate on the roof\n\nDecision: Cover the house with stone"
    text += "\n\nShould we paint the walls grey?"
    memory.ingest(write("a.md", text), accept="high")
    curator = Curator(store_of(memory))
    curator.merge("Use slate on the roof", "Cover the house with stone")
    memory.ingest(write("a.md", text.replace("slate", "**slate**")))
    curator.split(["Use slate on the roof"])
    assert [
        lookup.show(store_of(memory), node.id).quote_count
        for node in lookup.nodes(store_of(memory), "decision")
    ] == [1, 1]
    waiting = store_of(memory).inbox().count()
    curator.forget(["a.md"]), curator.restore(["a.md"])
    assert memory.ingest("a.md").inbox == waiting > 0


def test_restoring_the_newer_claim_retires_the_older_again(mykg):
    old, new = "Keep invoices for seven years", "Shred the paperwork early"
    mykg("remember", old), mykg("remember", new), mykg("supersede", old, new)
    mykg("forget", new)
    assert "superseded again" in mykg("restore", new).stdout
    assert mykg.json("show", old)["status"] == "superseded"


def test_a_folder_is_forgotten_and_restored_by_its_path(mykg):
    for wood in ("oak", "elm"):
        write(f"my/notes/{wood}.md", f"Decision: use {wood} for the roof\n")
    mykg("ingest", "my/notes", "--auto-accept-all")
    told = mykg("forget", "my/notes").stdout
    assert "Forgot 2 notes, with 2 claims" in told and "restore my/notes`" in told
    assert "Restored 2 notes, 2 claims and 2 names." in mykg("restore", "my/notes").stdout
    assert "No note was read from" in mykg("forget", "your/notes", status=1).stderr
