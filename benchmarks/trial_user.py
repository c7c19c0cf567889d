"""A user with an empty home, and the checks that real_clients.py makes of every assistant."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from screen import Screen
from streaming_model import StreamingModel

QUIET = [
    "DISABLE_AUTOUPDATER",
    "DISABLE_TELEMETRY",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_MODELS_FETCH",
    "OPENCODE_DISABLE_FREE_MODELS",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS",
    "OPENCODE_DISABLE_LSP_DOWNLOAD",
]
PROJECT_FACT, USER_FACT = "We chose slate for the roof", "I prefer tabs to spaces"
README = "Amounts are whole cents, since floats round."
failures: list[str] = []


def check(what: str, holds: object) -> None:
    print(f"  {'ok    ' if holds else 'FAILED'} {what}", flush=True)
    failures.extend([] if holds else [what])


def soon(condition: Callable[[], object]) -> bool:
    """Hooks leave some of their work to a process of its own."""
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.5)
    return bool(condition())


class User:
    """An empty home, and a project that mykg knows one thing about."""

    def __init__(self, folder: Path, clients: Path, model: StreamingModel) -> None:
        self.home, self.project = folder / "home", folder / "project"
        self.clients, self.model = clients, model
        self.home.mkdir(parents=True)
        self.project.mkdir()
        (self.project / "README.md").write_text(README + "\n")
        node = Path(shutil.which("node") or sys.exit("This needs Node on the PATH.")).parent
        path = [clients / "node_modules/.bin", node, Path(sys.executable).parent, os.defpath]
        self.env = dict.fromkeys(QUIET, "1") | {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, path)),
            "LANG": "C.UTF-8",
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "made-up",
            "OPENCODE_PASSWORD": "made-up",
            "HTTPS_PROXY": model.url,
            "HTTP_PROXY": model.url,
            "NO_PROXY": "127.0.0.1,localhost",
            "npm_config_offline": "true",
            # A busy machine must not fail a check.
            "MYGRAPH_HOOK_TIMEOUT": "9",
            "MCP_TIMEOUT": "120000",
        }
        self.run("git", "init", "-q")
        self.run("mykg", "remember", PROJECT_FACT, "--project")
        self.run("mykg", "remember", USER_FACT)

    def run(self, *words: object, answers: str = "", status: int = 0) -> str:
        done = subprocess.run(
            [*map(str, words)],
            env=self.env,
            cwd=self.project,
            input=answers,
            capture_output=True,
            text=True,
            timeout=180,
        )
        if done.returncode != status:
            check(f"{' '.join(map(str, words))}: {(done.stdout + done.stderr)[-500:]}", False)
        return done.stdout + done.stderr

    @contextmanager
    def serving(self, *words: str) -> Iterator[str]:
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(words, env=self.env, cwd=self.project, text=True, **output) as server:
            try:
                found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
                yield next(filter(None, found))[0]
            finally:
                server.terminate()

    def trust_project(self) -> None:
        """As the user would at Claude Code's first question. Until then it checks no server."""
        projects = {str(self.project.resolve()): {"hasTrustDialogAccepted": True}}
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["made-up"]},
        }
        (self.home / ".claude.json").write_text(json.dumps({"projects": projects} | answers))

    def screen(self, *words: str) -> Screen:
        return Screen([*words], self.env, self.project, self.model)

    def has_stored(self, words: str) -> bool:
        journals = self.home.glob("**/mygraph.json.d/**/journal.jsonl")
        return any(words in journal.read_text() for journal in journals)

    def has_copied(self, words: str) -> bool:
        copies = self.home.glob("**/mygraph.json.d/**/sources/*")
        return any(words.encode() in copy.read_bytes() for copy in copies)

    def check_doctor(self) -> None:
        said = self.run("mykg", "doctor")
        check(
            "doctor finds hook and server sound",
            "hook answers" in said and "server answers" in said,
        )

    def check_mend(self, client: str, *configs: str) -> None:
        """As if mykg had been moved since the set-up."""
        program = str(Path(sys.executable).with_name("mykg"))
        for path in (path for name in configs for path in self.home.glob(name)):
            path.write_text(path.read_text().replace(program, "/moved/mykg"))
        said = self.run("mykg", "doctor", status=2)
        mend = f"runs /moved/mykg, which is not there. Run `mykg setup {client}`"
        check("doctor names the mend", f"hook {mend}" in said and f"server {mend}" in said)
        self.run("mykg", "setup", client)
        self.check_doctor()

    def check_removal(self, client: str, *words: str) -> None:
        self.run("mykg", "setup", client, "--remove")
        self.run(*words)
        sent = self.model.last.replace(str(self.project.parent), "")
        check("--remove leaves nothing", "mykg" not in sent)

    def check_remembered(self, typed: str, scripted: str) -> None:
        context = self.run("mykg", "context", "--project")
        check('a typed "Remember that" is accepted', typed in context)
        check(
            "a script's is kept unreviewed", scripted not in context and self.has_stored(scripted)
        )

    def check_inbox(self, typed: dict[str, str], others: dict[str, str]) -> None:
        """Each has a word, and what kind of text it was in."""
        soon(lambda: self.has_waiting([*typed][-1]))
        inbox = self.inbox()
        for word, kind in typed.items():
            check(f"{kind} reaches the inbox", word in inbox)
        for word, kind in others.items():
            check(f"{kind} does not", word not in inbox)

    def has_waiting(self, words: str) -> bool:
        return words in self.inbox()

    def inbox(self) -> str:
        """The quotes that wait for review. Skipping shows each card, and leaves it there."""
        cards = self.run("mykg", "review", "--project", answers="s\n" * 30)
        return " ".join(re.findall(r">>>(.*?)<<<", cards, re.DOTALL))
