"""What programs may depend on, one fact a line in contract.txt. A line is never taken out.

`make generated` adds the lines for what is new. To promise a key of a result, add its line by hand:
the reference then lists it. knowledge-worker's keys are held to the real tool's in tests/compat.
"""

import inspect
import json
import shlex
import shutil
import tomllib
from pathlib import Path

import httpx
import pytest
from chats import TOPIC, lines
from clients import connected, serving
from conftest import ROOT, candidates, node, write

import mygraph
from mygraph import settings
from mygraph.cli import app
from mygraph.server import toolsets

PINNED = ROOT / "tests/contract.txt"
# In turn, on the demo graph, so that each list has something in it.
SCENARIO = """seed | ingest notes --auto-accept-high
    | ingest note.md --dry-run | ingest note.md --candidates-file c.json --no-review
    | review --auto-accept-all | add notes --force | prompt note.md | batch note.md
    | summary | query radio
    | search radio | show decision:lora | list decision | path person:mei-sato topic:radio
    | chain event:gap | context | context radio | thread | thread oven
    | audit | discover | topics | viz --no-open
    | export --graphml | export --oh-my-graph --out omg | import theirs | check --days 0
    | check --pairs 2 --source-candidates more | deep-dive note.md --out-dir dive
    | deep-dive inspect dive | deep-dive add-to-graph dive --auto-accept-all
    | remember 'We use slate' | edit decision:lora --body Far | pin decision:lora
    | link idea:spiders ABOUT topic:trust | confirm decision:lora | retract idea:spiders
    | supersede idea:phone-tree decision:text-alerts | merge topic:radio concept:lora
    | split concept:lora | forget idea:rainfall-radar | restore | restore idea:rainfall-radar
    | log | undo | sync shared | purge note.md --yes | doctor | state Tired | spaces | config
    | index | dump | setup codex --dry-run | setup skill | reset --yes"""
# Objects whose keys are the user's data.
MAPS = "node_types edge_types types nodes_by_type edges_by_type lenses settings peer"


def keys_of(name, result):
    assert isinstance(result, dict)
    return [f"json {name} {key}" for key in (". object", *keys(result))]


def commands():
    for name, command in {"": app, **app.load_all()}.items():
        start = f"command mykg {name}".strip()
        given = [each for each in command.params if each.param_type_name == "argument"]
        yield f"{start} needs {sum(each.required for each in command.params)}"
        for place, each in enumerate(given, 1):
            yield f"{start} argument {place}{'...' * (each.nargs < 0)}"
        for each in command.params:
            for flag in each.opts if each not in given else ():
                is_shared = name and flag in ("--graph", "--space", "--project", "--debug")
                yield from () if is_shared else [f"{start} {flag}{' VALUE' * (not each.is_flag)}"]


def names():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    yield from (f"name script {name}" for name in project["scripts"])
    yield from (f"name extra {name}" for name in project["optional-dependencies"])
    yield from (f"name setting {key} {variable}" for key, variable in settings.VARIABLES.items())


def python():
    yield from (f"python {name}" for name in mygraph.__all__)
    for name, method in inspect.getmembers(mygraph.Memory, inspect.isroutine):
        if not name.startswith("_"):
            given = [p for p in inspect.signature(method).parameters.values() if p.name != "self"]
            yield f"python Memory.{name}"
            for place, each in enumerate(given, 1):
                how = "" if each.kind == each.KEYWORD_ONLY else f" at {place}"
                yield f"python Memory.{name} {each.replace(annotation=each.empty)}{how}"


def keys(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            is_data = path.rpartition(".")[2] in MAPS.split() or not key.isidentifier()
            yield from keys(inner, f"{path}.{'*' if is_data else key}")
    elif isinstance(value, list):
        yield from (line for inner in value for line in keys(inner, f"{path}[]"))
    kind = {dict: "", list: "list", str: "text", bool: "flag", int: "number", float: "number"}
    if kind.get(type(value)):
        yield f"{path} {kind[type(value)]}"


def keys_of_trouble(mykg):
    """What only a model, a reversal, an edited note or a second device brings out."""
    told = [("ingest", mykg.json("ingest", write("m.md", "We like tin."), "--backend", "ollama"))]
    for day, fuel in (("2026-01-05", "gas"), ("2026-02-05", "wood")):
        note = write(f"{day}.md", f"Decision: heat the old bakery with {fuel}")
        told.append(("ingest", mykg.json("ingest", note, "--auto-accept-all")))
    write(note, "Nothing")
    told.append(("check", mykg.json("check", status=2)))
    claim = min(mykg.claims())
    for graph in (mykg.path, "other.json"):
        mykg("sync", "shared", "--key-file", mykg.sidecar / "sync.key", "--graph", graph)
    for graph in (mykg.path, "other.json"):
        mykg("edit", claim, "--label", f"Said by {Path(graph).stem}", "--graph", graph)
        done = mykg.json("sync", "shared", "--graph", graph, status=None)
    write("shop/.mykg.toml", 'space = "shop"')
    for name, data in (*told, ("sync", done), ("allow", mykg.json("allow", "shop"))):
        yield from keys_of(name, data)


def json_keys(mykg):
    shutil.copytree(ROOT / "tests/bakery", "notes")
    write("note.md", "We might use slate for the roof.\n\nDecision: keep the old gutters")
    write("more/plan.md", "Goal: finish the roof by May")
    proposed = [node("idea:a", "Use slate", "use slate for"), node("idea:b", "Tin", "we use tin")]
    candidates(proposed, name="c.json")
    write("theirs/default/graph.jsonl", lines(*TOPIC))
    for line in SCENARIO.split("|"):
        words = shlex.split(line)
        name = " ".join(words[: 1 + (words[1:2] in (["inspect"], ["add-to-graph"]))])
        # With no mykg on the PATH, setup has a warning to give on every machine.
        told = mykg.json(*words, env={"PATH": ""} if name == "setup" else None)
        yield from keys_of(name, told)
    yield from keys_of_trouble(mykg)


def fields(schema, whole, path="", seen=()):
    if name := schema.get("$ref"):
        if name not in seen:
            yield from fields(whole["$defs"][name.rpartition("/")[2]], whole, path, (*seen, name))
        return
    for each in schema.get("anyOf", ()):
        yield from fields(each, whole, path, seen)
    for key, each in schema.get("properties", {}).items():
        yield from fields(each, whole, f"{path}.{key}", seen)
    if isinstance(schema.get("items"), dict):
        yield from fields(schema["items"], whole, f"{path}[]", seen)
    yield from (f"{path} = {json.dumps(word)}" for word in schema.get("enum", ()))
    if path and schema.get("type") not in (None, "null") and "enum" not in schema:
        yield f"{path} {schema['type']}"


def served(mykg):
    mykg("seed")
    with serving() as server:
        for name in toolsets.NAMES:
            with connected(server.at(f"/{name}/mcp")) as session:
                for tool in session.ask("list_tools").tools:
                    start, given = f"served {name} {tool.name}", tool.input_schema
                    yield f"{start} needs {sorted(given.get('required', []))}"
                    yield from (f"{start} in {line}" for line in fields(given, given))
                    result = tool.output_schema or {}
                    yield from (f"{start} out {line}" for line in fields(result, result))
        for path in ("/mcp", "/omg-mcp"):
            with connected(server.at(path)) as session:
                yield f"served {path} {min(t.name for t in session.ask('list_tools').tools)}"
        for path in ("/", "/graph", "/inbox", "/version", "/api/graph?topic=default"):
            reply = httpx.get(server.at(path), trust_env=False).raise_for_status()
            yield f"served GET {path}"
            if "json" in reply.headers["content-type"]:
                yield from (f"served GET {path} {key}" for key in keys(reply.json()))


@pytest.mark.parametrize("part", ["command", "name", "python", "json", "served"])
def test_nothing_that_was_offered_is_gone(mykg, model, part, request):
    makers = {"command": commands(), "name": names(), "python": python()}
    now = {*(makers | {"json": json_keys(mykg), "served": served(mykg)})[part]}
    lines = PINNED.read_text("utf-8").splitlines()
    if part == "json":
        now = {line for line in now if line in lines or line.endswith(" . object")}
    if request.config.getoption("--pin"):
        lines = sorted({*lines, *now})
        PINNED.write_text("\n".join(lines) + "\n", "utf-8")
    pinned = {line for line in lines if line.split()[0] == part}
    assert sorted(pinned - now) == [], "Programs may depend on these."
    assert sorted(now - pinned) == [], "To promise these for good, run `make generated`."


def test_every_command_that_gives_json_is_pinned():
    lines = PINNED.read_text("utf-8").splitlines()
    offered = {line[13:-7] for line in lines if line.endswith(" --json")}
    pinned = {line[5:].partition(" .")[0] for line in lines if line.startswith("json")}
    assert offered - pinned == {"export_context", "schema", "watch"}
