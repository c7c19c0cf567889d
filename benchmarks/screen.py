"""An assistant's full screen, typed into as a person would. It runs in a tmux of its own."""

import shlex
import subprocess
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from streaming_model import Reply, StreamingModel

_PATIENCE_SECONDS = 90


class Screen:
    def __init__(
        self, words: list[str], env: dict[str, str], folder: Path, model: StreamingModel
    ) -> None:
        self._env, self._folder, self._model, self._turns = env, folder, model, count(1)
        self._tmux("new-session", "-d", "-x", "140", "-y", "50", shlex.join(words))

    def __enter__(self) -> "Screen":
        return self

    def __exit__(self, *_: object) -> None:
        self._tmux("kill-server")

    def wait_for(self, words: str, *keys: str) -> None:
        """Any `keys` are pressed until then."""
        self._wait(lambda shown: words in shown, repr(words), *keys)

    def press(self, *keys: str) -> None:
        for key in keys:
            self._tmux("send-keys", key)
            time.sleep(1)  # Keys that come together are taken for a paste.

    def paste(self, text: str) -> None:
        self._tmux("set-buffer", text, ";", "paste-buffer", "-p")
        time.sleep(1)

    def enter(self, text: str, *script: Reply) -> None:
        """The model answers from `script` first."""
        self._model.script += script
        self._model.otherwise = Reply(f"Answer {next(self._turns)}.")
        self._tmux("send-keys", "-l", text)
        self.wait_for(text)
        time.sleep(1)
        self.press("Enter")

    def say(self, text: str, *script: Reply) -> None:
        """Enter it, and wait for the end of the turn."""
        self.enter(text, *script)
        self.wait_for(self._model.otherwise.text)
        time.sleep(2)

    def leave(self) -> None:
        self.enter("/exit")
        self._wait(lambda shown: not shown, "its end")

    def _wait(self, is_there: Callable[[str], bool], what: str, *keys: str) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_there(shown := self._tmux("capture-pane", "-p")):
            if time.monotonic() > deadline:
                raise TimeoutError(f"The screen did not show {what}:\n{shown}")
            self.press(*keys)
            time.sleep(0.5)

    def _tmux(self, *words: str) -> str:
        """Nothing, once the program has ended."""
        command = ["tmux", "-u", "-S", str(self._folder.parent / "tmux"), *words]
        options = {"capture_output": True, "text": True, "check": False}
        return subprocess.run(command, env=self._env, cwd=self._folder, **options).stdout
