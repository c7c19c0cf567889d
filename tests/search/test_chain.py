from itertools import pairwise

from conftest import HOSTILE, graph_file, write


def causal(*pairs):
    return [f"event:{pair[0]} CAUSES event:{pair[1]}" for pair in pairs]


def outline(tree):
    return [(s["depth"], s["label"], *filter(None, [s["repeat"]])) for s in tree["steps"]]


def test_a_step_has_its_quote_file_and_line(mykg):
    mykg("ingest", write("log.md", "# Log\n\nA stale cache caused the outage.\n"), "--no-review")
    mykg("review", "--auto-accept-all")
    shown = mykg("chain", "the", "outage").stdout
    assert "<- [event] A stale cache" in shown and "Effects (none)" in shown
    assert '"A stale cache caused the outage." log.md:3' in shown
    quote = mykg.json("chain", "event:the-outage")["causes"]["steps"][0]["via"]["quote"]
    assert (quote["evidence"], quote["line"]) == ("verified", 3)


def test_both_directions_or_one_and_only_causal_links(mykg):
    graph_file(mykg.path, [*causal("ab", "bc", "cd", "de", "bx"), "event:c BLOCKS event:y"])
    found = mykg.json("chain", "event:c")
    assert outline(found["causes"]) == [(1, "b"), (2, "a")], "a cause's other effects stay out"
    assert outline(found["effects"]) == [(1, "d"), (2, "e")]
    assert mykg.json("chain", "event:c", "--causes") == found | {"effects": None}
    assert mykg.json("chain", "event:c", "--effects") == found | {"causes": None}
    assert mykg.json("chain", "event:c", "--causes", "--effects") == found


def test_cycles_and_diamonds_are_followed_once(mykg):
    graph_file(mykg.path, causal("ab", "ac", "bd", "cd", "de", "ea", "ee"))
    assert outline(mykg.json("chain", "event:a")["effects"]) == [
        *((1, "b"), (2, "d"), (3, "e"), (4, "a", "cycle"), (4, "e", "cycle")),
        *((1, "c"), (2, "d", "merge")),
    ]
    shown = mykg("chain", "event:a", "--effects").stdout
    assert "a cycle" in shown and "also in another branch" in shown


def test_the_tree_says_what_the_depth_and_the_limit_left_out(mykg):
    graph_file(mykg.path, causal("ab", "ac", "bd", "be", "df"))
    shown = mykg("chain", "event:a", "--effects", "--depth", 2, "--limit", 3).stdout
    assert [line for line in shown.splitlines() if '"' not in line] == [
        "[event] a (event:a)",
        "  Effects",
        "    -> [event] b (event:b)",
        "       -> [event] d (event:d)",
        "          and 1 more effect; raise --depth",
        "       and 1 more effect; raise --limit",
        "    -> [event] c (event:c)",
    ]


def test_a_hub_is_cut_and_a_long_chain_is_not(mykg):
    hub = causal(*(("hub", f"leaf{n}") for n in range(2000)))
    graph_file(mykg.path, [*hub, *causal(*pairwise(range(1200)))])
    effects = mykg.json("chain", "event:hub")["effects"]
    assert (len(effects["steps"]), effects["more"]) == (30, 1970)
    long = mykg.json("chain", "event:0", "--depth", 5000, "--limit", 5000)["effects"]
    assert long["steps"][-1]["depth"] == 1199


def test_doubtful_steps_are_marked_and_come_last(mykg):
    guess = {"derived": True, "confidence": "medium", "rationale": "They came up together."}
    links = [
        ("event:a CAUSES event:guess", guess | {"excerpt": "note says guess"}),
        ("event:a CAUSES event:imported", {"status": "unreviewed"}),
        ("event:a CAUSES event:old", guess | {"excerpt": "note says old"}),
        "event:a CAUSES event:old",
    ]
    graph_file(mykg.path, links, **{"event:old": {"status": "retracted"}})
    old, imported, guessed = mykg("chain", "event:a").stdout.split("->")[1:]
    assert "retracted" in old and "and 1 more quote" in old and "derived" not in old
    assert "(unreviewed link)" in imported
    assert "(derived link)" in guessed and "No note states this link. They came up" in guessed


def test_nothing_to_show_and_bad_input(mykg):
    graph_file(mykg.path, causal("ab", "cd"), {"event:d": HOSTILE})
    mykg("forget", "event:b")
    result = mykg("chain", "event:a")
    assert "No causes or effects are recorded." in result.stdout and "mykg link" in result.stderr
    assert mykg.json("chain", "event:a")["effects"] == {"steps": [], "more": 0}
    assert "\x1b" not in mykg("chain", "event:c").stdout
    assert "Nothing in the graph is called" in mykg("chain", "nothing", status=1).stderr
    mykg("chain", "event:a", "--depth", 0, status=2)
