"""Proposals from a chat or from Claude Code, with no API key."""

import fnmatch
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import MYKG, Terminal, candidates, edge, node, write

NOTE = "We chose slate for the roof. <private>It cost a fortune.</private>\n"
SLATE = node("decision:use-slate", "Use slate {for} the roof", "We chose slate for the roof.")
REPLY = json.dumps({"source": {"id": "source:note"}, "nodes": [SLATE], "edges": []}, indent=2)
PASTE = ("ingest", "roof.md", "--candidates-file", "-")


def test_the_skills_commands_as_it_spells_them_fill_the_projects_memory(mykg):
    skill = Path(mykg.json("setup", "skill")["files"][0]["path"])
    assert skill == Path.home() / ".claude/skills/ingest-notes/SKILL.md"
    _, front, body = skill.read_text().split("---\n", 2)
    allowed = re.findall(r"Bash\((.*?)\)", yaml.safe_load(front)["allowed-tools"])
    commands = re.findall(r"```sh\n(.*?)\n```", body, re.DOTALL)
    assert all(any(fnmatch.fnmatch(c, rule) for rule in allowed) for c in commands)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    blanks = {"NOTES": '"my notes"', "NODES": json.dumps(SLATE), "EDGES": ""}

    def run(command):
        filled = re.sub("|".join(blanks), lambda blank: blanks[blank[0]], command)
        # As the server and the hooks do, it carries the graph's path and needs no variable.
        env = {**os.environ, "PATH": path, "MYGRAPH_PATH": ""}
        return subprocess.check_output(
            filled, shell=True, env=env, text=True, stderr=subprocess.STDOUT
        )

    get, hand_back = commands
    write("my notes/the roof.md", NOTE)
    task = run(get)
    assert "1 batch from 1 note" in task and "We chose slate" in task and "fortune" not in task
    blanks["ID"] = batch_id(task)
    assert "All is read. Waiting for `mykg review" in run(hand_back)
    mykg("review", "--project", answers="accept\n")
    assert SLATE["label"] in mykg("context", "--project").stdout
    assert os.listdir("my notes") == ["the roof.md"]  # noqa: PTH208


def batch_id(task):
    return re.search(r'"batch": "(\w+)"', task)[1]


def hand_back(mykg, task, *nodes, edges=()):
    reply = {"batch": batch_id(task), "nodes": nodes, "edges": edges}
    return mykg.json("batch", "notes", "--reply", "-", answers=json.dumps(reply))


def minutes(day, *items):
    opening = f"# 2024-05-{day:02}\n\nPlease keep your microphone off unless you speak.\n\n"
    write(f"notes/2024-05-{day:02}.md", opening + "".join(f"## {item}\n\n" for item in items))


def test_a_batch_has_whole_threads_and_quotes_keep_their_note_and_line(mykg):
    agreed, owed = "We agreed to go ahead.", "Ana still owes us the survey."
    minutes(1, f"Gutter repair\n\n{agreed}", f"Roof tiles\n\n{owed}")
    minutes(8, f"Roof tiles\n\n{owed}\n\n{agreed}")
    minutes(15, "Roof tiles\n\nThe [tiles](https://example.org/long) came.", "Paint\n\nBlue.")
    write("notes/card.md", "---\nplumber: Bo Lind\n---\n")
    task = mykg("batch", "notes").stdout
    order = [owed, agreed, "The tiles came.", "Gutter repair", "plumber: Bo Lind"]
    assert sorted(order, key=task.index) == order and "Blue." in task
    assert task.count(owed) == task.count("your microphone") == 1 and "example.org" not in task
    gutter = int(re.findall(r"\[(\d+)\] ", task.partition("Gutter repair")[0])[-1])
    hand_back(
        mykg,
        task,
        node("decision:gutter", "Go ahead with the gutter repair", agreed, piece=gutter),
        node("event:tiles", "The tiles came", "The tiles came.", piece=gutter, state="Pending"),
    )
    mykg("review", "--auto-accept-all")
    graph = mykg.graph()
    places = {
        e["src"]: (graph["nodes"][e["dst"]]["date"], e["proof"]["line"]) for e in graph["edges"]
    }
    assert places == {"decision:gutter": ("2024-05-01", 7), "event:tiles": ("2024-05-15", 7)}


def test_a_job_goes_on_after_a_stop_an_edit_and_an_undo(mykg):
    for day in (1, 2):
        write(f"notes/2024-05-0{day}.md", f"We chose item{day} today." + " Then it rained." * 900)
    first = mykg.json("batch", "notes")
    assert first["batches_left"] == 2 and "item2" in first["prompt"]
    claim = node("decision:two", "Choose item2", "We chose item2 today.")
    second = hand_back(mykg, first["prompt"], {**claim, "excerpt": "We picked item2 today."})
    assert second["report"]["refused"][0]["hint"] == claim["excerpt"]
    assert mykg.json("batch", "notes")["batch"] == second["batch"] != first["batch"]
    last = hand_back(mykg, second["prompt"], claim)
    assert (last["batch"], last["report"]["refused"], last["report"]["inbox"]) == ("", [], 1)
    mykg("undo"), mykg("undo")
    assert mykg.json("batch", "notes")["report"]["inbox"] == 1
    note = Path("notes/2024-05-02.md")
    note.write_text(f"{note.read_text()}\n\n# Later\n\nThe scaffold came.")
    task = mykg("batch", "notes").stdout
    assert "scaffold" in task and "rained" not in task
    assert hand_back(mykg, task)["report"]["inbox"] == 1
    stray = mykg("batch", "notes", "--reply", "-", answers=REPLY, status=1)
    assert "names no batch" in stray.stderr


@pytest.mark.parametrize("verdict", ["accept", "reject"])
def test_a_link_to_another_notes_waiting_claim_is_decided_with_it(mykg, verdict):
    minutes(1, "Roof tiles\n\nDecision: Use felt")
    mykg("ingest", "notes", "--no-review")
    minutes(8, "Roof tiles\n\nWe chose slate for the roof.")
    task = mykg("prompt", "notes/2024-05-08.md").stdout
    (felt,) = re.findall(r"^(decision:\S+) = ", task, re.MULTILINE)
    file = candidates([SLATE], [edge(SLATE["id"], "CHALLENGES", felt, SLATE["excerpt"])])
    report = mykg.json(
        "ingest", "notes/2024-05-08.md", "--candidates-file", file, "--auto-accept-all"
    )
    assert (report["refused"], report["accepted"], report["pending"]) == ([], 1, 1)
    mykg("ingest", "notes/2024-05-01.md", answers=f"{verdict} source\n")
    assert ("CHALLENGES" in mykg("review", answers="accept\n").stdout) == (verdict == "accept")
    assert mykg.json("review", "--auto-accept-all")["accepted"] == 0
    assert ("CHALLENGES" in mykg.path.read_text()) == (verdict == "accept")


@pytest.mark.parametrize("flag", ["--no-review", "--auto-accept-all"])
def test_a_claim_whose_words_are_now_private_is_not_listed_as_known(mykg, flag):
    minutes(1, "Roof tiles\n\nDecision: Use felt")
    mykg("ingest", "notes", flag)
    minutes(8, "Roof tiles\n\nWe chose slate for the roof.")
    assert "felt" in mykg("prompt", "notes/2024-05-08.md").stdout
    minutes(1, "Roof tiles\n\n<private>Decision: Use felt</private>")
    assert "felt" not in mykg("prompt", "notes/2024-05-08.md").stdout


def test_setup_can_be_repeated_and_keeps_edits(mykg):
    def set_up(*more):
        return mykg.json("setup", "skill", *more, env={"CLAUDE_CONFIG_DIR": "claude"})["files"][0]

    skill = Path(set_up()["path"])
    assert skill == Path("claude/skills/ingest-notes/SKILL.md").absolute()
    assert set_up()["action"] == "unchanged"
    skill.write_text("mine")
    assert Path(set_up()["backup"]).read_text() == "mine" and "mykg batch" in skill.read_text()
    assert set_up("--remove")["action"] == "delete" and not skill.exists()
    assert set_up("--remove")["action"] == "absent"


@pytest.mark.parametrize(
    "reply",
    [
        REPLY,
        json.dumps([SLATE]),
        f"\ufeffSure! {{Here}} it is:\n\n```json\n{REPLY}\n```\n\nAnything else?".replace(
            "\n", "\r\n"
        ),
        f'The form is {{"nodes": [...]}}, or {{"nodes": []}} if empty. {REPLY} It has {{"id": 1}}.',
    ],
)
def test_a_reply_is_taken_from_its_prose(mykg, reply):
    write("roof.md", NOTE)
    mykg(*PASTE, "--auto-accept-all", answers=reply)
    assert mykg.claims() == {SLATE["id"]}


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("", "it is empty"),
        ("I cannot do that.", "it holds no JSON"),
        (f"Here:\n```json\n{REPLY[:-30]}", "is cut off"),
        (f"A draft: {REPLY}\nBetter: {REPLY[:-30]}", "is cut off"),
        (f"Here:\n{REPLY[:-2]},\n}}", "not valid JSON at line 16"),
        (f"{REPLY}\nAnd: {REPLY.replace('use-', '')}", "2 JSON replies"),
    ],
)
def test_a_broken_reply_is_an_error(mykg, reply, said):
    write("roof.md", NOTE)
    error = mykg(*PASTE, "--auto-accept-all", answers=reply, status=1).stderr
    assert "standard input: " in error and said in error and not mykg.path.exists()


def test_review_follows_at_the_terminal_whether_piped_or_pasted(mykg):
    write("roof.md", NOTE), write("reply.txt", REPLY)
    piped = Terminal(shell=f"cat reply.txt | {shlex.join([*MYKG, *PASTE])}")
    assert piped.answer("accept", "a").finish()[1] == 0 and mykg.claims() == {SLATE["id"]}
    mykg("undo")
    one_long_line = REPLY.replace("\n", " " * 500)
    pasted = Terminal(*PASTE).answer("Ctrl-D", one_long_line + "\x04")
    assert pasted.answer("accept", "a").finish()[1] == 0 and mykg.claims() == {SLATE["id"]}
