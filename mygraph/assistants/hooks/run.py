"""`mykg hook CLIENT`: one event in, one reply out, in time and with status 0 whatever happens."""

import gc
import json
import logging
import os
import re
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from mygraph.core.errors import MykgError, UsageError
from mygraph.core.printing import masked
from mygraph.core.records import Json
from mygraph.core.vocabulary import CLAUDE_CODE, CODEX, OPENCODE

log = logging.getLogger(__name__)

CHECK = "check"  # the event that `mykg doctor` sends
_STDIN_SECONDS = 3.0
_PARSING_SECONDS = 5
_TOOL_SECONDS = 8.0  # The model has asked, and is waiting for the answer.


def run(arguments: list[str]) -> NoReturn:
    gc.disable()  # The process is too short to need it.
    replies: list[Json] = [{}]
    with _logging_faults():
        from mygraph.assistants.hooks.files import log_faults

        log_faults()
        _answer(arguments, replies)
    with suppress(OSError, AttributeError):
        if replies[-1] or OPENCODE in arguments:
            sys.stdout.write(masked(json.dumps(replies[-1])) + "\n")
            sys.stdout.flush()
    # A thread may still be waiting for a lock. The store is made to survive being left so.
    os._exit(0)


def _answer(arguments: list[str], replies: list[Json]) -> None:
    from mygraph.assistants.hooks import claude_code, jobs, opencode
    from mygraph.assistants.hooks.conversation import Conversation
    from mygraph.settings import load_settings

    name, options = _parsed(arguments)
    # Codex has Claude Code's events and replies.
    client, event = opencode if name == OPENCODE else claude_code, _event()
    if name == CLAUDE_CODE and _is_second_copy():
        return
    if is_tool := event.get("event") == "tool":
        replies.append({"output": opencode.UNANSWERED})
    # Where Claude Code started Codex, its variable names the wrong project.
    folder = event.get("cwd") or "." if name == CODEX else client.folder(event)
    project = None if "space" in options else Path(folder).absolute()
    try:
        settings = load_settings(project=project, **options)
        conversation = Conversation(name, str(event.get("session_id")), settings)
        if event.get("event") == CHECK:
            conversation.for_summary()  # It reads the graph, and records nothing.
            replies.append({"graph": settings["graph"].value})
            return
    except MykgError as error:
        # Only the user can mend a setting, and until then nothing is remembered.
        replies.append(replies[-1] | {client.TO_USER: f"mykg is off. {error}"})
        raise
    coming = client.replies(conversation, event)
    # The first reply needs no graph. By then, whatever must not be lost is in the queue.
    with _interrupted_after(_PARSING_SECONDS):
        replies.append(next(coming, {}))

    def rest() -> None:
        for reply in coming:
            replies.append(reply)

    seconds = max(conversation.limits.seconds, _TOOL_SECONDS if is_tool else 0)
    if not _is_done_within(seconds, rest):
        log.warning("The graph was locked, or its index was not ready, for %g s.", seconds)
        conversation.catch_up_later()
    if conversation.needs_worker:
        jobs.start_worker()


def _is_second_copy() -> bool:
    """Whether this is the plugin's hook, and `mykg setup` has registered one too."""
    if not os.environ.get("CLAUDE_PLUGIN_ROOT"):
        return False
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    with suppress(OSError):
        return bool(re.search(rb'\bhook[",\s]+claude-code', (home / "settings.json").read_bytes()))
    return False


def _parsed(arguments: list[str]) -> tuple[str, dict[str, str]]:
    words, clients, options = iter(arguments), [], {}
    for word in words:
        flag, _, value = word.partition("=")
        if flag in ("--graph", "--space"):
            options[flag[2:]] = value or next(words, "")
        elif word not in ("--project", "--debug"):
            clients.append(word)
    if clients not in ([CLAUDE_CODE], [CODEX], [OPENCODE]):
        known = f"{CLAUDE_CODE}, {CODEX} or {OPENCODE}"
        if sys.stderr and sys.stderr.isatty():
            print(f"Name {known}. See `mykg hook --help`.", file=sys.stderr)
        raise UsageError(f"The client is {known}, not {' '.join(clients)!r}.")
    return clients[0], options


def _event() -> Json:
    from mygraph.core.decoding import parse_json

    read: list[bytes] = []
    if not _is_done_within(_STDIN_SECONDS, lambda: read.append(sys.stdin.buffer.read())):
        raise UsageError("No event came on stdin.")
    if not isinstance(
        event := parse_json(b"".join(read).decode("utf-8-sig", "replace"), "stdin"), dict
    ):
        raise UsageError("The event is not a JSON object.")
    return event


def _is_done_within(seconds: float, work: Callable[[], None]) -> bool:
    thread = threading.Thread(target=_logging_faults()(work), daemon=True)
    thread.start()
    thread.join(seconds)
    return not thread.is_alive()


@contextmanager
def _interrupted_after(seconds: int) -> Iterator[None]:
    """A pattern of the user's may backtrack for ever, and only a signal can stop it."""

    def interrupt(*_: object) -> None:
        raise UsageError(f"Reading the event took {seconds} s. Check remember_patterns.")

    if sys.platform == "win32":
        yield
    else:
        signal.signal(signal.SIGALRM, interrupt)
        signal.alarm(seconds)
        try:
            yield
        finally:
            signal.alarm(0)


@contextmanager
def _logging_faults() -> Iterator[None]:
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if "--debug" in sys.argv:
            traceback.print_exc()
        last = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{type(error).__name__} at {Path(last.filename).name}:{last.lineno}: "
        log.warning("%s%s", "" if isinstance(error, MykgError) else place, error)
