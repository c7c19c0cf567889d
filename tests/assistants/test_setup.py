"""Setting assistants up, in files that are the user's."""

import json
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from clients import connected
from conftest import ROOT, Terminal, write
from hooking import settle, told
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import StdioServerParameters

from mygraph.assistants.setup import clients
from mygraph.assistants.setup.changes import carry_out
from mygraph.assistants.setup.jsonc import Jsonc

SECRET = "hunter2-secret"
EVENTS = ["SessionStart", "UserPromptSubmit", "PostCompact", "SessionEnd"]
OPENCODE, CODEX = ".config/opencode/opencode.jsonc", ".codex/config.toml"
JSONC = """\
// My café settings
{
\t"url": "https://example.org/*not*/a//comment,]",
\t"mcp": {
\t\t/* keep */ "other": {"type": "local", "environment": {"KEY": "hunter2-secret"}}, // why
\t},
\t"big": 1.0e3 // last
}
"""
TOML = """\
# My café settings
model = 'small'  # why

[mcp_servers.other]
command = "other"
env = { KEY = "hunter2-secret" }

# About my profile
[profiles.mine]
model = "large"
"""


def home(name):
    return Path.home() / name


def files():
    found = (path for path in Path.home().rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in found if "mykg-backup" not in path.name}


def test_claude_code_gets_a_server_hooks_and_skills_that_need_no_path(mykg):
    done = mykg.json("setup", "claude-code")
    assert {file["action"] for file in done["files"]} == {"create"}
    assert home(".claude/skills/mykg-init/SKILL.md").exists()
    mykg("remember", "We chose slate for the roof", "--project")
    bare = {"HOME": str(Path.home()), "PATH": ""}
    server = json.loads(home(".claude.json").read_text())["mcpServers"]["mykg"]
    start = StdioServerParameters(command=server["command"], args=server["args"], env=bare)
    with connected(start) as session:
        assert "slate" in str(session.search(query="roof"))
    hooks = json.loads(home(".claude/settings.json").read_text())["hooks"]
    assert [*hooks] == EVENTS
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(Path.cwd())}
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    said = subprocess.check_output(command, shell=True, env=bare, input=json.dumps(event).encode())
    assert b"slate" in said


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("opencode", OPENCODE, JSONC),
        ("opencode", OPENCODE, '{\n  "theme": "dark" // no comma\n}'),
        ("codex", CODEX, TOML),
        ("codex", CODEX, 'model = "small"\n\n\n'),
        ("codex", CODEX, '"a=b" = """\n[mcp_servers.x]\n"""\n[[list]]\nc = [\n1]\n'),
        ("codex", CODEX, 'mcp_servers.other.command = "x"\nmodel = "small"\n'),
        ("codex", CODEX, "[mcp_servers.a]\nx = 1\n\n[tui]\ny = 2\n\n[mcp_servers.b]\nz = 3\n"),
        ("claude-code", ".claude.json", '{"key":"hunter2-secret","mcpServers":{"a":{}}}'),
        (
            "claude-desktop",
            ".config/Claude/claude_desktop_config.json",
            '{\n    "mcpServers": {\n        "a": {}\n    }\n}\n',
        ),
    ],
)
def test_set_up_repeat_and_remove_leave_the_file_as_it_was(mykg, client, name, text):
    path = write(home(name), text)
    before = files()
    shown = mykg("setup", client, "--dry-run").stdout
    assert ".mykg: " in shown and SECRET not in shown and files() == before
    changed = mykg.json("setup", client)["files"][0]
    assert Path(changed["backup"]).read_text() == text
    now = path.read_text()
    data = tomllib.loads(now) if client == "codex" else Jsonc(now).data()
    assert any("mcp" in key and "mykg" in data[key] for key in data)
    assert not mykg.json("setup", client)["changed"] and path.read_text() == now
    assert SECRET not in mykg("setup", client, "--remove").stdout
    assert path.read_text() == text and files()[path] == before[path]
    assert not any(b"mykg" in content for content in files().values())
    assert "is not set up" in mykg("setup", client, "--remove").stdout


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("cp1252", "\r")],
)
def test_encoding_line_endings_permissions_and_links_are_kept(mykg, encoding, newline):
    for client, name, text in (("opencode", OPENCODE, JSONC), ("codex", CODEX, TOML)):
        real = write(f"dotfiles/{client}", saved := text.replace("\n", newline).encode(encoding))
        real.chmod(0o640)
        home(name).parent.mkdir(parents=True)
        home(name).symlink_to(real.absolute())
        mykg("setup", client)
        now = real.read_bytes().decode(encoding)
        assert "mykg" in now and "café" in now and "\n" not in now.replace(newline, "")
        assert home(name).is_symlink() and real.stat().st_mode & 0o777 == 0o640
        assert home(f"{name}.mykg-backup").stat().st_mode & 0o777 == 0o600
        mykg("setup", client, "--remove")
        assert real.read_bytes() == saved


@pytest.mark.parametrize(
    ("client", "name", "text", "said"),
    [
        ("claude-code", ".claude/settings.json", '{\n"a": 1\n"b": 2}', "line 3"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"SessionEnd": {}}}', "be a list"),
        ("claude-code", ".claude.json", "[]", "the whole file should be an object"),
        ("opencode", OPENCODE, '{"mcp": null}', "mcp should be an object"),
        ("opencode", OPENCODE, "{,} /* open", "not valid JSON"),
        ("codex", CODEX, 'mcp_servers = { other = { command = "x" } }', "written inline"),
        ("codex", CODEX, "[a]\n[a]\n", "not valid TOML"),
        ("codex", CODEX, b"\xff\xfe\x00", "not valid TOML"),
    ],
)
def test_a_bad_config_is_refused_and_nothing_changes(mykg, client, name, text, said):
    write(home(name), text)
    before = files()
    error = mykg("setup", client, status=1).stderr
    assert name in error and said in error and files() == before


def test_a_read_only_config_stops_all_of_it(mykg):
    write(home(".claude/settings.json"), "{}").chmod(0o444)
    assert "read-only" in mykg("setup", "claude-code", status=1).stderr and len(files()) == 1


def test_only_our_entries_are_updated_and_removed(mykg):
    theirs = {"type": "command", "command": "mykg context"}
    old = {"type": "command", "command": "/old/mykg hook claude-code", "timeout": 99}
    groups = [{"hooks": [theirs, old]}, {"matcher": "clear", "hooks": [old]}]
    hooks = write(home(".claude/settings.json"), json.dumps({"hooks": {"SessionStart": groups}}))
    server = {"command": "mykg", "args": ["mcp"], "env": {"KEY": SECRET}}
    servers = write(home(".claude.json"), json.dumps({"mcpServers": {"mykg": server}}))
    skill = write(home(".claude/skills/mykg-init/SKILL.md"), "my edit")
    assert SECRET not in mykg("setup", "claude-code").stdout and SECRET in servers.read_text()
    ((kept, ours),) = (g["hooks"] for g in json.loads(hooks.read_text())["hooks"]["SessionStart"])
    assert kept == theirs and ours["timeout"] == 99 and "/old/" not in ours["command"]
    assert SECRET not in mykg("setup", "claude-code", "--remove").stdout
    assert json.loads(hooks.read_text()) == {"hooks": {"SessionStart": [{"hooks": [theirs]}]}}
    assert Path(f"{skill}.mykg-backup").read_text() == "my edit"

    write(servers, remote := '{"mcpServers": {"mykg": {"url": "http://127.0.0.1:7780/mcp"}}}')
    for more in ((), ("--remove",)):
        assert "left as it is" in mykg("setup", "claude-code", *more).stderr
        assert servers.read_text() == remote


def test_the_users_own_ways_of_calling_us_are_left(mykg):
    hook = {"type": "command", "command": "audit.sh; mykg hook claude-code --space work | tee log"}
    events = ("SessionStart", "UserPromptSubmit", "PostCompact", "SessionEnd")
    hooks = json.dumps({"hooks": {event: [{"hooks": [hook]}] for event in events}})
    server = json.dumps({"mcpServers": {"mykg": {"command": "ssh", "args": ["x", "mykg", "mcp"]}}})
    paths = write(home(".claude/settings.json"), hooks), write(home(".claude.json"), server)
    for more in ((), ("--remove",)):
        assert mykg("setup", "claude-code", *more).stderr.count("left as it is") == 5
        assert [path.read_text() for path in paths] == [hooks, server]


def test_comments_added_after_our_table_outlive_it(mykg):
    mykg("setup", "codex")
    write(home(CODEX), home(CODEX).read_text() + "\n# Mine\n[tui]\nx = 1\n")
    mykg("setup", "codex", "--graph", "moved.json")
    assert "moved.json" in tomllib.loads(home(CODEX).read_text())["mcp_servers"]["mykg"]["args"][-1]
    mykg("setup", "codex", "--remove")
    assert home(CODEX).read_text() == "# Mine\n[tui]\nx = 1\n"


@pytest.mark.parametrize(
    ("client", "variable"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR"),
        ("codex", "CODEX_HOME"),
        ("opencode", "XDG_CONFIG_HOME"),
        ("opencode", "OPENCODE_CONFIG_DIR"),
    ],
)
def test_a_moved_config_folder_and_the_default_graph(mykg, client, variable):
    moved = Path("moved").absolute()
    done = mykg.json("setup", client, env={variable: str(moved), "MYGRAPH_PATH": ""})
    shared = home(".agents/skills")  # Codex looks there wherever its own folder is.
    assert any(moved.iterdir()) and all(path.is_relative_to(shared) for path in files())
    assert "--graph" not in str(done["files"])


def test_a_terminal_is_asked_and_a_write_meanwhile_is_kept(mykg):
    assert Terminal("setup", "codex").answer("[y/N]", "\n").finish()[1] == 1 and not files()
    asking = Terminal("setup", "codex").answer("[y/N]", "")
    write(home(CODEX), TOML)
    assert asking.answer(":", "y\n").finish()[1] == 0
    assert {*tomllib.loads(home(CODEX).read_text())["mcp_servers"]} == {"other", "mykg"}


def test_without_the_mcp_extra(mykg):
    write("hide/sitecustomize.py", "import sys; sys.modules['mcp'] = None")
    env = {"PYTHONPATH": "hide"}
    assert "mcp extra" in mykg("setup", "claude-desktop", env=env, status=1).stderr
    assert "mcp extra" in mykg("setup", "claude-code", env=env).stderr
    assert home(".claude/settings.json").exists() and not home(".claude.json").exists()


def test_the_plugins_hooks_need_no_shell_and_stand_down_for_the_set_up(mykg):
    (listed,) = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    hooks = json.loads((ROOT / listed["source"] / "hooks/hooks.json").read_text())["hooks"]
    commands = {event: groups[0]["hooks"][0]["command"] for event, groups in hooks.items()}
    assert commands == dict.fromkeys(EVENTS, "mykg hook claude-code")
    mykg("remember", "We chose slate for the roof")
    as_plugin = {"CLAUDE_PLUGIN_ROOT": "plugin"}
    assert "slate" in told("SessionStart", env=as_plugin)
    write(home(".claude/settings.json"), '{"enabledPlugins": {"mykg@mykg": true}}')
    said = mykg("setup", "claude-code", "--graph", "my graph.json").stderr
    assert "claude plugin disable mykg@mykg" in said
    assert not told("SessionStart", env=as_plugin)


def hooks_in(name):
    hooks = json.loads(home(name).read_text())["hooks"]
    return {event: [h for group in hooks[event] for h in group["hooks"]] for event in hooks}


def test_words_that_a_shell_would_need_quoted_go_in_args(mykg):
    mykg("setup", "claude-code")
    mykg("setup", "claude-code", "--graph", "José's graph.json")
    (hook,) = hooks_in(".claude/settings.json")["SessionStart"]
    assert Path(hook["command"]).exists() and hook["args"][-1].endswith("/José's graph.json")
    mykg("setup", "claude-code")
    (hook,) = hooks_in(".claude/settings.json")["SessionStart"]
    assert "args" not in hook and " hook claude-code" in hook["command"]


def set_up_on_windows(monkeypatch, client, *flags, remove=False):
    with monkeypatch.context() as patch:
        patch.setattr(clients, "program", lambda: ["C:/Users/Jo O'Neil/mykg.exe"])
        patch.setattr(sys, "platform", "win32")
        plan = clients.CLIENTS[client].plan(clients.SetupRequest({}, flags, remove, True))
    carry_out(plan)


def test_codex_on_windows_gets_a_line_for_powershell(monkeypatch):
    for _ in range(2):
        set_up_on_windows(monkeypatch, "codex", "--graph", r"D:\g.json")
    (hook,) = hooks_in(".codex/hooks.json")["SessionStart"]
    assert hook["command"] == r"& 'C:/Users/Jo O''Neil/mykg.exe' hook codex --graph 'D:\g.json'"


def test_claude_desktop_on_windows_gets_the_file_that_it_reads(monkeypatch):
    name = "Roaming/Claude/claude_desktop_config.json"
    plain, packaged = (
        home(f"AppData/{name}"),
        home(f"AppData/Local/Packages/Claude_x1/LocalCache/{name}"),
    )
    set_up_on_windows(monkeypatch, "claude-desktop")
    packaged.parent.mkdir(parents=True)
    set_up_on_windows(monkeypatch, "claude-desktop")
    assert "mykg" in plain.read_text() and not packaged.exists()  # A new copy would hide it.
    write(packaged, "{}")
    set_up_on_windows(monkeypatch, "claude-desktop")
    assert "mykg" in packaged.read_text() and "mykg" not in plain.read_text()
    plain.unlink()
    packaged.unlink()
    set_up_on_windows(monkeypatch, "claude-desktop")
    assert packaged.exists() and not plain.exists()


def test_codex_is_upgraded_without_duplicates_and_its_hooks_run(mykg):
    former = write(home(".codex/skills/mykg-init/SKILL.md"), "An earlier skill of mykg")
    theirs = write(home(".codex/skills/ingest-notes/SKILL.md"), "The user's own")
    imported = [{"hooks": [{"type": "command", "command": "/old/mykg hook claude-code"}]}]
    write(home(".codex/hooks.json"), json.dumps({"hooks": dict.fromkeys(EVENTS, imported)}))
    assert "/hooks" in mykg("setup", "codex").stdout
    assert home(".agents/skills/mykg-init/SKILL.md").exists()
    assert theirs.exists() and not former.exists()
    hooks = hooks_in(".codex/hooks.json")
    assert [*hooks] == ["SessionStart", "UserPromptSubmit", "SessionEnd"]
    mykg("remember", "We chose slate for the roof", "--project")
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(Path.cwd())}
    env = {"HOME": str(Path.home()), "CLAUDE_PROJECT_DIR": str(Path.home())}
    ((hook,), stdin) = hooks["SessionStart"], json.dumps(event).encode()
    assert b"slate" in subprocess.check_output(hook["command"], shell=True, env=env, input=stdin)


def test_codexs_two_skill_folders_may_be_one(mykg):
    mykg("setup", "codex")
    home(".codex/skills").symlink_to(home(".agents/skills"))
    assert not mykg.json("setup", "codex")["changed"]


def test_opencode_ends_with_one_server_whichever_forms_it_had(mykg):
    ours = {"mykg": {"type": "local", "command": ["/old/mykg", "mcp"]}}
    first = write(home(OPENCODE), json.dumps({"mcp": ours}))
    second = write(first.with_suffix(".json"), json.dumps({"mcp": {"servers": ours, **ours}}))
    mykg("setup", "opencode")
    config = json.loads(second.read_text())
    assert first.read_text() == "{}" and [*config["mcp"]] == ["servers"]
    assert config["mcp"]["servers"]["mykg"]["command"][0] != "/old/mykg"
    mykg("setup", "opencode", "--remove")
    assert second.read_text() == "{}"


GAPS = st.sampled_from(["", " ", "\n  ", " // a, ]\n", "/* }, */", "\n// b\n"])


@settings(max_examples=300)
@given(st.lists(st.tuples(GAPS, GAPS, GAPS), max_size=3), GAPS, st.booleans(), st.integers(0, 3))
def test_any_member_can_be_dropped_from_any_layout(gaps, last, trailing, which):
    members = [f'{a}"{n}":{b}[{n}]{c}' for n, (a, b, c) in enumerate(gaps)]
    document = Jsonc("{" + ",".join(members) + "," * (trailing and bool(gaps)) + last + "}")
    expected = {str(n): [n] for n in range(len(gaps))} | {"ours": {"x": [1]}}
    document.put(("ours",), {"x": [1]})
    assert document.data() == expected
    del expected[key := [*expected][which % len(expected)]]
    document.drop((key,))
    assert document.data() == expected and last.strip() in document.text


# Plays OpenCode 1: its client, and the calls that it makes into a plugin.
DRIVER = """
import { setTimeout as sleep } from "node:timers/promises";
const { default: plugin } = await import(process.argv[1]);
const seen = { compactions: 0, logged: [] };
const messages = [];
const client = {
  app: { log: async ({ body }) => seen.logged.push(body.message) },
  tui: { showToast: async ({ body }) => (seen.notice = body.message) },
  session: {
    get: async ({ path }) => ({ data: { parentID: path.id === "child" ? "main" : undefined } }),
    messages: async () => ({ data: messages }),
    summarize: async () => seen.compactions++,
  },
};
const hooks = await plugin.server({ client, directory: process.cwd() });
const model = { providerID: "p", id: "m", limit: { context: 1000 } };
const text = (words) => [{ id: "prt_1", type: "text", text: words }];
const add = (info, parts) => messages.push({ info: { time: { created: 1e12 }, ...info }, parts });
const reply = (total, more) => ({
  role: "assistant", providerID: "p", modelID: "m", tokens: { total }, ...more });
const event = (type) => hooks.event({ event: { type, properties: { sessionID: "main" } } });
async function prompt(sessionID, parts) {
  await hooks["chat.message"]({ sessionID }, { message: { id: "msg_1" }, parts });
  if (sessionID === "main") add({ role: "user" }, parts);
  const system = [];
  await hooks["experimental.chat.system.transform"]({ sessionID, model }, { system });
  return { system, parts };
}
async function idle(total) {
  add(reply(total), [{ type: "tool", state: { output: "Decision: Use tool output" } }]);
  await event("session.idle");
  await sleep(1600);
}
seen.first = await prompt("main", text("Remember that we deploy on Fridays."));
const use = (args) => hooks.tool.mykg.execute(args, { sessionID: "main" });
seen.added = await use({ mode: "add", content: "The cache is in Redis", type: "architecture" });
if (!process.argv[2]) {
  await prompt("child", text("Remember that sub-agents like plums."));
  const parts = text("Remember that templates like pears.");
  await hooks["command.execute.before"]({ sessionID: "main" }, { parts });
  await prompt("main", parts);
  await prompt("main", text("We decided to use SQLite for the queue."));
  seen.found = await use({ mode: "search", query: "cache" });
  await idle(850);
  seen.compacting = { context: [] };
  await hooks["experimental.session.compacting"]({ sessionID: "main" }, seen.compacting);
  add(reply(900, { summary: true }), text("We talked about the gutters."));
  await event("session.compacted");
  seen.after = await prompt("main", text("Go on"));
  await idle(850);
}
await hooks.dispose();
console.log(JSON.stringify(seen));
"""
# The package only hands a definition back, and builds schemas that OpenCode reads.
PACKAGE = """
const anything = new Proxy(() => {}, { get: () => anything, apply: () => anything });
export const tool = Object.assign((definition) => definition, { schema: anything });
"""


def drive_plugin(*arguments, driver=DRIVER):
    folder = home(".config/opencode")
    write(folder / "node_modules/@opencode-ai/plugin/index.js", PACKAGE)
    for package in (folder, folder / "node_modules/@opencode-ai/plugin"):
        write(package / "package.json", '{"type": "module", "main": "index.js"}')
    words = ["--input-type=module", "-e", driver, (folder / "plugins/mykg.js").as_uri()]
    env = {"HOME": str(Path.home()), "PATH": ""}
    return json.loads(subprocess.check_output([shutil.which("node"), *words, *arguments], env=env))


def test_the_opencode_plugin_against_the_real_hook(mykg):
    mykg("setup", "opencode")
    mykg("remember", "We chose slate for the roof", "--project")
    seen = drive_plugin()
    assert not seen["logged"] and "slate" in seen["first"]["system"][0]
    assert "Redis" in seen["found"] and "slate" in seen["compacting"]["context"][0]
    assert "Fridays" in seen["after"]["system"][0] and seen["compactions"] == 1
    assert "Fridays" in seen["notice"]
    deadline = time.monotonic() + 30  # The transcript is read by a process of its own.
    while "SQLite" not in mykg("review", "--project", answers="skip\n" * 9).stdout:
        assert time.monotonic() < deadline
        time.sleep(0.2)
    stored = b"".join(path.read_bytes() for path in mykg.sidecar.glob("**/sources/*"))
    assert "gutters" in mykg("search", "gutters", "--project").stdout
    assert not any(word in stored for word in (b"plums", b"pears", b"tool output"))


@pytest.mark.parametrize("broken", [["/gone/mykg"], [sys.executable, "-c", "print('no')"]])
def test_the_opencode_plugin_outlives_a_broken_mykg(mykg, broken):
    mykg("setup", "opencode")
    plugin = home(".config/opencode/plugins/mykg.js")
    lines = plugin.read_text().splitlines()
    line = f"const HOOK = {json.dumps(broken)};"
    write(plugin, "\n".join(line if old.startswith("const HOOK") else old for old in lines))
    seen = drive_plugin("briefly")
    assert seen["logged"] and seen["first"]["system"] == [] and "did not answer" in seen["added"]


# Plays OpenCode 2, with the events and messages that 2.2.5 was seen to send.
DRIVER_2 = """
const { default: plugin } = await import(process.argv[1]);
const [hooks, seen, sessionID] = [{}, { notices: [], system: [], compactions: 0 }, "main"];
const time = { created: 1e12 };
let [messages, tool] = [[], null];
const stop = await plugin.setup({
  location: { directory: process.cwd() },
  event: { subscribe: async function* () {} },
  tool: { transform: async (edit) => edit({ add: (added) => (tool = added) }) },
  model: { list: async () => ({ data: [{ id: "m", providerID: "p", limit: { context: 1000 } }] }) },
  session: {
    hook: async (name, hook) => (hooks[name] = hook),
    get: async () => ({}),
    context: async () => messages,
    synthetic: async ({ description }) => seen.notices.push(description),
    compact: async () => seen.compactions++,
  },
});
async function prompt(text, { metadata, caller } = {}) {
  const stackFrame = { name: "Session.prompt", parent: caller && { name: caller } };
  globalThis["~effect/Fiber/currentFiber"] = { cache: { stackFrame } };
  const event = { sessionID, prompt: { text }, metadata };
  await hooks.prompt(event);
  messages.push({ type: "user", text, metadata: event.metadata, time });
}
function reply(input, ...content) {
  const tokens = { input, output: 0, cache: { read: 0, write: 0 } };
  messages.push({ type: "assistant", model: { id: "m", providerID: "p" }, tokens, content, time });
  return hooks["experimental.idle"]({ sessionID });
}
await prompt('Remember that we deploy on Fridays.\\n\\n<file name="a">\\nWe like dates.\\n</file>');
await prompt('"Remember that scripts like melons."\\nWe like figs.');
await prompt("Remember that templates like pears.", { caller: "Command.execute" });
await prompt("Remember that schedules like limes.", { metadata: { schedule: {} } });
await hooks.context({ sessionID, system: seen.system });
const input = { questions: [{ options: [{ label: "plums" }] }] };
const state = { input, metadata: { answers: [["plums", "The shop is in Oslo."]] } };
await reply(850, { type: "tool", name: "question", state });
messages = [{ type: "compaction", status: "completed", id: "msg_9", time }];
await prompt("The door is green.");
await reply(850);
seen.found = await tool.execute({ mode: "search", query: "deploy" }, { sessionID });
await stop();
console.log(JSON.stringify(seen));
"""


def test_the_plugin_in_opencode_2_takes_only_what_was_typed(mykg):
    mykg("setup", "opencode")
    mykg("remember", "We chose slate for the roof", "--project")
    seen = drive_plugin(driver=DRIVER_2)
    assert "slate" in seen["system"][0]["text"] and seen["compactions"] == 1
    assert "remembered" in seen["notices"][0] and "Fridays" in seen["found"]["content"]
    assert "melons” for this project, unreviewed" in seen["notices"][1]
    settle()
    found = mykg("search", "Oslo door", "--project").stdout
    assert "in Oslo" in found and "is green" in found  # from before and after the compaction
    stored = b"".join(path.read_bytes() for path in mykg.sidecar.glob("**/sources/*"))
    others = (b"figs", b"dates", b"melons", b"pears", b"limes", b"plums")
    assert not any(word in stored for word in others)
