"""Answers: single keys at a terminal, or lines from a pipe."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mygraph.cli.output import say
from mygraph.core.commands import command_line
from mygraph.core.decoding import decoded, read_text
from mygraph.core.errors import InputError
from mygraph.extract.candidates_file import MAX_CANDIDATES_BYTES, STDIN, Pasted


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


@contextmanager
def single_keys() -> Iterator[None]:
    """Take keys without Enter. Set once, since switching for each key drops what is typed ahead."""
    if sys.platform == "win32" or not at_terminal():
        yield
        return
    import termios
    import tty

    saved = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, saved)


def read_answer() -> str | None:
    """None at the end of the input."""
    while True:
        answer = _read_key() if at_terminal() else sys.stdin and sys.stdin.readline()
        if not answer or answer in ("\x03", "\x04"):
            return None
        if answer.strip():
            return answer.strip().lstrip("\ufeff")


def _read_key() -> str:
    if sys.platform == "win32":
        import msvcrt

        key = msvcrt.getwch()
        return msvcrt.getwch() and " " if key in "\0\xe0" else key
    import select

    descriptor = sys.stdin.fileno()
    key = os.read(descriptor, 1)
    if key == b"\x1b":
        # An escape sequence is one key. The up arrow's ends in "A", which would accept a kind.
        while select.select([descriptor], [], [], 0.05)[0]:
            key = os.read(descriptor, 1)
            if key not in b"[O0123456789;" or not key:
                break
        return " "
    return key.decode("ascii", "replace")


def read_pasted() -> Pasted:
    """All of standard input. Afterwards answers come from the terminal, if there is one."""
    if not at_terminal():
        data = sys.stdin.buffer.read(MAX_CANDIDATES_BYTES + 1) if sys.stdin else b""
        if sys.stderr.isatty():
            with suppress(OSError):
                sys.stdin = Path("CONIN$" if sys.platform == "win32" else "/dev/tty").open()  # noqa: SIM115
    elif sys.platform == "win32":
        say("Paste the reply, then press Ctrl-Z and Enter.", err=True)
        data = sys.stdin.read().encode()
    else:
        data = b""
        # Line by line, a terminal drops what is past a line's first few thousand bytes.
        with single_keys():
            say("Paste the reply, then press Ctrl-D. It will not be shown.", err=True)
            while b"\x04" not in (chunk := os.read(sys.stdin.fileno(), 2**16) or b"\x04"):
                data += chunk
        data += chunk.partition(b"\x04")[0]
    if len(data) > MAX_CANDIDATES_BYTES or not data.strip():
        cause = "it is over the limit of 100 MB" if data.strip() else "it is empty"
        raise InputError(
            f"{STDIN}: {cause}. Give it the chat's reply to `{command_line('prompt')}`."
        )
    return Pasted(decoded(data, STDIN))


def edit_text(text: str) -> str:
    """Open the text in the user's editor, and return what they saved."""
    default = "notepad" if sys.platform == "win32" else "vi"
    editor = os.environ.get("EDITOR") or os.environ.get("VISUAL") or default
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "candidate.json")
        path.write_bytes(text.encode())
        try:
            words = [w.strip('"') for w in shlex.split(editor, posix=sys.platform != "win32")]
            # With piped answers, the editor must not eat the ones that follow.
            answers = None if at_terminal() else subprocess.DEVNULL
            subprocess.run([*words, str(path)], check=True, stdin=answers)
        except (OSError, ValueError, subprocess.CalledProcessError):
            raise InputError(f"The editor {editor!r} failed. Set EDITOR to another.") from None
        return read_text(path)
