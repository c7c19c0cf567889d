import json
import re
from pathlib import Path

import pytest
import zstandard
from chats import chatgpt, claude, lines, row, zipped
from conftest import candidates, graph_of, node, store_of, write

from mygraph.search import lookup
from mygraph.sources.folders import file_at
from mygraph.sources.recognise import read_file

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


def said(name, content):
    """Each turn that is read from a file, without its time."""
    (text,) = {found.text for found in read_file(file_at(write(name, content).resolve(), name))}
    parts = re.split(r"^§ (\w+).*\n", text, flags=re.MULTILINE)[1:]
    return [(who, words.strip()) for who, words in zip(parts[::2], parts[1::2], strict=True)]


def typed_in(*records):
    """What is the user's in a Claude Code session, where these follow a call of each tool."""
    calls = [{"type": "tool_use", "id": name, "name": name} for name in ("Bash", "AskUserQuestion")]
    rows = [row("0", None, "assistant", [*calls, {"type": "text", "text": "Hello."}])]
    rows += [each | {"uuid": f"{n + 1}", "parentUuid": f"{n}"} for n, each in enumerate(records)]
    return [words for who, words in said("s.jsonl", lines(*rows)) if who == "user"]


def prompt(content, **more):
    return row("", "", "user", content, **more)


def result(tool, content, *beside, **more):
    block = {"type": "tool_result", "tool_use_id": tool, "content": content, "is_error": True}
    return prompt([block, *({"type": "text", "text": text} for text in beside)], **more)


def queued(text, **more):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": text, **more}}


HUMAN = {"origin": {"kind": "human"}}
REFUSED = "The user doesn't want to proceed with this tool use. To go on, the user said:\n"
COMMAND = "<command-message>fix</command-message>\n<command-args>{}</command-args>"


def test_what_a_program_sends_to_claude_code_is_not_the_users():
    relayed = f'Word came:\n<teammate-message teammate_id="a">\n{OAK}\n</teammate-message>\n{OAK}'
    for records in (
        [prompt(relayed)],
        [prompt(f"<never-seen-before>{OAK}</never-seen-before>")],
        [prompt(f"<task-notification>\n{OAK}")],
        [prompt(OAK, origin={"kind": "never-seen-before"})],
        [prompt(OAK, promptSource="system")],
        [prompt(OAK, isVisibleInTranscriptOnly=True)],
        [prompt(OAK) | {"type": "never-seen-before"}],
        [prompt(OAK, entrypoint="sdk-py")],
        [prompt(OAK, entrypoint="sdk-cli", **HUMAN)],
        [prompt(COMMAND.format(OAK), scheduledTaskId="1")],
        [{"type": "system", "subtype": "scheduled_task_fire"}, prompt(OAK)],
        [prompt(f"Implement the following plan:\n\n{OAK}")],
        [queued(OAK, commandMode="task-notification")],
        [queued(OAK, origin={"kind": "peer"})],
        [result("Bash", f"Exit code 1\n{REFUSED}{OAK}", toolUseResult={"answers": {"?": OAK}})],
        [result("Bash", REFUSED + OAK, OAK, permissionDecision={"source": "config"})],
        [result("AskUserQuestion", "", toolUseResult={"answers": {"?": OAK}, "afkTimeoutMs": 9})],
    ):
        assert typed_in(*records) == [], records


def test_all_that_is_typed_into_claude_code_is_the_users():
    noted = {"answers": {"Which?": "[No preference]"}, "annotations": {"Which?": {"notes": OAK}}}
    for record in (
        prompt(OAK, promptSource="sdk", entrypoint="claude-vscode"),
        prompt(OAK, entrypoint="sdk-ts", **HUMAN),
        prompt(f"<ide_selection>NOISE</ide_selection>\n{OAK}"),
        prompt(COMMAND.format(OAK)),
        prompt(f"<user-memory-input>{OAK}</user-memory-input>"),
        prompt("NOISE", origin={"kind": "auto-continuation"}, planContent="", planFeedback=OAK),
        prompt(f'<pasted_content id="1">\n{SLATE}\n</pasted_content id="1">\n\n{OAK}', **HUMAN),
        queued([{"type": "text", "text": OAK}], commandMode="prompt", **HUMAN),
        result("Bash", REFUSED + OAK),
        result("Bash", "NOISE", userFeedback=OAK),
        result("Bash", "NOISE", OAK, permissionDecision={"source": "user_temporary"}),
        result("AskUserQuestion", "NOISE", toolUseResult={"answers": {"Which?": OAK}}),
        result("AskUserQuestion", "NOISE", toolUseResult=noted),
    ):
        assert typed_in(record) == [OAK], record
    for text in (
        f"<system-reminder> is in the log. {OAK}",
        f"Drop `<bash-input>x</bash-input>` and <teammate-message>. {OAK}",
        f"```\n<my-widget>x</my-widget>\n```\n{OAK}",
    ):
        assert typed_in(prompt(f"{text}\n<system-reminder>\nNOISE\n</system-reminder>")) == [text]
    assert typed_in(prompt(f"<task>{OAK}</task>", **HUMAN)) == [f"<task>{OAK}</task>"]


def test_a_queued_prompt_with_no_place_in_the_tree_keeps_its_turn():
    first, reply = row("a", None, "user", SLATE), row("b", "a", "assistant", "Yes.")
    session = lines(first, queued(OAK), reply)
    assert said("s.jsonl", session) == [("user", SLATE), ("user", OAK), ("assistant", "Yes.")]


def test_a_refusal_counts_though_a_parallel_call_took_the_branch():
    one, two = ([{"type": "tool_use", "id": name, "name": "Bash"}] for name in "12")
    session = lines(
        row("a", None, "assistant", one),
        row("b", "a", "assistant", two),
        result("1", REFUSED + OAK) | {"uuid": "c", "parentUuid": "a"},
        result("2", "NOISE") | {"uuid": "d", "parentUuid": "b"},
    )
    assert said("s.jsonl", session) == [("user", OAK)]


def codex(kind, minute=0, **payload):
    outer = "event_msg" if kind in CODEX_EVENTS else "response_item"
    record = {"type": outer, "payload": {"type": kind, **payload}}
    if kind == "session_meta":
        record = {"type": kind, "payload": {"id": "t", **payload}}
    return record | {"timestamp": f"2026-02-03T09:{minute:02}:00Z", "ordinal": minute}


CODEX_EVENTS = ("user_message", "agent_message", "task_started", "thread_rolled_back")


def asked(text, minute=0):
    return codex("user_message", minute, message=text)


def test_codex_has_the_users_answers_and_no_programs_prompt():
    def users(*records, **meta):
        rows = codex("session_meta", **meta), *records, codex("agent_message", message="Yes.")
        return [words for who, words in said("r.jsonl", lines(*rows)) if who == "user"]

    def started(trigger):
        return codex("task_started", turn_attribution={"turn_trigger": trigger})

    assert users(asked(OAK), started("user"), asked(SLATE), source="exec") == [SLATE]
    assert users(started("automation_cron_scheduled"), asked(OAK)) == []
    assert users(asked(OAK), thread_source="automation") == []
    assert users(asked(OAK), source="vscode", originator="Claude Code") == []
    for text in (
        f"<heartbeat>\n<instructions>{OAK}</instructions>\n</heartbeat>",
        f"PLEASE IMPLEMENT THIS PLAN:\n{OAK}",
        f"Automation: Nightly\nAutomation ID: 1\n\n{OAK}",
    ):
        assert users(asked(text)) == []
    questions = [{"id": "a", "question": "Which?"}, {"id": "b", "isSecret": True}]
    answers = {"a": {"answers": ["None of the above", f"user_note: {OAK}"]}, "b": {"answers": "x"}}
    arguments, output = json.dumps({"questions": questions}), json.dumps({"answers": answers})
    reply = json.dumps([{"question": "Which?", "answer": SLATE}])
    assert users(
        codex("function_call", name="request_user_input", call_id="c", arguments=arguments),
        codex("function_call_output", call_id="c", output=output),
        asked(f"<send_user_message_question_reply>{reply}</send_user_message_question_reply>"),
    ) == [OAK, SLATE]


def test_the_oldest_codex_files_are_read():
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    header = {"id": "t", "timestamp": "2025-06-01T10:00:00Z", "instructions": "NOISE"}
    context = message("user", "<environment_context>NOISE</environment_context>")
    rollout = lines(header, {"record_type": "state"}, context, message("user", OAK))
    assert said("r.jsonl", rollout) == [("user", OAK)]
    whole = json.dumps({"session": header, "items": [context, message("user", OAK)]}, indent=2)
    assert said("r.json", whole) == [("user", OAK)]


def test_a_turn_that_codex_rolled_back_leaves_the_chat(memory):
    rows = [codex("session_meta"), asked(SLATE, 1), asked(OAK, 2), asked("<heartbeat></heartbeat>")]
    memory.add(write("r.jsonl", lines(*rows)))
    assert memory.search("oak")
    memory.add(write("r.jsonl", lines(*rows, codex("thread_rolled_back", 3, num_turns=2))))
    assert memory.search("slate") and not memory.search("oak")


def test_a_codex_rewind_goes_on_in_another_file(mykg):
    first = lines(codex("session_meta"), asked(SLATE, 1), asked("We decided to use tin.", 2))
    write("sessions/2026/02/02/rollout-1-t.jsonl.zst", zstandard.compress(first.encode()))
    base = {"thread_id": "t", "end_ordinal_exclusive": 2}
    rest = lines(codex("session_meta", 2, history_base=base), asked(OAK, 3))
    write("sessions/2026/02/03/rollout-2-t_u.jsonl", rest)
    mykg("ingest", "sessions", "--auto-accept-all")
    assert len(mykg.claims()) == 2 and "tin" not in str(mykg.claims())
    assert mykg.json("ingest", "sessions")["read"] == 0
    alone = mykg.json("ingest", write("rollout-2-t_u.jsonl", rest))
    assert "before a rewind" in str(alone["passed_over"]) and not alone["gone"]


@pytest.mark.parametrize(
    "message",
    [
        "How do I answer this letter from the council:\n\n{}\n\nWhat should I say?",
        "Look.\n\nDear Ms Roe,\n\n{}\n\nYours sincerely,\nAl Poe\n\n" + OAK,
        "Hi Jo,\n{}\nThanks,\nAl\n\n" + OAK,
        'My neighbour wrote: "{}" ' + OAK,
        "Al said: {}\n\n" + OAK,
        "Can you summarise this article?\n\n{}\n\nMore of it.",
        "Translate into French:\n---\n{}\n---\n" + OAK,
        "From: Al <al@example.org>\nSubject: Roof\n\n{}",
        "> {}\n\n" + OAK,
        "Here's a text from our roofer. I must answer today.\n\n{}",
        "My aunt wrote this. Any thoughts?\n\n{}",
        "Proofread my nephew's essay\n\n{}",
        "Fwd from the council\n\n{}",
        "Is it real?\n\nHello,\n\n{}\n\nKind regards,\nAl Poe\n\n" + OAK,
        "{}\n\nPlease reply to the email above.",
    ],
)
def test_what_was_pasted_is_kept_apart(message):
    turns = said("c.json", json.dumps([claude("Roof", message.format(SLATE))]))
    assert [who for who, words in turns if SLATE in words] == ["pasted"]
    assert [who for who, words in turns if OAK in words] == ["user"] * (OAK in message)


def test_the_users_own_words_are_no_paste():
    for lead in (
        "Here is my draft reply:",
        "As I said:",
        "Hi Claude,",
        "Hello,",
        "I wrote this.",
        "Fix this error message:",
        "This text is too small.",
        "Here is the plan:",
    ):
        message = f"{lead}\n\n{OAK}\n\nThanks,\nJo"
        assert said("c.json", json.dumps([claude("Door", message)])) == [("user", message)]


def test_a_paste_is_found_by_search_but_gives_no_claim(mykg):
    chat = write("c.json", json.dumps([chatgpt("Roof", f"I got this mail:\n\nDecision: {SLATE}")]))
    assert mykg.json("ingest", chat)["proposed"] == 0
    assert "pasted: Decision" in mykg("context", "slate roof").stdout
    assert "Settled" not in mykg("context").stdout
    file = candidates([node("decision:slate", "Use slate for the roof", SLATE)])
    assert "may not have written it" in mykg("ingest", chat, "--candidates-file", file).stdout


def test_a_chats_day_is_the_users_own_and_stays_so_in_another_zone(mykg):
    def ingest(zone, *turns, flag="--auto-accept-all"):
        export = write("c.json", json.dumps([chatgpt("", *turns)]))
        return mykg.json("ingest", export, flag, env={"TZ": zone})

    def times():
        return sorted(edge["proof"]["time"][:13] for edge in mykg.graph()["edges"])

    ingest("<+13>-13", SLATE)
    assert times() == ["2022-03-11T01"] and "2022-03-11" in mykg("context").stdout
    assert ingest("<-08>8", SLATE)["read"] == 0
    assert ingest("<-08>8", SLATE, "Good.", OAK)["gone"] == 0
    assert times() == ["2022-03-11T01", "2022-03-12T04"]
    assert ingest("<-08>8", SLATE, "Good.", OAK, flag="--force")["proposed"] == 0
    assert times() == ["2022-03-10T04", "2022-03-12T04"]
