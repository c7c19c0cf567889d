"""Work that must outlast a hook. Each job is a file, which goes only once the job is done."""

import os
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from mygraph.assistants.hooks.files import folder, made
from mygraph.core.decoding import parse_json
from mygraph.core.ids import digest
from mygraph.core.records import Json
from mygraph.store.disk import encode, replace_file, sync_folder

REMEMBER, SUMMARY, TRANSCRIPT, INDEX = "remember", "summary", "transcript", "index"
NOTE = "note"  # a request to remember that may not be the owner's


@dataclass(frozen=True)
class Job:
    kind: str
    graph: str
    space: str
    client: str = ""
    conversation: str = ""
    text: str = ""  # a sentence, a summary, or the path of a transcript
    gist: str = ""  # the sentence without its trigger
    agent_writes: str = ""
    # With these, the job's own file is the transcript.
    messages: list[Json] = field(default_factory=list)
    part: str = ""  # which stretch of the conversation they are, if not its first

    @classmethod
    def read(cls, path: Path) -> Self:
        data = parse_json(path.read_text("utf-8"), path)
        return cls(**{key: data[key] for key in data.keys() & cls.__dataclass_fields__})

    def queue(self) -> Path:
        """It takes the place of any that it makes needless, such as a shorter transcript."""
        sentence = self.text if self.kind in (REMEMBER, NOTE) else ""
        key = digest(self.kind, self.graph, self.space, self.conversation, sentence, self.part)
        queue = made(folder() / "queue")
        older = [*queue.glob(f"*-{key}.jsonl")]
        path = queue / f"{time.time_ns()}-{key}.jsonl"
        replace_file(path, [encode(vars(self)), b"\n"], queue)
        sync_folder(queue)
        for each in older:
            each.unlink(missing_ok=True)
        return path


def waiting() -> list[Path]:
    return sorted((folder() / "queue").glob("*.jsonl"))


def start_worker() -> None:
    """It shares no stream and no process group with us, so the assistant does not wait for it."""
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        # -P, and another folder: nothing in the project must be imported, or be held open.
        [sys.executable, "-P", "-m", "mygraph.assistants.hooks.worker"],
        cwd=folder(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=os.name == "posix",
        creationflags=flags,
    )
