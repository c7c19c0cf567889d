"""Search in the base install."""

import json
import time
from datetime import date, timedelta

import chats
import pytest
from conftest import HOSTILE, graph_file, write
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mygraph import Memory, MykgError
from mygraph.search.lenses import LENSES
from mygraph.search.searcher import LOOKS
from mygraph.settings import user_file


def add(memory, **notes):
    memory.add(*(write(f"notes/{name}.md", text) for name, text in notes.items()))


def dated(day, text):
    return f"---\ndate: {day}\n---\n{text}\n"


def texts(memory, query, **how):
    return [hit.text for hit in memory.search(query, **how)]


def first(memory, query, **how):
    return texts(memory, query, **how)[0]


def test_claims_and_passages_are_marked_placed_and_given_once(mykg):
    write(
        "orchid.md", "Notes.\n\nDecision: Use SQLite for the prototype.\n\nSQLite is\none file.\n"
    )
    mykg("ingest", "orchid.md", "--auto-accept-all")
    hits = [h for h in mykg.json("search", "why", "SQLite?")["results"] if h["type"] != "topic"]
    assert sorted((h["kind"], h["line"], h["end_line"]) for h in hits) == [
        ("claim", 3, 3),
        ("passage", 5, 6),
    ]
    assert all(hit["path"].endswith("orchid.md") for hit in hits)
    assert mykg.json("search", "prototype", "--kind", "passage")["results"][0]["line"] == 3
    shown = mykg("search", "sqlite").stdout
    assert "[claim]" in shown and "[passage] SQLite is one file." in shown


def test_explain_shows_parts_that_add_up_to_the_score(mykg):
    mykg("add", write("a.md", "The kettle leaks.\n\nBuy a new kettle soon.\n"))
    for hit in mykg.json("search", "kettle")["results"]:
        assert hit["score"] == pytest.approx(sum(hit["lenses"].values()), abs=0.002)
    shown = mykg("search", "kettle", "--explain").stdout
    assert "Profile: general" in shown and "= keyword 1.00 + " in shown


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("running", "She runs at dawn."),
        ("数据库", "我们决定使用数据库来保存笔记。"),
        ("会議", "明日の会議は十時からです。"),
        ("buy", "We bought a van."),
        ("データベース", "ﾃﾞｰﾀﾍﾞｰｽを使う。"),
        ("API", "ＡＰＩを使う。"),
        ("cafe", "Meet at the café."),
        ("C++", "The parser is in C++."),
        ("restaruant", "The restaurant shuts on Mondays."),
        ("necessary", "A visa is neccessary."),
        ("white board", "The whiteboard has gone."),
        ("loadbalancer", "The load balancer drops idle links."),
        ("parse_config", "Call parseConfig first."),
        ("MaxRetryCount", "Raise max_retry_count to five."),
        ("http server", "HTTPServer starts late."),
    ],
)
def test_a_word_is_found_however_it_is_written(memory, query, text):
    add(memory, a="The parser is in C.\n", b=text, c="Nothing of note, 今天天气很好。\n")
    assert first(memory, query) == text


def test_a_spelling_that_was_edited_away_hides_no_other(memory):
    add(memory, a="Buy a thermometre.")
    add(memory, a="Buy a thermometer.")
    assert texts(memory, "thermomatre") == ["Buy a thermometer."]


def test_a_claims_own_tags_and_aliases_match_in_any_script(mykg, memory):
    fields = {"aliases": ["東京支社"], "tags": ["Über/alles"]}
    graph_file(mykg.path, ["project:edo"], **{"project:edo": fields})
    add(memory, a="来年、東京支社は移転します。")
    assert len(texts(memory, "edo")) == 2 and texts(memory, "edo", tag="über") == ["edo"]


def test_a_slip_finds_nothing_when_no_word_is_near(memory):
    add(memory, a="The restaurant shuts on Mondays.\n")
    assert texts(memory, "xylophone") == []


def test_a_reply_is_found_by_the_words_of_its_question(memory):
    add(
        memory, talk="Ana: Which trail did you hike?\n\nBo: The ridge above Tarn.\n", b="Bo: Tea.\n"
    )
    assert first(memory, "which trail did Bo hike?") == "Bo: The ridge above Tarn."
    assert "Bo: The ridge above Tarn." not in texts(memory, "trail", lens="keyword")


def test_i_and_you_are_the_two_sides_of_a_chat(memory):
    talk = chats.chatgpt("Bikes", "Steel frames last.", "Alloy frames last.")
    memory.add(write("conversations.json", json.dumps([talk])))
    assert first(memory, "what did I say about frames") == "Steel frames last."
    assert first(memory, "what did you say about frames") == "Alloy frames last."


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("boiler in March 2023", "one"),
        ("boiler on 9 June, 2024", "two"),
        ("boiler June 9th", "two"),
        ("boiler 2023-03", "one"),
        ("boiler 2024年6月", "two"),
        ("boiler yesterday", "three"),
        ("boiler in the last 3 days", "three"),
        ("latest on the boiler", "three"),
    ],
)
def test_a_time_in_the_query_lifts_the_text_of_that_time(memory, query, found):
    days = {"one": "2023-03-14", "two": "2024-06-09", "three": date.today() - timedelta(1)}
    add(memory, **{name: dated(day, f"Boiler visit {name}.") for name, day in days.items()})
    assert first(memory, query) == f"Boiler visit {found}."


def test_new_text_never_drowns_relevant_old_text(memory):
    add(memory, old=dated("2015-01-01", "The boiler valve code is 4417."))
    add(memory, **{f"n{n}": dated(date.today(), f"The code review {n} is done.") for n in range(9)})
    assert "4417" in first(memory, "boiler valve code", profile="recent")
    assert len(texts(memory, "boiler", profile="recent")) == 1


def test_a_weekday_or_a_time_of_day_lifts_its_matches(memory, monkeypatch):
    add(memory, a=dated("2024-06-03", "Swam far."), b=dated("2024-06-07", "Swam fast."))
    assert first(memory, "swam on Fridays") == "Swam fast."
    assert first(memory, "swam on Monday") == "Swam far."
    talks = [chats.claude(name, f"Ran {name}.") for name in ("early", "late")]
    for talk, hour in zip(talks, ("07", "19"), strict=True):
        talk["chat_messages"][0]["created_at"] = f"2024-06-03T{hour}:30:00Z"
    memory.add(write("conversations.json", json.dumps(talks)))
    monkeypatch.setattr(time, "localtime", time.gmtime)
    assert first(memory, "ran in the evening") == "Ran late."
    assert first(memory, "ran in the morning") == "Ran early."


@pytest.mark.parametrize("mention", ["Vera Holt", "[[vera holt]]", "[her](people/Vera%20Holt.md)"])
def test_a_hit_leads_to_the_note_that_it_names(memory, mention):
    notes = {"Vera Holt": "Born in Oslo.\n", "Time": "It flies.\n", "1999": "A year.\n"}
    add(memory, film=f"Nightfall was directed by {mention} in 1999, on time.\n", **notes)
    assert texts(memory, "Nightfall")[1:] == ["Born in Oslo."]


def test_a_common_word_is_rare_as_a_title(memory):
    add(memory, **{f"m{n}": f"The meeting ran over by {n} minutes." for n in range(9)})
    add(memory, Meetings="Send an agenda first.")
    assert first(memory, "a better meeting") == "Send an agenda first."


def test_an_alias_finds_what_was_said_under_another_name(mykg, memory):
    graph_file(mykg.path, ["project:heron"], **{"project:heron": {"aliases": ["bluebird"]}})
    add(memory, a="Heron ships in spring.\n")
    assert texts(memory, "bluebird", kind="passage") == ["Heron ships in spring."]
    assert texts(memory, "bluebird", kind="passage", lens="expansion") == ["Heron ships in spring."]


def test_expansion_adds_the_words_that_the_best_hits_share(memory):
    add(
        memory,
        a="Bread needs levain.",
        b="Good bread, ripe levain.",
        c="Feed the levain.",
        d="Tea.",
    )
    assert "Feed the levain." in texts(memory, "bread", weights={"expansion": 0.5})
    assert "Feed the levain." not in texts(memory, "bread")


@pytest.mark.parametrize(
    ("cause", "effect"),
    [
        ("A full disk caused the outage.", "The outage caused a refund."),
        ("The outage was due to a full disk.", "We paid a refund because of the outage."),
        ("A disk filled up. That led to the outage.", "There was an outage, so we paid a refund."),
    ],
)
def test_causes_and_effects_are_different_answers(memory, cause, effect):
    add(memory, a=cause, b=effect)
    for query in ("what caused the outage?", "why was there an outage"):
        assert first(memory, query) == cause
    for query in ("what did the outage cause?", "consequences of the outage"):
        assert first(memory, query) == effect


def test_causes_and_effects_follow_the_edges_too(mykg, memory):
    links = ["event:frost CAUSES event:outage", "event:outage CAUSES event:refund"]
    graph_file(mykg.path, [(link, {"excerpt": "so it says"}) for link in links])
    assert texts(memory, "what caused the outage")[:2] == ["frost", "outage"]
    assert texts(memory, "what did the outage cause")[:2] == ["refund", "outage"]


def test_copies_of_a_passage_come_after_other_matches(memory):
    add(memory, **{f"m{n}": dated(f"2024-01-0{n}", "The lease is still open.") for n in (1, 2, 3)})
    add(memory, other="We have yet to sign the lease.")
    hits = memory.search("lease")
    assert {(h.text[:3], h.date) for h in hits[:2]} == {("The", "2024-01-03"), ("We ", "")}
    assert len(hits) == 4


def test_a_long_block_is_cut_and_each_piece_has_its_own_lines(memory):
    lines = [f"Sentence {n} is about nothing much at all, and it goes on." for n in range(100)]
    lines[70] = "The spare key is under the blue pot by the door of the shed."
    add(memory, a="```\n" + "\n".join(lines) + "\n```\n")
    hit = memory.search("spare key")[0]
    assert len(hit.text) <= 1000 and hit.text == "\n".join(lines[hit.line - 2 : hit.end_line - 1])


@pytest.mark.parametrize(
    ("flags", "found"),
    [
        ("--kind passage", {"passage 7", "passage 3", "passage 5", "passage 1"}),
        ("--type decisions", {"claim 5"}),
        ("--type decision --type goal", {"claim 5", "claim 1"}),
        ("--status retracted", {"claim 3"}),
        ("--source home", {"claim 1", "passage 3"}),
        ("--source notes/home/b.md --kind claim", {"claim 1"}),
        ("--tag #Work", {"claim 5", "passage 7"}),
        ("--since 2024", {"claim 1", "passage 3"}),
        ("--until 2023-05", {"claim 5", "passage 7"}),
        ("--since 2023-06 --until 2023-12", set()),
    ],
)
def test_filters(mykg, memory, flags, found):
    front = "---\ndate: 2023-05-31\ntags: [work/ops]\n---\n"
    write("notes/a.md", f"{front}Decision: Buy a pump.\n\nOur pump is loud.\n")
    write("notes/home/b.md", "Goal: Own a quiet pump.\n\nIdea: Borrow a pump.\n")
    memory.ingest("notes", accept="all")
    mykg("retract", "idea:borrow")
    hits = mykg.json("search", "pump", *flags.split())["results"]
    assert {f"{hit['kind']} {hit['line']}" for hit in hits} == found


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--lens nose", "not a lens, which is one part of the score. Use one of: keyword"),
        ("--lens semantic", "mykg index --semantic"),
        ("--profile odd", "not a profile. Use one of: general"),
        ("--weight keyword", "Write it as in"),
        ("--weight keyword=nan", "Give a number"),
        ("--status old", "not a status"),
        ("--source nowhere", "No source is called"),
        ("--since soon", "not a date"),
        ("--since 2025 --until 2024", "Swap them"),
        ("--kind passage --type goal", "Only a claim"),
    ],
)
def test_a_wrong_flag_says_what_is_right(mykg, flags, message):
    result = mykg("search", "x", *flags.split(), status=None)
    assert result.returncode and message in result.stderr


def test_the_wording_chooses_the_profile(memory):
    add(memory, a="The kettle fails.")
    chosen = {
        "kettle": "general",
        "YouTube iPhone kettle fails, kettle fail method": "typo-tolerant",
        "why does the kettle fail": "causal",
        "boil_water()": "code",
        "where is the kettle": "facts",
        "the latest kettle": "recent",
        "ketle": "typo-tolerant",
    }
    assert {query: memory.search(query).profile for query in chosen} == chosen


def test_a_user_defines_a_profile_and_a_bad_one_names_its_file(mykg):
    mykg("add", write("a.md", "The kettle fails."))
    write(user_file(), "[profiles.plain]\nnote = 0\ndetail = 0\nkeyword = 2\n")
    result = mykg("search", "kettle", "--profile", "plain", "--json")
    assert json.loads(result.stdout)["results"][0]["lenses"] == {"keyword": 2} and not result.stderr
    write(user_file(), "[profiles.plain]\nnose = 1\n")
    assert f"{user_file()}: 'nose' is not a lens" in mykg("search", "x", status=1).stderr


def test_fusion_by_rank_gives_each_lens_its_weight_for_first_place(memory):
    add(memory, a="Kettle, kettle.", b="The kettle is on the old stove.")
    hits = memory.search("kettle", fusion="rank")
    assert [hit.lenses["keyword"] for hit in hits] == [1, round(61 / 62, 4)]


def test_a_lens_that_fails_is_reported_and_search_goes_on(memory, monkeypatch, caplog):
    add(memory, a="The kettle fails.")
    monkeypatch.setitem(LOOKS, "typo", lambda _: 1 / 0)
    hits = memory.search("kettle")
    assert len(hits) == 1 and hits.failures == {"typo": "division by zero"}
    assert "without the typo lens" in caplog.text


def test_an_open_memory_sees_what_others_write_and_equals_a_rebuilt_index(mykg, memory):
    def seen():
        return [(h.id, h.line, h.score) for h in memory.search("kettle stove", 50)]

    write("notes/a.md", "Decision: Buy a kettle.\n\nThe stove is old.\n")
    write("notes/b.md", "A kettle for the stove.\n")
    memory.ingest("notes", accept="all")
    assert len(seen()) == 3
    write("notes/a.md", "New line on the kettle.\n\nDecision: Buy a kettle.\n")
    mykg("ingest", "notes", "--auto-accept-all")
    mykg("forget", "notes/b.md")
    followed = seen()
    assert sorted(line for _, line, _ in followed) == [1, 3]
    memory.close()
    (mykg.sidecar / "index.sqlite").unlink()
    assert seen() == followed


def test_search_creates_nothing(mykg):
    assert mykg.json("search", "anything")["results"] == [] and not mykg.sidecar.exists()


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    text = f"# A (b)\n\nDecision: Use C++ because it is fast.\n\nAna: 会議? parseIt\n\n{HOSTILE}\n"
    with Memory.open(folder / "graph.json") as memory:
        memory.ingest(write(folder / "2024-02-29.md", text), accept="all")
        yield memory


SYNTAX = [*"\"*():^-+{}[]\\'%_?\0", "NEAR", "AND", "OR", "NOT", "text:", "会", "\ud800", "\u0301"]
WORDING = ["why", "cause", "fast", "A", "31 Feb", "0000-00", "9999-99", "999 years ago", "a_B", " "]


@settings(max_examples=80)
@given(st.text() | st.lists(st.sampled_from(SYNTAX + WORDING)).map("".join))
@example(HOSTILE)
@example("why " * 50_000)
@example("a_" * 50_000)
@example("会" * 50_000)
def test_no_query_raises_or_fails_a_lens(mixed, query):
    assert not mixed.search(query, weights=dict.fromkeys(LENSES, 1)).failures
    assert str(mixed.context(query)).startswith("# mygraph")


def test_the_api_takes_one_name_or_several(memory):
    memory.ingest(write("a.md", "Decision: Buy a pump.\n"), accept="all")
    assert texts(memory, "pump", type="decision") == texts(
        memory, "pump", type=["goal", "decision"]
    )
    with pytest.raises(MykgError, match="not a kind"):
        memory.search("pump", kind="note")
