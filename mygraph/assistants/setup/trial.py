"""Start a hook or a server as its assistant would, and ask it something that changes nothing."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from threading import Thread

from mygraph.assistants.hooks.run import CHECK
from mygraph.assistants.setup.changes import Launch
from mygraph.core.commands import command_line
from mygraph.core.printing import one_line
from mygraph.core.records import Json

_SECONDS = 30
_SHELL = ["powershell", "-NoProfile", "-Command"] if sys.platform == "win32" else ["/bin/sh", "-c"]
_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "mykg-doctor", "version": "1"},
}


class NoAnswerError(Exception):
    """Its text ends a sentence about the hook or the server."""

    def __init__(self, text: str, *, names_mend: bool = False) -> None:
        super().__init__(text)
        self.names_mend = names_mend


def graph_of_hook(hook: Launch, environment: Mapping[str, str]) -> str:
    event = {"event": CHECK, "session_id": "doctor", "cwd": str(Path.cwd())}
    reply = _ask(hook, environment, [event], awaited=None)
    if fault := reply.get("systemMessage") or reply.get("message"):
        raise NoAnswerError(f"says: {fault}", names_mend=True)
    if "graph" not in reply:
        raise NoAnswerError(f"gives no answer: {hook.words[0]} may be an older mykg.")
    return str(reply["graph"])


def tools_of_server(server: Launch, environment: Mapping[str, str]) -> list[Json]:
    messages: list[Json] = [
        {"id": 1, "method": "initialize", "params": _HELLO},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    reply = _ask(server, environment, [{"jsonrpc": "2.0", **each} for each in messages], awaited=2)
    if "result" not in reply:
        raise NoAnswerError("lists no tools.")
    return list(reply["result"]["tools"])


def _ask(
    launch: Launch, environment: Mapping[str, str], messages: Sequence[Json], awaited: int | None
) -> Json:
    """The reply with that id, or nothing. A hook's has none, and comes once its input has ended."""
    program = launch.words[0] if launch.words else ""
    command = [*_SHELL, launch.shell_line] if launch.shell_line else launch.words
    # Only the shell can say what `~` or a variable stands for.
    is_literal = not (launch.shell_line and {"~", "$"} & {*program})
    if is_literal and not shutil.which(program, path=environment.get("PATH")):
        raise NoAnswerError(f"runs {program}, which is not there.")
    replies: list[Json] = []
    with tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(
                command, env=environment, stdin=PIPE, stdout=PIPE, stderr=errors
            )
        except OSError as error:  # such as a script whose Python has gone
            raise NoAnswerError(f"cannot start {program}: {error.strerror}.") from None
        # Killing a shell would not end a read, since what it started still holds the pipe.
        talk = Thread(target=_exchange, args=(child, messages, awaited, replies), daemon=True)
        talk.start()
        talk.join(_SECONDS)
        is_late = talk.is_alive()
        child.kill()
        errors.seek(0)
        said = errors.read().decode(errors="replace").strip()
    if replies or not (is_late or child.returncode):
        return replies[0] if replies else {}
    if is_late:
        raise NoAnswerError(
            f"gives no answer in {_SECONDS} seconds. Run `{command_line('doctor')}` again "
            "when this machine is less busy and no other mykg is writing.",
            names_mend=True,
        )
    if own := re.search(r"^error: (.*)", said, re.MULTILINE | re.DOTALL):  # from mykg itself
        raise NoAnswerError(f"fails: {one_line(own[1], 600)}", names_mend=True)
    last = said.splitlines()[-1] if said else f"status {child.returncode}"
    raise NoAnswerError(f"fails: {one_line(last, 300).rstrip('.')}.")


def _exchange(
    child: "subprocess.Popen[bytes]",
    messages: Sequence[Json],
    awaited: int | None,
    replies: list[Json],
) -> None:
    assert child.stdin and child.stdout
    with suppress(OSError), child:  # It may end without reading.
        child.stdin.write("".join(f"{json.dumps(message)}\n" for message in messages).encode())
        child.stdin.flush()
        if awaited is None:
            child.stdin.close()
        for line in child.stdout:
            with suppress(ValueError):
                if isinstance(reply := json.loads(line), dict) and reply.get("id") == awaited:
                    replies.append(reply)
                    return
