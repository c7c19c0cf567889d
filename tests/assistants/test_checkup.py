"""`mykg doctor` tries each assistant's set-up, and names the mend."""

import json
import os
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, write

from mygraph.assistants.setup import checkup, trial

SETTINGS, HOOKS, CONFIG = ".claude/settings.json", ".codex/hooks.json", ".codex/config.toml"
PLUGIN, OFF = ".config/opencode/plugins/mykg.js", '"disableAllHooks": true'


def home(name):
    return Path.home() / name


def edit(name, old, new):
    text = home(name).read_text()
    assert old in text
    write(home(name), text.replace(old, new))


def findings(mykg, state):
    found = checkup.check_assistants(os.environ, str(mykg.path))
    return " ".join(finding.message for finding in found if finding.state == state)


@pytest.fixture
def untried(monkeypatch, mykg):
    """For what is read from the files: starting a server takes a second."""
    monkeypatch.setattr(checkup, "tools_of_server", lambda *_: [])
    monkeypatch.setattr(checkup, "graph_of_hook", lambda *_: str(mykg.path))


def test_a_sound_set_up_is_run_and_the_graph_stays_as_it_was(mykg):
    mykg("remember", "We chose slate for the roof")
    mykg("setup", "opencode")

    def store():
        paths = [mykg.path, *mykg.sidecar.glob("**/journal.jsonl")]
        return {path: path.read_bytes() for path in paths}

    before = store()
    found = [each for each in mykg.json("doctor")["findings"] if each["part"] == "opencode"]
    assert [each["state"] for each in found] == ["ok", "ok"] and store() == before
    assert "server answers" in found[0]["message"] and "hook answers" in found[1]["message"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (None, "which is not there. Run `mykg setup claude-code --graph"),
        ("#!/gone/python", "cannot start"),
        ("#!/bin/sh\necho 'No module named mygraph' >&2; exit 1", "No module named mygraph. Run"),
        ("#!/bin/sh\necho 'error: It needs the mcp extra.' >&2; exit 1", "needs the mcp extra."),
        ("#!/bin/sh\nexit 0", "may be an older mykg"),
        ("#!/bin/sh\nexec sleep 5", "gives no answer in"),
    ],
)
def test_a_program_that_is_gone_or_broken(mykg, monkeypatch, script, said):
    monkeypatch.setattr(trial, "_SECONDS", 0.2 if "sleep" in str(script) else 30)
    mykg("setup", "claude-code")
    program = json.loads(home(".claude.json").read_text())["mcpServers"]["mykg"]["command"]
    other = Path("old/mykg").absolute()
    if script:
        write(other, script).chmod(0o755)
    for name in (SETTINGS, ".claude.json"):
        edit(name, program, str(other))
    problems = findings(mykg, "problem")
    assert said in problems and "Its hook" in problems and "Its server" in problems


@pytest.mark.parametrize(
    ("client", "name", "old", "new", "state", "said"),
    [
        ("claude-code", SETTINGS, '"hooks": {', '"hooks" {', "problem", "not valid JSON"),
        ("claude-code", SETTINGS, '"hooks": {', f'{OFF}, "hooks": {{', "problem", "No hook runs"),
        ("claude-code", SETTINGS, '"SessionEnd"', '"Other"', "note", "`mykg setup claude-code"),
        ("codex", CONFIG, "[mcp", "[features]\nhooks = false\n[mcp", "problem", "hooks = false"),
        ("codex", CONFIG, "args =", "enabled = false\nargs =", "note", "switched off"),
        ("opencode", PLUGIN, "export default", "const a =", "problem", "`mykg setup opencode"),
    ],
)
def test_a_fault_in_a_file_is_named(mykg, untried, client, name, old, new, state, said):
    mykg("setup", client)
    assert said not in findings(mykg, state)
    edit(name, old, new)
    assert said in findings(mykg, state)


def test_codex_runs_only_the_hook_that_was_trusted(mykg, untried):
    hook = {"type": "command", "command": "mykg hook codex", "timeout": 20}
    write(home(HOOKS), json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))
    assert "/hooks" in findings(mykg, "problem")
    as_codex_wrote_it = "sha256:e59ca79e3f4466b241021142e87a570785c18741258e3a5f0c8a182788ce763a"
    state = f'[hooks.state."{home(HOOKS)}:session_start:0:0"]\ntrusted_hash = "{as_codex_wrote_it}"'
    write(home(CONFIG), state)
    assert not findings(mykg, "problem")
    edit(HOOKS, "mykg hook", "/moved/mykg hook")
    assert "/hooks" in findings(mykg, "problem")


def test_claude_codes_plugin(mykg, monkeypatch):
    write(home(SETTINGS), '{"enabledPlugins": {"mykg@mykg": true}}')
    assert "claude plugin install mykg@mykg" in findings(mykg, "problem")
    copy = shutil.copytree(ROOT / "mygraph/assistants/plugin", home("copy"))
    installed = {"plugins": {"mykg@mykg": [{"installPath": str(copy)}]}}
    write(home(".claude/plugins/installed_plugins.json"), json.dumps(installed))
    monkeypatch.setenv("PATH", "/nowhere")
    assert "on your PATH" in findings(mykg, "problem") and not findings(mykg, "note")
    edit("copy/skills/mykg-init/SKILL.md", "Learn", "Study")
    assert "claude plugin update mykg@mykg" in findings(mykg, "note")


def test_the_users_own_commands_are_not_run_nor_their_configs_judged(mykg):
    hook = {"type": "command", "command": "touch ran; mykg hook claude-code"}
    write(home(SETTINGS), json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))
    write(home(CONFIG), "[broken")
    assert not findings(mykg, "problem") and not Path("ran").exists()
