"""Set the real Claude Code, OpenCode and Codex up, and see what they send to a stand-in model.

It needs npm, Node and tmux, and on its first run installs the clients into .bench/. Each gets an
empty home and environment, a made-up key, and the stand-in as its model and its proxy.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
from streaming_model import Reply, StreamingModel
from trial_user import PROJECT_FACT, README, USER_FACT, User, check, failures, soon

ROOT = Path(__file__).resolve().parent.parent
# Each has a folder of its own, since both OpenCodes are called `opencode`.
PACKAGES = {
    "current": ["@anthropic-ai/claude-code", "@opencode/cli", "@openai/codex"],
    "opencode-1": ["opencode-ai", "@opencode-ai/plugin"],
}
CLAIM = {"id": "decision:cents", "type": "decision", "label": "Amounts are whole cents"}
PROPOSAL = {"source": "README.md", "nodes": [CLAIM | {"confidence": "high", "excerpt": README}]}
NOT_TYPED = {
    "pears": "an attached file",
    "figs": "piped text",
    "plums": "a sub-agent's prompt",
    "limes": "a scheduled prompt",
    "newcomer": "a command's template",
}
OPENCODE_FILES = (".config/opencode/opencode.json*", ".config/opencode/plugins/mykg.js")
# The calls that the plugin makes. It never uses its client's getStatus or clearGraph.
GRAPHITI = """
const { GraphitiClient } = await import(process.argv[1]);
const client = new GraphitiClient(process.argv[2]);
const groupIds = ["me_app_0a1b2c3d"];
const episodeBody = "[TYPE: architecture] The cache is in Redis";
const seen = {};
seen.add = await client.addMemory({ name: "n", episodeBody, groupId: groupIds[0], source: "text" });
seen.nodes = await client.searchNodes("cache", { groupIds, maxNodes: 5 });
seen.facts = await client.searchFacts("cache", { groupIds, maxFacts: 5 });
seen.profile = await client.searchNodes("user preferences", { groupIds, maxNodes: 5 });
seen.episodes = await client.getEpisodes({ groupIds, maxEpisodes: 5 });
seen.delete = await client.deleteEpisode(seen.episodes.data.episodes[0].uuid);
seen.left = await client.getEpisodes({ groupIds });
console.log(JSON.stringify(seen));
process.exit();
"""


def type_into_claude_code(user: User) -> None:
    options = [{"label": label, "description": label} for label in "AB"]
    question = {"question": "Where?", "header": "Host", "multiSelect": False, "options": options}
    later = {"cron": "* * * * *", "prompt": "Remember that limes are due.", "recurring": False}
    propose = Reply(tool="mcp__mykg__propose", arguments=PROPOSAL)
    flags = ("--permission-mode", "default", "--allowedTools", propose.tool)
    with user.screen("claude", *flags) as screen:
        screen.wait_for("for shortcuts")
        screen.say("Remember that we deploy on Fridays.")
        screen.enter("Ask me", Reply(tool="AskUserQuestion", arguments={"questions": [question]}))
        screen.wait_for("Type something")
        screen.press("3")
        screen.say("We decided to host the shop in Oslo.")
        screen.enter("Touch it", Reply(tool="Bash", arguments={"command": "touch it"}))
        screen.wait_for("want to proceed")
        screen.press("Up", "Tab")
        screen.say("I prefer pnpm over npm.")
        screen.enter("Wait", Reply(tool="Bash", arguments={"command": "sleep 12"}))
        screen.wait_for("sleep 12")
        screen.say("Stop. We decided to store the orders in Postgres.")
        screen.say("/mykg-init We decided to begin with the till.", propose)
        check("/mykg-init is sent", "Learn this project for mykg" in user.model.last)
        check("propose reaches the inbox", user.has_waiting(CLAIM["label"]))
        screen.say("Why is there a <system-reminder> tag? We decided to use Netlify.")
        screen.paste("A line\n" * 6 + "We decided to sell the pears.\n")
        screen.say("We decided to answer tomorrow.")
        screen.say("Do it later", Reply(tool="CronCreate", arguments=later))
        screen.wait_for("are due” for this project, unreviewed")
        screen.say("Go on")
        screen.say("We decided to burn the ledger.")
        screen.enter("/rewind")
        screen.wait_for("Rewind")
        screen.press("Up", "Enter")
        screen.wait_for("Restore conversation")
        screen.press("Enter", "End", "C-u")
        screen.say("We decided to keep the ledger.")
        screen.leave()


def claude_code(user: User) -> None:
    model = user.model
    user.trust_project()
    user.run("mykg", "setup", "claude-code")
    listed = user.run("claude", "mcp", "list")
    check("lists our MCP server as connected", re.search("mykg.*Connected", listed))
    user.run("claude", "-p", "Remember that the quinces are ripe.")
    check("sends both graphs' memory", PROJECT_FACT in model.last and USER_FACT in model.last)
    user.run("claude", "-c", "-p", "We decided to sell the figs.")
    type_into_claude_code(user)
    user.check_remembered("deploy on Fridays", "quinces")
    check("so is a schedule's", "are due" not in user.run("mykg", "context", "--project"))
    user.check_inbox(
        typed={
            "Oslo": "an answer to a question",
            "pnpm": "the reason for a refusal",
            "Postgres": "a prompt queued mid-turn",
            "till": "a command's argument",
            "Netlify": "what follows a tag's name",
            "tomorrow": "what follows a paste",
            "keep the ledger": "a prompt",
        },
        others={"figs": "a script's prompt", "pears": "a paste", "burn": "a rewound turn"},
    )
    model.script = [Reply("<summary>We talked about the gutters.</summary>")]
    user.run("claude", "-c", "-p", "/compact")
    check("the summary is stored", soon(lambda: user.has_stored("the gutters")))
    user.check_mend("claude-code", ".claude.json", ".claude/settings.json")
    user.run("mykg", "remember", "The boiler is in the attic", "--graph", "José's graph.json")
    user.run("mykg", "setup", "claude-code", "--graph", "José's graph.json")
    user.run("claude", "-p", "Hello")
    check("a hook whose words would need quoting runs", "in the attic" in model.last)
    user.check_removal("claude-code", "claude", "-p", "Hello")


def claude_plugin(user: User) -> None:
    user.trust_project()
    for folder in (ROOT, ROOT / "mygraph/assistants/plugin"):
        said = user.run("claude", "plugin", "validate", "--strict", folder)
        check(f"validates {folder.name}/", "Validation passed" in said)
    user.run("claude", "plugin", "marketplace", "add", ROOT)
    user.run("claude", "plugin", "install", "mykg@mykg")
    listed = user.run("claude", "mcp", "list")
    check("lists the plugin's server as connected", re.search("mykg.*Connected", listed))
    user.run("claude", "-p", "/mykg:mykg-init")
    check("/mykg:mykg-init is sent", "Learn this project for mykg" in user.model.last)
    check("sends the memory", times := user.model.last.count(USER_FACT))
    user.check_doctor()
    user.run("mykg", "setup", "claude-code")
    user.run("claude", "-p", "Hello")
    check("with the set-up too, no more of it", user.model.last.count(USER_FACT) == times)


def configure_opencode(user: User) -> Path:
    folder = user.home / ".config/opencode"
    folder.mkdir(parents=True, exist_ok=True)
    provider = {
        "npm": "@ai-sdk/anthropic",
        "options": {"baseURL": f"{user.model.url}/v1", "apiKey": "made-up"},
        "models": {"m": {"limit": {"context": 100_000, "output": 1000}}},
    }
    config = {"model": "standin/m", "provider": {"standin": provider}, "snapshot": False}
    config |= {"enabled_providers": ["standin"], "agent": {"title": {"disable": True}}}
    (folder / "opencode.jsonc").write_text("// Mine\n" + json.dumps(config, indent=2))
    return folder


def type_into_opencode(user: User, *flags: str) -> None:
    user.run("opencode", "run", *flags, "We decided to sell the melons.")
    with user.screen("opencode", *flags) as screen:
        screen.wait_for("Ask anything")
        screen.enter("Remember that we ship on Mondays.")
        screen.wait_for("Answer 1.", "Enter")  # It drops that key while it is starting.
        screen.say("We decided to use SQLite for the queue.")
        user.check_inbox(typed={"SQLite": "a prompt"}, others={"melons": "a script's prompt"})
        screen.leave()
    user.check_remembered("ship on Mondays", "quinces")


def check_recall_and_tool(user: User, prompt: Callable[..., None]) -> None:
    user.run("mykg", "remember", "Invoices are numbered by year", "--project")
    prompt("How are invoices numbered?")
    check("a prompt brings the claim that fits it", "numbered by year" in user.model.last)
    add = {"mode": "add", "content": "The cache is in Redis", "type": "architecture"}
    prompt("Note it", Reply(tool="mykg", arguments=add))
    prompt("Find it", Reply(tool="mykg", arguments={"mode": "search", "query": "cache"}))
    check("the tool adds and finds", "Redis" in str(json.loads(user.model.last)["messages"][-1]))


def opencode(user: User) -> None:
    model = user.model
    configure_opencode(user)
    user.run("opencode", "mcp", "add", "--global", "mykg", "--", "mykg", "mcp")
    user.run("mykg", "setup", "opencode")
    configs = "".join(
        path.read_text()
        for path in user.home.glob(".config/opencode/*.json*")
        if "backup" not in path.name
    )
    check("takes over the server that OpenCode added", configs.count('"mykg":') == 1)
    (user.project / "mail.txt").write_text("We decided to sell the pears.\n")
    words = ("opencode", "run", "--standalone", "Remember that the quinces are ripe.")
    user.run(*words, "--file", "mail.txt", answers="We decided to sell the figs.")
    check("sends both graphs' memory", PROJECT_FACT in model.last and USER_FACT in model.last)
    type_into_opencode(user, "--standalone")
    with user.serving("opencode", "serve", "--port", "0") as url:
        auth = ("opencode", user.env["OPENCODE_PASSWORD"])
        api = httpx.Client(base_url=f"{url}/api", auth=auth, timeout=120, trust_env=False)
        session = f"/session/{api.post('/session', json={}).json()['data']['id']}"

        def send(route: str, body: dict[str, object], *script: Reply) -> None:
            model.script = [*script]
            api.post(f"{session}/{route}", json=body).raise_for_status()
            api.post(f"/experimental{session}/wait").raise_for_status()

        def prompt(text: str, *script: Reply) -> None:
            send("prompt", {"text": text}, *script)

        def messages(kind: str) -> list[dict[str, object]]:
            found = api.get(f"{session}/message", params={"limit": 200}).json()["data"]
            return [message for message in found if message["type"] == kind]

        prompt("Remember that we deploy on Fridays.")
        check('"Remember that" is stored', user.has_stored("deploy on Fridays"))
        check(
            "and the user is told",
            "remembered" in str([m.get("description") for m in messages("synthetic")]),
        )
        check("connects to our MCP server", soon(lambda: "connected" in api.get("/mcp").text))
        check_recall_and_tool(user, prompt)
        task = {"agent": "general", "description": "d", "prompt": "Remember that plums are blue."}
        prompt("Delegate", Reply(tool="subagent", arguments=task))
        check("a sub-agent runs", "<subagent" in model.last)
        send("prompt", {"text": "Remember that limes are due.", "metadata": {"schedule": {}}})
        code = f"return await tools.mykg.propose({json.dumps(PROPOSAL)})"
        send(
            "command",
            {"name": "mykg-init", "text": ""},
            Reply(tool="execute", arguments={"code": code}),
        )
        check("/mykg-init is sent", "Learn this project for mykg" in model.last)
        check("propose reaches the inbox", user.has_waiting(CLAIM["label"]))
        question = {
            "question": "Which?",
            "header": "Host",
            "options": [{"label": "A", "description": "a"}],
        }
        model.script = [Reply(tool="question", arguments={"questions": [question]})]
        api.post(f"{session}/prompt", json={"text": "Ask me"})
        soon(lambda: api.get(f"{session}/form").json()["data"])
        (form,) = api.get(f"{session}/form").json()["data"]
        send(f"form/{form['id']}/reply", {"answer": {"q0": "We decided to host the shop in Oslo."}})
        check("a typed answer is the user's", soon(lambda: user.has_waiting("Oslo")))
        check("no compaction so far", not messages("compaction"))
        prompt("Go on", Reply(tokens=85_000), Reply("## Objective\n- We talked about the gutters."))
        check("compacts at 85%, and stores that", soon(lambda: user.has_stored("the gutters")))
        check("the summary's prompt has the memory", PROJECT_FACT in model.last)
        prompt("We decided to paint the door green.", Reply(tokens=85_000))
        check("the memory is sent afresh", "Fridays" in str(json.loads(model.last)["system"]))
        check("and it does not compact again", len(messages("compaction")) == 1)
        check(
            "what follows is kept too",
            soon(lambda: user.has_waiting("green")) and user.has_waiting("Oslo"),
        )
    for word, whose in NOT_TYPED.items():
        check(f"{whose} is not kept", not user.has_stored(word) and not user.has_copied(word))
    user.check_mend("opencode", *OPENCODE_FILES)
    user.check_removal("opencode", "opencode", "run", "--standalone", "Hello")


def opencode_1(user: User) -> None:
    model, folder = user.model, configure_opencode(user)
    # What OpenCode would install there by itself, were it online.
    (folder / "node_modules").symlink_to(user.clients / "node_modules")
    for name in ("package.json", "package-lock.json"):
        shutil.copy(user.clients / name, folder)
    user.run("mykg", "setup", "opencode")
    user.run("opencode", "run", "Remember that the quinces are ripe.")
    check("sends both graphs' memory", PROJECT_FACT in model.last and USER_FACT in model.last)
    type_into_opencode(user)
    with user.serving("opencode", "serve", "--port", "0") as url:
        api = httpx.Client(base_url=url, timeout=120, trust_env=False)
        session = f"/session/{api.post('/session', json={}).json()['id']}"

        def prompt(text: str, *script: Reply) -> None:
            model.script = [*script]
            api.post(f"{session}/message", json={"parts": [{"type": "text", "text": text}]})

        def summaries() -> int:
            messages = api.get(f"{session}/message").json()
            return sum(message["info"].get("summary") is True for message in messages)

        check("connects to our MCP server", api.get("/mcp").json()["mykg"]["status"] == "connected")
        prompt("Remember that we deploy on Fridays.")
        check('"Remember that" is stored', user.has_stored("deploy on Fridays"))
        check_recall_and_tool(user, prompt)
        task = {"description": "d", "prompt": "Remember that plums are blue."}
        prompt("Delegate", Reply(tool="task", arguments=task | {"subagent_type": "general"}))
        is_kept = user.has_stored("plums")
        check("a sub-agent's prompt is not stored", "<task" in model.last and not is_kept)
        model.script = [Reply(tool="mykg_propose", arguments=PROPOSAL)]
        api.post(f"{session}/command", json={"command": "mykg-init", "arguments": ""})
        check("/mykg-init is sent", "Learn this project for mykg" in model.last)
        check("propose reaches the inbox", user.has_waiting(CLAIM["label"]))
        check("no compaction so far", not summaries())
        prompt("Go on", Reply(tokens=85_000), Reply("We talked about the gutters."))
        check("compacts at 85%, and stores that", soon(lambda: user.has_stored("the gutters")))
        check("the summary's prompt has the memory", PROJECT_FACT in model.last)
        prompt("And on", Reply(tokens=85_000))
        check("the memory is sent afresh", "Fridays" in str(json.loads(model.last)["system"]))
        time.sleep(6)
        check("and it does not compact again", summaries() == 1)
        check("no command's text is kept", not user.has_copied("newcomer"))
    user.check_mend("opencode", *OPENCODE_FILES)
    user.check_removal("opencode", "opencode", "run", "Hello")


def type_into_codex(user: User) -> None:
    with user.screen("codex", "--no-daemon") as screen:
        screen.wait_for("Trust and continue")
        screen.press("Enter")
        screen.wait_for("Trust all and continue")
        screen.press("2", "Enter")
        screen.wait_for("Ask Codex")
        screen.say("Remember that we deploy on Fridays.")
        screen.say("We decided to use SQLite for the queue.")
        screen.say("We decided to burn the ledger.")
        screen.press("Escape", "Escape", "Enter")
        screen.wait_for("reverted")
        screen.press("C-u")
        screen.say("We decided to keep the ledger.")
        screen.leave()


def codex(user: User) -> None:
    model = user.model
    (user.home / ".codex").mkdir()
    (user.home / ".codex/config.toml").write_text(
        'model = "m"\nmodel_provider = "standin"\ncheck_for_update_on_startup = false\n'
        "[analytics]\nenabled = false\n[features]\nplugins = false\n"
        f'[model_providers.standin]\nname = "standin"\nbase_url = "{user.model.url}/v1"\n'
        "[mcp_servers]\n"
    )
    user.run("mykg", "setup", "codex")
    check("lists our MCP server", "mykg" in user.run("codex", "mcp", "list"))
    awaited = (
        f"--config=mcp_servers.mykg.{s}" for s in ("required=true", "startup_timeout_sec=150")
    )
    user.run("codex", "exec", *awaited, "$mykg-init")
    check("offers its tools", "mcp__mykg" in model.last)
    check("$mykg-init is sent", "Learn this project for mykg" in model.last)
    check("runs no hook until it is trusted", USER_FACT not in model.last)
    check("and doctor says so", "/hooks" in user.run("mykg", "doctor", status=2))
    type_into_codex(user)
    user.run("codex", "exec", "Remember that the quinces are ripe.")
    check("sends both graphs' memory", PROJECT_FACT in model.last and USER_FACT in model.last)
    user.check_remembered("deploy on Fridays", "quinces")
    user.run("mykg", "remember", "Invoices are numbered by year", "--project")
    user.run("codex", "exec", "How are invoices numbered?")
    check("a prompt brings the claim that fits it", "numbered by year" in model.last)
    user.run("codex", "exec", "We decided to sell the figs.")
    user.check_inbox(
        typed={"SQLite": "a prompt", "keep the ledger": "one after a rewind"},
        others={"figs": "a script's prompt", "burn": "a rewound turn"},
    )
    check("nor what the hooks gave", not user.has_copied("mykg-"))
    user.check_mend("codex", ".codex/config.toml", ".codex/hooks.json")
    user.check_removal("codex", "codex", "exec", "Hello")


def graphiti(user: User, client: Path) -> None:
    for route, flags in (("/graphiti/mcp", ()), ("/mcp", ("--tools", "graphiti"))):
        with user.serving("mykg", "serve", "--port", "0", *flags) as url:
            token = next(user.home.glob("**/mykg/token")).read_text().strip()
            address = f"{url}{route}?token={token}/mcp"  # The plugin adds that ending.
            words = ("--input-type=module", "-e", GRAPHITI, client.resolve().as_uri(), address)
            seen = json.loads(user.run("node", *words) or sys.exit(1))
        check(f"{route}: every call succeeds", all(each["success"] for each in seen.values()))
        reads = ("nodes", "facts", "profile", "episodes")
        check(f"{route}: each read finds it", all("Redis" in str(seen[read]) for read in reads))
        check(f"{route}: it can be deleted", not seen["left"]["data"]["episodes"])


RUNS = {
    "claude-code": ("claude", claude_code),
    "plugin": ("claude", claude_plugin),
    "opencode": ("opencode", opencode),
    "opencode-1": ("opencode", opencode_1),
    "codex": ("codex", codex),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=RUNS, default=[*RUNS])
    parser.add_argument("--clients", type=Path, default=ROOT / ".bench/clients")
    parser.add_argument("--graphiti", type=Path, help="opencode-graphiti's graphiti-client.ts")
    options = parser.parse_args()
    clients = options.clients.resolve()
    for name, packages in PACKAGES.items():
        if not (clients / name / "node_modules").exists():
            subprocess.run(["npm", "install", "--prefix", clients / name, *packages], check=True)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        StreamingModel() as model,
    ):
        for name in options.only:
            folder = clients / (name if name in PACKAGES else "current")
            user, (program, run) = User(Path(scratch, name), folder, model), RUNS[name]
            if not (folder / "node_modules/.bin" / program).exists():  # Never the user's own.
                sys.exit(f"{folder} has no {program}. Delete that folder, and run this again.")
            print(f"{name}: {user.run(program, '--version').splitlines()[0]}")
            run(user)
        if options.graphiti:
            print("opencode-graphiti's client")
            graphiti(User(Path(scratch, "graphiti"), clients, model), options.graphiti)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
