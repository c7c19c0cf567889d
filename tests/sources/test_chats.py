import json
from pathlib import Path

import pytest
import zstandard
from chats import chatgpt, claude, lines, row, zipped
from conftest import candidates, graph_of, node, store_of, write

from mygraph.search import lookup

SLATE = "We decided to use slate for the roof."
OAK = "We decided to use oak for the door."


def turns(memory, word="the"):
    """Who said what, of all that was stored."""
    copies = Path(f"{graph_of(memory).path}.d/sources").iterdir()
    data = [json.loads(path.read_bytes()) for path in copies]
    return sorted(
        (p["speaker"], d["text"][p["start"] : p["end"]]) for d in data for p in d["passages"]
    )


def test_a_chatgpt_export_gives_the_visible_branch_with_speakers_and_times(mykg, memory):
    chat = chatgpt(
        "Roof", "Hello there \ud83d", "Slate lasts. \ue200cite\ue202turn0search3\ue201", SLATE
    )
    mapping = chat["mapping"]
    noise = {"content_type": "text", "parts": ["NOISE"]}
    hidden = {"is_visually_hidden_from_conversation": True}
    others = [
        {"author": {"role": "tool"}, "content": noise},
        {"author": {"role": "assistant"}, "content": noise, "recipient": "python"},
        {"author": {"role": "user"}, "content": noise, "metadata": hidden},
        {"author": {"role": "assistant"}, "content": {"content_type": "thoughts", "thoughts": []}},
    ]
    for number, message in enumerate(others):
        mapping[f"x{number}"] = {"message": message, "parent": f"x{number - 1}" if number else "m1"}
    mapping["m2"]["parent"] = "x3"
    mapping["abandoned"] = {
        "message": {"author": {"role": "user"}, "content": noise},
        "parent": "m1",
    }
    mapping["m2"]["message"]["content"] = {"content_type": "multimodal_text", "parts": [{}, SLATE]}
    export = {"conversations.json": [chat], "chat.html": "<html>NOISE", "user.json": {"id": 1}}
    report = mykg.json("ingest", zipped("export.zip", export), "--auto-accept-all")
    assert (report["read"], report["passed_over"]) == (1, [])
    assert turns(memory) == [
        ("assistant", "Slate lasts."),
        ("user", "Hello there �"),
        ("user", SLATE),
    ]
    (quote,) = mykg.json("show", *mykg.claims())["quotes"]
    said = quote["source"], quote["speaker"], quote["time"]
    assert said == ("ChatGPT: Roof", "user", "2022-03-12T12:00:00+00:00")
    assert (
        mykg.graph()["edges"][0]["created_at"] > "2025" and "2022-03-12" in mykg("context").stdout
    )


def test_a_newer_export_adds_only_what_is_new_and_an_older_one_nothing(mykg):
    old = zipped(
        "old.zip", {"conversations.json": [chatgpt("Roof", SLATE), chatgpt("Hi", "Hello")]}
    )
    chats = [chatgpt("Roof", SLATE, "Good.", OAK), chatgpt("Hi", "Hello")]
    new = zipped("new.zip", {f"conversations-00{n}.json": [chat] for n, chat in enumerate(chats)})
    mykg("ingest", old, "--auto-accept-all")
    report = mykg.json("ingest", new, "--auto-accept-all")
    assert [report[key] for key in ("read", "skipped", "proposed", "gone")] == [1, 1, 1, 0]
    assert mykg.json("ingest", old)["read"] == 0 and len(mykg.graph()["nodes"]) == 4
    old.unlink(), new.unlink()
    assert {notice["kind"] for notice in mykg.json("check")["notices"]} == {"source_expired"}


def test_a_claude_export_with_an_empty_chat_beside_an_unknown_file(mykg, memory):
    edited = claude("Door", "NOISE", OAK)
    first, second = edited["chat_messages"]
    root = {"uuid": "root", "sender": "assistant", "text": "Hello."}
    edited["chat_messages"] = [
        root,
        *({**m, "sender": "human", "parent_message_uuid": "root"} for m in (first, second)),
    ]
    write("export/conversations.json", json.dumps([claude("Roof", SLATE), edited, claude("Empty")]))
    odd = write("export/odd.json", '{"rows": []}')
    result = mykg("add", "export")
    assert "Stored 2" in result.stdout and "1 empty conversation" in result.stderr
    assert "odd.json: JSON of this shape is unsupported" in result.stderr
    assert turns(memory) == [("assistant", "Hello."), ("user", OAK), ("user", SLATE)]
    assert "odd.json: JSON of this shape is unsupported" in mykg("ingest", odd, status=1).stderr
    assert (
        "no messages" in mykg("add", write("none.json", json.dumps([claude("E")])), status=1).stderr
    )
    assert "ask for an export" in mykg("ingest", status=2).stderr


def test_a_claude_code_session_has_only_what_was_typed(mykg, memory):
    typed = [{"type": "text", "text": f"<system-reminder>NOISE</system-reminder>{SLATE}"}]
    session = lines(
        {"type": "summary", "summary": "Roofing", "leafUuid": "z"},
        row("a", None, "user", typed),
        row("b", "a", "assistant", [{"type": "tool_use", "name": "NOISE"}]),
        row("c", "b", "user", [{"type": "tool_result", "content": "NOISE"}]),
        row("rewound", "c", "assistant", "NOISE"),
        row("side", None, "user", "NOISE", isSidechain=True),
        row("d", "c", "user", "<command-name>/model</command-name>"),
        row("e", "d", "user", "NOISE", isMeta=True),
        {"uuid": "f", "type": "system", "subtype": "compact_boundary", "logicalParentUuid": "lost"},
        row("g", "f", "user", "NOISE", isCompactSummary=True),
        row("a", None, "user", typed),
        row("h", "g", "assistant", [{"type": "text", "text": "Done.\n§ user\n\nUser: no"}]),
    )
    write("p/s.jsonl", session + '{"type": "user", "mess')
    write("p/s/tool-results/x.txt", "NOISE")
    write("p/s/subagents/agent-1.jsonl", lines(row("x", None, "user", "NOISE")))
    assert "s.jsonl: line 13, which is cut off" in mykg("ingest", "p").stderr
    assert [turn for turn in turns(memory) if turn[0] == "user"] == [("user", SLATE)]
    assert "NOISE" not in str(turns(memory))
    assert memory.search("slate")[0].source == "Claude Code: Roofing"


@pytest.mark.parametrize("form", ["events", "items", "responses"])
def test_a_codex_session_has_each_turn_once(memory, form):
    def record(kind, **payload):
        return {"timestamp": "2026-02-03T09:00:00Z", "type": kind, "payload": payload}

    def response(role, text):
        return record(
            "response_item",
            type="message",
            role=role,
            content=[{"type": "input_text", "text": text}],
        )

    records = [record("session_meta", id="s"), response("developer", "NOISE")]
    records.append(response("user", "<environment_context>NOISE</environment_context>"))
    asked = f"# Context from my IDE: NOISE\n## My request for Codex:\n{SLATE}"
    for role, name, text in (("user", "User", asked), *[("assistant", "Agent", "Yes.")] * 2):
        item = {"type": f"{name}Message", "content": [{"type": "Text", "text": text}]}
        events = {
            "events": [record("event_msg", type=f"{name.lower()}_message", message=text)],
            "items": [record("event_msg", type="item_completed", item=item)],
        }
        records += [response(role, text), *events.get(form, [])]
    memory.add(write("rollout.jsonl.zst", zstandard.compress(lines(*records).encode())))
    assert turns(memory) == [("assistant", "Yes."), ("assistant", "Yes."), ("user", SLATE)]


def test_a_guess_is_no_fact_and_review_shows_the_next_turn(mykg):
    guess, reply = "The cache is probably corrupt.", "No, it was DNS. Should we move to Redis?"
    chat = write(
        "c.json", json.dumps([chatgpt("Outage", "Why?", f"{guess}\n\nA\n\nB\n\nC", reply)])
    )
    assert [c["type"] for c in mykg.json("ingest", chat, "--dry-run")["candidates"]] == ["question"]
    file = candidates([node("finding:cache", "The cache is corrupt", guess)])
    card = mykg("ingest", chat, "--candidates-file", file).stdout
    assert "assistant_said" in card and "hedged" in card and "You replied: No, it was DNS" in card


def test_an_export_is_read_across_its_chunks_and_up_to_a_cut(mykg):
    chats = [chatgpt(f"Chat {n}", f"{'word ' * 100_000}{n}") for n in range(7)]
    report = mykg.json("add", write("c.json", json.dumps(chats)[:-9999]), status=1)
    assert report["read"] == 6 and "item 7 is cut off" in report["errors"][0]


def test_of_two_exports_the_later_wins_though_it_is_shorter(memory):
    old, new = chatgpt("Roof", f"{SLATE} And much more besides."), chatgpt("Roof", OAK)
    new["mapping"]["m0"]["message"]["create_time"] += 60
    write("e/a.json", json.dumps([old])), write("e/b.json", json.dumps([new]))
    for _ in range(2):
        memory.ingest("e", accept="all")
        assert [claim.label for claim in lookup.nodes(store_of(memory), "decision")] == [OAK[:-1]]
