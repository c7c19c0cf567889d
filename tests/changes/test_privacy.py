"""Secrets, private parts, ignored notes and other people's projects: what must not get out."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from chats import lines, row
from clients import on_stdio
from conftest import candidates, node, store_of, write
from hooking import claude, opencode, patience, settle, told  # noqa: F401

from mygraph import Memory
from mygraph.assistants.hooks import files
from mygraph.changes.agents import notes
from mygraph.changes.agents.agent import Agent
from mygraph.changes.curation.curator import Curator
from mygraph.core.redaction import fit_to_keep
from mygraph.store.disk import Lock

KEY = "sk-" + "ant-api03-" + "Zy7Qx9Wk" * 5
BLOCK = (
    "-----BEGIN OPENSSH PRIVATE " + "KEY-----\n{0}\n{0}\nAA==\n-----END OPENSSH PRIVATE KEY-----"
)


def holding(mykg, word):
    """The files of the store and of the hooks that have it, in any letter case."""
    paths = (*mykg.path.parent.rglob("*"), *files.folder().rglob("*"))
    return [p.name for p in paths if p.is_file() and word.encode() in p.read_bytes().lower()]


def git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("The billing password is {} and must not be shared.", "hunter2-Zx9"),
        ("The billing password is {}.", "swordfish"),
        ("The wifi password is\n{}", "correct-horse-battery"),
        ("- **Password:** {}", "Tr0ub4dor&3"),
        ("The password for the staging db was changed to `{}`", "open sesame"),
        ("I changed the billing password to {}", "Tr0ub4dor&3"),
        ("The billing password is {} and the user is bob", "swordfish"),
        ("wifi password: {}", "correct horse battery staple"),
        ("Log in with user admin and password {}.", "Hunter2x"),
        ("{} is the wifi password.", "Hunter2x"),
        ("| Password | {} |", "Hunter2x"),
        ("password:: {}", "Hunter2x"),
        ("Password:\n{}", "Hunter2x"),
        ("pw: {}", "hunter2"),
        ("curl -s -u admin:{} localhost", "Hunter2x"),
        ("The password is {}", 'Ab3;x,9"q'),
        ("STRIPE_KEY={}", "0f1e2d3c" * 4),
        ("My PIN is {}, I think.", "4711"),
        ("aws_secret_access_key = {}", "wJalr/K7MDENG/bPxRfi" * 2),
        ("Use {} for the registry", "dckr_pat_" + "Zy7Qx9Wk" * 4),
    ],
)
def test_a_secret_is_redacted(text, secret):
    assert fit_to_keep(text.format(secret)) == text.format("[redacted]")
    assert fit_to_keep(text.format("[redacted]")) == text.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in 3f4fd8d9a1b2c3d4e5f60718293a4b5c6d7e8f90 (550e8400-e29b-41d4-a716-446655440000).",
        "The password is required. The password is stored in 1Password. The password is wrong.",
        "The password is case-sensitive. Passwords are hashed with argon2id.",
        "The token is base64-encoded. The design token is color-primary-500.",
        "Move each password to 1Password. Bitwarden2 is our password manager.",
        "Password: must have twelve letters",
        "Reset the password for user bob123x today",
        "Forgot password: https://example.com/reset2",
        "password = base64.b64decode(args.password2)",
        "A key opens with -----BEGIN RSA PRIVATE KEY----- and so on.\n\nDecision: rotate them",
        "Put it in `<private>` tags.\n\nDecision: use slate",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert fit_to_keep(text) == text


def test_no_way_in_stores_a_secret(mykg):
    block = BLOCK.format("Zy7Qx9Wk" * 8)
    write("v/ops.md", f"{block}\n\nDecision: call the model with {KEY} from now on")
    write("v/page.html", f"<p>Decision: the backup token is <b>{KEY}</b></p>")
    mykg("ingest", "v", "--auto-accept-all")
    assert "(ops.md:7, undated)" in mykg("context").stdout
    assert "left out" in mykg("remember", "The billing password is Zy7Qx9Wk!").stdout
    entity = {"type": "entity", "name": "CI", "entityType": "tool", "observations": [f"Has {KEY}"]}
    mykg("import", write("memory.jsonl", lines(entity)))
    claim = {"type": "finding", "label": f"The key is {KEY}", "api_key": "Zy7Qx9Wk" * 3}
    graph = {"nodes": {f"finding:the-key-is-{KEY.lower()}": claim}, "edges": []}
    mykg("import", write("other.json", json.dumps(graph)))
    mykg("edit", "CI", "--body", f"Its key is {KEY}"), mykg("state", f"Lost {KEY}")
    with on_stdio() as session:
        session.remember(text=f"The deploy key is {KEY}")
    assert holding(mykg, "zy7qx9wk") == []
    assert "The billing password is [redacted]" in told("SessionStart", source="startup")
    assert "secrets" not in [finding["part"] for finding in mykg.json("doctor")["findings"]]


def test_secrets_that_an_older_version_stored_are_masked_and_can_be_erased(mykg, monkeypatch):
    with monkeypatch.context() as patch, Memory.open(mykg.path) as old:
        patch.setattr("mygraph.core.redaction.without_secrets", str)
        patch.setattr("mygraph.store.index.record_secrets", lambda *_: None)
        note = f"Decision: call the model with {KEY} from now on\n\nAlso, the token is {'Pq3' * 5}"
        old.ingest(write("v/ops.md", note), write("v/b.md", "Goal: rest more"), accept="all")
        Curator(store_of(old)).remember("The billing password is swordfish.")
        Curator(store_of(old)).remember("Set DB_PASSWORD=development-only")
        Curator(store_of(old)).remember("We stop development of the Android app")
        notes.remember(Agent(store_of(old), "tester", "direct"), "The router password is Kx9_vT2!m")
    (mykg.sidecar / "index.sqlite").unlink()
    stored = mykg.graph()
    commands = ["context --unreviewed", "search token model password", "list finding", "log"]
    commands += [
        "query password --json",
        "review",
        "check",
        "doctor",
        "audit --html a.html --no-open",
    ]
    commands += ["export --ttl --out g.ttl", "export --memory-server --out g.jsonl"]
    shown = [mykg(*command.split()).stdout for command in commands]
    shown += [Path(name).read_text() for name in ("a.html", "g.ttl", "g.jsonl")]
    shown.append(told("SessionStart", source="startup"))
    with on_stdio() as session:
        shown.append(json.dumps(session.search(query="token model password")))
    with Memory.open(mykg.path) as memory:
        shown.append(repr(memory.thread("ops.md:1").steps + memory.thread("ops.md:1").state))
    assert not re.search("zy7qx9|pq3pq3|swordfish|vt2", "".join(shown), re.IGNORECASE)
    assert "The billing password is [redacted]" in shown[0] and mykg.graph() == stored
    assert "We stop development of the Android app" in shown[0]
    mykg("export", "--out", "g.jsonld"), mykg("import", "g.jsonld")
    assert mykg.graph() == stored
    mykg("show", "finding:the-billing-password-is-redacted")
    steps = re.findall(r"`mykg (purge [^`]+)`", mykg("doctor").stdout)
    for step in steps:
        mykg(*step.split(), "--yes")
    assert len(steps) == 4 and "Rest more" in mykg("context").stdout
    assert not [name for word in ("zy7qx9", "swordfish", "vt2") for name in holding(mykg, word)]


def test_a_project_reaches_another_space_only_once_allowed(mykg):
    mykg("remember", "I take lithium daily", "--space", "health")
    write(".mykg.toml", 'space = "health"')
    reply = claude("SessionStart", source="startup")
    assert "lithium" not in json.dumps(reply) and "mykg allow" in reply["systemMessage"]
    assert "mykg allow" in opencode("start")["message"]
    claude("UserPromptSubmit", prompt="Remember that we use pnpm.")
    assert "mykg allow" in mykg("remember", "We deploy on Fridays").stderr
    for flags in ((), ("--project",)):
        assert "lithium" not in (shown := mykg("context", *flags).stdout) and "pnpm" in shown
    for space in ("health", "default"):
        assert "Fridays" not in mykg("context", "--space", space).stdout
    mykg("allow")
    assert "lithium" in told("SessionStart", source="startup")
    write(".mykg.toml", 'space = "default"')
    assert "mykg allow" in mykg("context").stderr
    write(".mykg.toml", 'space = "health"')
    copy = shutil.copytree(".", "../copy")
    assert "lithium" not in mykg("context", cwd=copy).stdout
    mykg("allow", "--revoke")
    assert "lithium" not in mykg("context").stdout


def test_links_and_what_git_ignores_are_not_read(mykg):
    for name in ("../private/diary", "v/.drafts/a", "v/mine", "v/scratch.local", "v/docs/kept"):
        write(f"{name}.md", f"Decision: paint the {Path(name).name} room blue")
    Path("v/docs/a.md").symlink_to("../../../private/diary.md")
    Path("v/docs/b.md").symlink_to("../.drafts/a.md")
    Path("v/docs/same.md").symlink_to("kept.md")
    Path("v/more").symlink_to("../../private")
    git("init", "v")
    write("v/.git/info/exclude", "mine.md\n")
    git("config", "--global", "core.excludesFile", write(Path.home() / "ignored", "*.local.md"))
    report = mykg.json("ingest", "v", "--auto-accept-all")
    links = [each["path"] for each in report["passed_over"] if "a link" in each["reason"]]
    assert links == ["docs/a.md", "docs/b.md", "more"]
    assert mykg.claims() == {"decision:paint-the-kept-room-blue", "topic:kept"}
    assert mykg.json("ingest", "v/docs/a.md", "v/mine.md")["read"] == 2
    assert not mykg.json("ingest", "v")["withdrawn"]


def test_a_note_that_is_newly_ignored_leaves_every_view(mykg):
    write("v/hr/pay.md", "Decision: raise the zebra's pay"), write("v/b.md", "Goal: rest more")
    mykg("ingest", "v", "--auto-accept-high")
    mykg("ingest", "v", "--auto-accept-high", "--space", "work")
    write("v/.gitignore", "hr/\nown/\n")
    mykg("ingest", write("v/own/c.md", "Decision: keep the okapi").parent, "--auto-accept-all")
    notice = mykg("ingest", "v").stderr
    for command in (
        ("context",),
        ("context", "--space", "work"),
        ("search", "zebra"),
        ("list", "decision"),
        ("review",),
    ):
        assert "zebra" not in mykg(*command).stdout.replace("for “zebra”", "").replace(
            "'zebra'", ""
        )
    assert "okapi" in mykg("context").stdout
    mykg(*notice.partition("`mykg ")[2].partition("`")[0].split())
    assert not mykg.json("ingest", "v")["withdrawn"] and "zebra" in mykg("context").stdout


NOTE = """# Plans

Decision: Keep the garden shed.

Decision: Keep invoices for seven years.

{}Decision: See the zyzzyva clinic on Monday.{}

Question: Should we tell {}the quokka{} about the roof?

## {}Wombat{}

- Decision: Buy a new bed
"""


def test_what_goes_private_later_leaves_every_view_and_every_stored_version(mykg):
    note = write("v/plans.md", NOTE.format(*[""] * 6))
    mykg("ingest", "v", answers="reject\n"), mykg("undo")
    for space in ("default", "work"):
        mykg("ingest", "v", "--auto-accept-high", "--force", "--space", space)
    (
        mykg("pin", "See the zyzzyva clinic on Monday", "Wombat: Buy a new bed"),
        mykg("audit", "--html", "--no-open"),
    )
    idea = node("idea:shed", "Keep the garden shed", "Keep the garden shed")
    mykg("ingest", note, "--candidates-file", candidates([idea]))
    write(note, NOTE.format(*["<private>", "</private>"] * 3).replace("seven", "ten"))
    assert "erased" in mykg("ingest", "v").stderr
    assert [holding(mykg, word) for word in ("zyzzyva", "quokka", "wombat")] == [[], [], []]
    assert "zyzzyva" not in told("SessionStart", source="startup")
    shed, seven = (mykg.json("query", word)["results"][0] for word in ("garden", "seven"))
    assert shed["quotes"][0]["evidence"] == seven["quotes"][0]["evidence"] == "verified"
    assert [problem["id"] for problem in mykg.json("check", status=2)["problems"]] == [seven["id"]]
    mykg("doctor"), mykg("doctor", "--space", "work")
    assert mykg.json("show", "Buy a new bed")["pinned"]
    assert not mykg.json("ingest", "v", "--auto-accept-all")["withdrawn"]
    mykg("review", "--auto-accept-all")
    assert "idea:shed" in mykg.claims()
    write(note, NOTE.format(*[""] * 6))
    mykg("ingest", "v", "--auto-accept-all")
    assert "zyzzyva" in mykg("context").stdout


def test_going_private_reaches_earlier_wordings_merged_claims_and_a_renamed_note(mykg):
    write("v/a.md", "Decision: I will see Dr Zanzibar on Tuesday.\n\nGoal: Rest more")
    write("v/b.md", "Decision: I have an appointment this week.")
    diary = write("v/c.md", "Decision: Sell the zyzzyva piano.\n\nDecision: Tell nobody about it.")
    mykg("ingest", "v", "--auto-accept-all")
    mykg("merge", "I have an appointment this week", "I will see Dr Zanzibar on Tuesday")
    write("v/a.md", "<private>Visit Dr Zanzibar on Friday.</private>\n\nGoal: Rest more")
    write("v/diary.md", f"<private>\n{diary.read_text()}\n</private>"), diary.unlink()
    mykg("ingest", "v"), mykg("doctor"), mykg("check")
    assert holding(mykg, "zanzibar") == holding(mykg, "zyzzyva") == []
    assert mykg.claims() >= {"decision:i-have-an-appointment-this-week", "goal:rest-more"}


def test_a_tag_that_is_not_closed_is_reported_and_erases_nothing(mykg):
    text = "Decision: Keep the shed.\n\n{}\n\nDecision: Sell the piano.\n"
    mykg("ingest", write("a.md", text.format("Use `<private>` tags.")), "--auto-accept-all")
    assert len(mykg.claims()) == 2
    assert "lines 3 to 5" in mykg("ingest", write("a.md", text.format("<private>"))).stderr
    assert "piano" not in mykg("context").stdout
    mykg("ingest", write("a.md", text.format("```\n<private>zebra\n```")))
    assert "Sell the piano" in mykg("context").stdout and not holding(mykg, "zebra")


def test_a_purge_reaches_every_space_and_keeps_the_note_out_of_new_ones(mykg):
    note = write("a.md", "Decision: Sell the zyzzyva piano next week")
    for space in ("one", "two"):
        mykg(
            "ingest", note, write("b.md", "Goal: rest more"), "--auto-accept-all", "--space", space
        )
    said = row(
        "a", None, "assistant", "Your note says: Decision: Sell the zyzzyva piano next week."
    )
    mykg("add", write("s.jsonl", lines(said)), "--space", "two")
    purged = mykg.json("purge", note, "--yes")
    assert [source["space"] for source in purged["sources"]] == ["one", "two", "two"]
    assert mykg.json("ingest", note, "--space", "three")["passed_over"]
    assert (
        holding(mykg, "zyzzyva") == [] and "Rest more" in mykg("context", "--space", "two").stdout
    )
    assert mykg.json("ingest", note, "--space", "three", "--force")["read"] == 1


def test_no_hook_or_ingest_brings_a_purged_remark_back(mykg):
    def end(session, *turns):
        rows = (row(str(n), None, "user", text, sessionId=session) for n, text in enumerate(turns))
        path = write(f"chats/{session}.jsonl", lines(*rows))
        claude("SessionEnd", session=session, transcript_path=str(path))
        settle()
        with Lock(files.folder() / "lock").held():
            return path

    asked = "In all projects, remember that my salary is paid in Zanzibar."
    claude("UserPromptSubmit", session="a", prompt=asked)
    claude("PostCompact", session="a", compact_summary="The user is paid via Zanzibar.")
    end("b", "As you know, my salary is paid in Zanzibar!"), end("c", "We decided to use oak.")
    mykg("purge", "My salary is paid in Zanzibar", "--yes")
    assert holding(mykg, "zanzibar") == []
    claude("PostCompact", session="a", compact_summary="Still paid via Zanzibar.")
    end("a", asked), end("fork", "Hello.", asked)
    assert len(mykg.json("ingest", "chats")["passed_over"]) == 3
    assert holding(mykg, "zanzibar") == [] and "oak" in mykg("search", "oak", "--project").stdout


def test_a_summary_goes_with_its_conversation(mykg):
    for session, word in (("s", "Zanzibar"), ("other", "Lisbon")):
        opencode("compacted", session_id=session, summary=f"We talked about {word}.")
    opencode("end", messages=[{"role": "user", "text": "Hello", "time": "2026-02-03T09:00:00Z"}])
    settle()
    with Lock(files.folder() / "lock").held():
        mykg("purge", "OpenCode: 2026-02-03", "--project", "--yes")
    assert holding(mykg, "zanzibar") == [] and holding(mykg, "lisbon")


def test_an_encoding_is_never_guessed(mykg):
    polish = "Kupujemy mąkę z młyna w Łodzi"
    write("v/old.md", f"Decision: {polish}".encode("cp1250"))
    write("v/new.md", "Decision: Piekarnia zamknięta w środę")
    error = mykg("ingest", "v", "--auto-accept-all", status=1).stderr
    assert "old.md: line 1 is not UTF-8" in error and "--encoding" in error
    assert "is not an encoding" in mykg("ingest", "v", "--encoding", "polish", status=2).stderr
    mykg("ingest", "v", "--auto-accept-all", "--encoding", "cp1250")
    assert polish in (shown := mykg("context").stdout) and "zamknięta w środę" in shown
    # It is read in the same way from then on, whatever the setting says of other notes.
    assert mykg.json("ingest", "v", env={"MYGRAPH_ENCODING": "cp1252"})["read"] == 0
    assert mykg.json("ingest", "v", "--encoding", "cp1252")["read"] == 0
    assert mykg.json("check")["notices"] == []
    write(mykg.json("config")["file"], 'encoding = "cp1250"')
    with Memory.open(space="other") as memory:
        memory.ingest("v", accept="all")
        assert polish in str(memory.context())
