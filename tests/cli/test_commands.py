"""Reading the graph, spaces, settings, and what every command owes its user."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import reference
from click.testing import CliRunner
from conftest import MYKG, ROOT, candidates, content, node, store_of, write
from hypothesis import given, settings
from hypothesis import strategies as st

import mygraph
from mygraph import Memory
from mygraph.changes.curation.reset import seed
from mygraph.cli import app
from mygraph.search import lookup

COMMANDS = [name for name, command in app.load_all().items() if not command.hidden]


@pytest.fixture
def demo(memory):
    seed(store_of(memory))
    return memory


def test_the_demo_graph_is_verified_and_kept_in_examples(mykg):
    def timeless(path):
        return re.sub(r"\d{4}-\d\d-\d\dT[\d:+]+", "", json.dumps(content(path.read_bytes())))

    mykg("seed")
    assert set(mykg.json("summary")["evidence"]) == {"verified"}
    assert not any("warnings" in e for e in mykg.graph()["edges"] if e["confidence"] == "high")
    assert timeless(mykg.path) == timeless(ROOT / "examples/demo_graph.json")
    mykg("check", "--graph", ROOT / "examples/demo_graph.json")


@pytest.mark.parametrize("command", ["seed", "reset"])
def test_seed_and_reset_need_consent_and_can_be_undone(mykg, command):
    mykg("ingest", write("a.md", "Decision: use slate\n\nWe chose oak doors."), "--non-interactive")
    before = mykg.graph()
    assert "--yes" in mykg(command, status=1).stderr
    assert mykg.graph() == before
    mykg(command, "--yes")
    assert "decision:use-slate" not in mykg.claims() and mykg.json("summary")["inbox"] == 0
    mykg("undo")
    assert mykg.graph() == before and mykg.json("summary")["inbox"] == 1


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("orchid sqlite", "decision:db"),
        ("why SQLite?", "decision:db"),
        ("prototypes", "decision:db"),
        ("qlit", "decision:db"),
        ("backups", "decision:db"),
        ("shiny", "idea:cpp"),
        ("C++", "idea:cpp"),
        ("C#", "idea:cs"),
        ("成都", "goal:move"),
        ("CAFE", "goal:move"),
        ("idea:cs", "idea:cs"),
    ],
)
def test_query_finds_labels_bodies_and_quotes(memory, words, first):
    text = "Chose SQLite for Orchid. We like shiny C++. We like C# too. 我决定搬到成都。"
    nodes = [
        node(
            "decision:db",
            "Chose SQLite for the Orchid prototype",
            "Chose SQLite for",
            body="Easy backup",
        ),
        node("idea:cs", "Write C#", "We like C# too"),
        node("idea:cpp", "Write C++", "like shiny C++"),
        node("goal:move", "搬到成都 café", "搬到成都"),
    ]
    memory.ingest(write("a.md", text), candidates_file=candidates(nodes), accept="all")
    assert lookup.matching(store_of(memory), words)[0].node.id == first


def test_all_the_words_outrank_some(demo):
    found = [entry.node.id for entry in lookup.matching(store_of(demo), "ultrasonic bridges")]
    assert found[0] == "decision:ultrasonic-sensors" and "entity:mill-bridge" in found


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*"\"'*^:(){}-+,.\\\0 aß成\u0301\ud800", " AND ", "NEAR"])).map(
        "".join
    )
)
def test_no_query_raises(demo, words):
    assert len(lookup.matching(store_of(demo), words)) <= 10 and len(demo.search(words)) <= 10


def test_query_show_and_context_give_the_excerpt_file_and_line(mykg):
    mykg(
        "ingest",
        write("trip.md", "\n" * 11 + "Decision: take the **night** train."),
        "--non-interactive",
    )
    for command in (["query", "train"], ["show", "Take the night train"], ["context"]):
        shown = mykg(*command).stdout
        assert '"Decision: take the **night** train."' in shown and "trip.md:12" in shown
    assert "ingest trip.md" in mykg("show", "decision:take").stdout
    assert "No nodes match 'boat'." in mykg("query", "boat").stdout
    assert "decision:take-the-night-train" in mykg("show", "decision:train", status=1).stderr


def test_path_prefers_relations_and_falls_back_on_sources(mykg):
    mykg("seed")
    steps = mykg.json("path", "mei sato", "topic:flood-warning")["path"]
    assert (steps[0]["id"], steps[-1]["id"], len(steps)) == (
        "person:mei-sato",
        "topic:flood-warning",
        4,
    )
    assert "source" not in {step["type"] for step in steps}
    mykg("ingest", write("a.md", "Decision: use slate\n\nGoal: stay dry"), "--non-interactive")
    assert "[source] a.md" in mykg("path", "Use slate", "Stay dry").stdout
    assert "No path between" in mykg("path", "Use slate", "Mei Sato").stdout


def test_context_ranks_cuts_and_leaves_out_answered_questions(demo):
    sections = {section.type: section for section in demo.context(limit=8, max_ideas=2).sections}
    assert sections["goal"].claims[0].node.id == "goal:two-hours-warning"
    assert (len(sections["idea"].claims), sections["idea"].omitted) == (2, 4)
    assert {claim.node.id for claim in sections["question"].claims} == {
        "question:who-maintains", "question:liability", "question:insurance",
    }  # fmt: skip


def test_context_goes_to_a_file_but_never_over_the_store(mykg):
    mykg("seed")
    mykg("export_context", "--out", "out.md", "--max-ideas", "1")
    assert "(5 more not shown)" in Path("out.md").read_text()
    mykg("context", "--out", mykg.path, status=2)
    assert len(mykg.graph()["nodes"]) == 50
    mykg("add", write("mine.md", "My words"))
    assert "one of your notes" in mykg("context", "--out", "mine.md", status=2).stderr


def test_context_keeps_tasks_apart_and_lets_no_note_fill_a_section(memory):
    write("v/long.md", "".join(f"Idea: paint wall {n} blue\n\n" for n in range(9)))
    write("v/notes.md", "Idea: zinc gutters\n\nGoal: stay dry\n\n- [ ] Call the roofer")
    memory.ingest("v", accept="all")
    labels = {s.title: [c.node.label for c in s.claims] for s in memory.context(limit=4).sections}
    assert (labels["Goals"], labels["Tasks"]) == (["Stay dry"], ["Call the roofer"])
    assert "Zinc gutters" in labels["Ideas"]


def test_the_json_keys_that_programs_rely_on(mykg):
    file = candidates([node("idea:x", "Tea", "a b c"), node("idea:y", "Tea", "We chose slate")])
    report = mykg.json("ingest", write("a.md", "We chose slate"), "--candidates-file", file)
    assert report.keys() >= {"merged", "pending", "refused", "warned", "inbox", "errors"}
    assert report["merged"].keys() == {"nodes", "edges"}
    assert report["refused"][0].keys() >= {"id", "reason", "hint"}
    assert report["warned"][0].keys() >= {"id", "reason"}
    (hit,) = mykg.json("search", "slate")["results"]
    assert hit.keys() >= {"kind", "id", "score", "text", "path", "line", "end_line"}


def test_text_from_notes_is_data(mykg):
    label = "Use [red]slate[/red] \x1b]0;title\x07\n## Goals"
    file = candidates([node("idea:x", label, "use \x1b[2Jslate here", body="a\n## Goals\x1b[2J")])
    note = write("a.md", "We use \x1b[2Jslate here.")
    shown = mykg("ingest", note, "--candidates-file", file, answers="a\n").stdout
    assert "[red]slate[/red]" in shown
    for command in (["context"], ["show", "idea:x"], ["query", "use"], ["search", "use"]):
        shown += mykg(*command).stdout
    assert "\x1b" not in shown and "\x07" not in shown
    assert "\n## Goals" not in mykg("context").stdout


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_never_fails_on_the_consoles_encoding(mykg, encoding):
    env = {"PYTHONIOENCODING": encoding}
    mykg("ingest", write("成都.md", "Decision: 搬到成都 🙂 next spring"), answers="F\n", env=env)
    for command in (["context"], ["list", "decision"], ["log"], ["--help"], ["query", "spring"]):
        assert mykg(*command, env=env).stdout
    assert "搬到成都 🙂" in mykg.json("list", "decision", env=env)["nodes"][0]["label"]


def test_a_closed_pipe_is_no_error_message(mykg):
    mykg("seed")
    with subprocess.Popen([*MYKG, "dump"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert run.stderr.read() == b""


def test_reading_an_empty_graph_creates_nothing(mykg):
    for command in ("summary", "context", "check", "log", "spaces", "review", "state", "dump"):
        assert mykg.json(command)
    mykg("undo", status=1)
    mykg("reset", "--yes")
    assert not mykg.path.parent.exists()


def test_state_is_a_log_beside_the_graph(mykg):
    mykg("state", "tired,", "keep it short")
    assert [entry["entry"] for entry in mykg.json("state")["entries"]] == ["tired, keep it short"]


def test_spaces_are_separate_graphs(mykg):
    mykg("--space", "Work", "seed")
    assert mykg.json("summary")["nodes"] == 0
    assert mykg.json("summary", env={"MYGRAPH_SPACE": "work"})["nodes"] == 50
    assert "no space called 'wrok'" in mykg("context", "--space", "wrok").stderr
    spaces = mykg.json("spaces")["spaces"]
    assert [(space["name"], space["nodes"]) for space in spaces] == [("default", 0), ("work", 50)]


@pytest.mark.parametrize(
    "name", ["..", "../x", "a/b", "a\\b", "/tmp/x", "", ".", "nul", "a:b", "x\n."]
)
def test_a_space_name_cannot_leave_the_store(mykg, name):
    with pytest.raises(mygraph.MykgError, match="cannot name a space"):
        Memory.open(mykg.path, space=name)


def test_settings_and_where_they_came_from(mykg, monkeypatch):
    def setting(name, *flags):
        return tuple(mykg.json("config", *flags)["settings"][name].values())

    assert setting("graph") == (str(mykg.path), "MYGRAPH_PATH")
    assert setting("graph", "--graph", "~/kg test") == (str(Path.home() / "kg test"), "--graph")
    monkeypatch.delenv("MYGRAPH_PATH")
    default, origin = setting("graph")
    assert Path(default).is_relative_to(Path.home()) and origin == "default"
    user = write(mykg.json("config")["file"], 'space = "mine"')
    assert setting("space") == ("mine", str(user))
    project = write("../.mykg.toml", 'space = "ours"\ngraph = "stolen.json"\nbackend = "claude"')
    mykg("allow")
    assert setting("space") == ("ours", str(project.resolve()))
    assert (setting("graph")[0], setting("backend")[0]) == (default, "rules")
    write(user, "space = ")
    assert "config.toml: not valid TOML" in mykg("config", status=1).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_the_shared_options_and_a_doc(mykg, command):
    shown = mykg(*command.split(), "--help").stdout
    assert f"Example: mykg {command}" in shown and "--space" in shown
    assert ("--json" in shown) != (command in ("mcp", "serve", "hook"))
    assert f"\n### {command}\n" in reference.PAGE.read_text("utf-8") and " None" not in shown


def test_the_reference_is_current_and_every_link_in_the_docs_leads_somewhere():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "Run `make generated`."
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")):
        text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / (name or page.name)
            assert target.exists(), (page.name, name)
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
            slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert anchor in slugs, (page.name, name, anchor)


def test_the_top_help_leads_with_five_commands_in_colour(mykg):
    first = ["ingest", "review", "context", "audit", "setup"]
    shown = CliRunner().invoke(app, ["--help"], color=True).output
    assert re.findall(r"\x1b\[36m([\w-]+)", shown) == first
    plain = mykg("--help").stdout
    assert re.findall(r"(?m)^  (\S+)", plain.split("\n\n")[2]) == first
    assert "\x1b" not in plain


def test_usage_errors_version_and_completion(mykg):
    mykg("summary", "--nonsense", status=2)
    assert "requires an argument" in mykg("search", "slate", "--tag", status=2).stderr
    assert "decision" in mykg("list", "nonsense", status=2).stderr
    assert "--backend rules" in mykg("ingest", ".", "--backend", "nonsense", status=2).stderr
    assert re.fullmatch(r"mykg \d+\.\d+\.\d+\n", mykg("--version").stdout)
    assert "ingest" in mykg("help").stdout
    env = {"_MYKG_COMPLETE": "bash_complete", "COMP_WORDS": "mykg ing", "COMP_CWORD": "1"}
    script = Path(sys.executable).with_name("mykg")
    assert subprocess.check_output([script], env=env, text=True).split() == ["plain,ingest"]
    for _ in range(2):
        # The second command keeps bash from handing its process over, so that it is found.
        subprocess.run(["bash", "-c", f"'{script}' --install-completion; true"], check=True)
    assert Path("~/.bashrc").expanduser().read_text().count("mykg.sh") == 1
    loaded = subprocess.check_output(["bash", "-c", "source ~/.bashrc; complete -p mykg"])
    assert b"_mykg_completion" in loaded


@pytest.mark.parametrize("place", ["--space shop", "--graph {}", "--project"])
def test_a_suggested_command_acts_on_the_graph_that_was_chosen(mykg, place):
    write("a.md", "Decision: use slate for the roof")
    place = place.format(mykg.path.with_name("other.json"))
    for line in (
        *("summary", "undo", "seed", "audit", "discover --candidates l.json", "query zzz"),
        *("deep-dive a.md --out-dir d", "forget idea:spiders", "pin decision:lora", "undo"),
    ):
        done = mykg(*line.split(), *place.split(), status=None)
        hints = re.findall(r"`mykg (?!seed|spaces)([^`]*)`", done.stdout + done.stderr)
        assert hints or line == "seed", line
        assert all(hint.endswith(place) for hint in hints), hints


def test_an_export_is_not_left_where_it_would_be_read_as_a_note(mykg):
    mykg("seed")
    assert "read as a note" in mykg("export", "--out", "x.md", status=2).stderr
    assert not Path("x.md").exists()


def test_the_python_api(mykg):
    mykg("seed")
    demo = mygraph.Memory.open()
    assert demo.ingest(write("a.md", "Decision: use slate"), accept="all").merged.nodes
    assert "use slate" in str(demo.context("slate"))
    assert mygraph.__all__ == ["Memory", "MykgError"]
    (hit,) = demo.search("frost battery", limit=1, kind="passage")
    assert (hit.kind, hit.path, hit.line) == ("passage", "demo/2026-03-09 radio and power.md", 9)
    assert {hit.kind for hit in demo.search("frost")} == {"claim", "passage"}


def test_the_bottom_layers_work_with_no_package_installed():
    script = """
import importlib, pathlib, pkgutil
for layer in ("core", "core.proof", "store"):
    for module in pkgutil.iter_modules(importlib.import_module(f"mygraph.{layer}").__path__):
        importlib.import_module(f"mygraph.{layer}.{module.name}")
from mygraph.core.change import Op
from mygraph.core.records import Node
from mygraph.store import layout, store
opened = store.Store(layout.Layout(pathlib.Path("g.json")), None)
opened.commit("test", lambda _: [Op.put(Node("source:a", "source", "a"))])
opened.close()
"""
    subprocess.run([sys.executable, "-S", "-c", script], env={"PYTHONPATH": str(ROOT)}, check=True)
    assert "source:a" in content(Path("g.json").read_bytes())["nodes"]


def test_a_short_command_imports_only_what_it_needs(mykg):
    def imported(*words):
        lines = mykg(*words, env={"PYTHONVERBOSE": "1"}).stderr
        return {*re.findall(r"(?m)^import '([\w.]+)'", lines)}

    mykg("seed")
    mykg("index")
    heavy = {"jinja2", "jsonschema", "markdown_it", "networkx", "pydantic", "rich", "yaml"}
    heavy |= {"mygraph.cli.ingest", "mygraph.extract", "mygraph.reports", "numpy.ma"}
    for words in (["query", "radio"], ["show", "decision:lora"], ["summary"]):
        found = imported(*words)
        assert "mygraph.cli.browse" in found
        assert not found & {*heavy, "numpy", "mygraph.core.proof", "mygraph.search.threads"}
        assert "mygraph.sources.outline" not in found
    assert not imported("context") & {*heavy, "numpy"}
    assert not imported("context", "which radio did we choose?") & heavy
