"""Time re-ingesting an unchanged vault, reading a large chat export, and a large import."""

import argparse
import json
import random
import shutil
import sys
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from generate import WORDS
from scale import measure

MYKG = Path(sys.executable).with_name("mykg")
FOLDER = Path(__file__).parent.parent / ".bench/sources"
HOUR = 3600
chance = random.Random(1)


def prose(sentences: int) -> str:
    said = (" ".join(chance.choices(WORDS[:3000], k=14)) for _ in range(sentences))
    return " ".join(f"{sentence.capitalize()}." for sentence in said)


def note() -> str:
    return (
        f"# {prose(1)[:30]}\n\n{prose(5)}\n\n- Decision: {prose(1)}\n- {prose(2)}\n\n{prose(5)}\n"
    )


def conversation(number: int) -> dict:
    """Five exchanges. As in a real export, most of its bytes are not what anyone said."""
    mapping = {}
    for turn in range(15):
        role = ("user", "tool", "assistant")[turn % 3]
        text = {"user": prose(2), "tool": prose(3) * 10, "assistant": f"{prose(4)}\n\n- {prose(4)}"}
        decided = f" We decided to {prose(1).lower()}" * (turn == 3)
        message = {
            "author": {"role": role},
            "create_time": 1.7e9 + number * HOUR + turn,
            "content": {"content_type": "text", "parts": [text[role] + decided]},
            "metadata": {"request_id": f"{chance.getrandbits(256):x}", "citations": []},
        }
        mapping[str(turn)] = {"message": message, "parent": str(turn - 1)}
    return {"id": str(number), "title": prose(1)[:30], "mapping": mapping, "current_node": "14"}


def entity(number: int) -> dict:
    said = [prose(2) for _ in range(5)]
    return {"type": "entity", "name": f"Thing {number}", "entityType": "x", "observations": said}


def up_to(megabytes: int, make: Callable[[int], dict]) -> Iterator[bytes]:
    size = number = 0
    while size < megabytes * 10**6:
        line = json.dumps(make(number := number + 1)).encode()
        size += len(line)
        yield line


def vault(notes: int) -> None:
    (folder := FOLDER / "vault").mkdir()
    for number in range(notes):
        (folder / f"note {number}.md").write_text(note())
    command = ["ingest", str(folder), "--auto-accept-all"]
    first, again = (measure(MYKG, command, FOLDER / "vault.json", HOUR) for _ in range(2))
    print(f"{notes:,} notes: {first}; unchanged: {again} ({again.seconds / first.seconds:.1%})")
    print(f"check: {measure(MYKG, ['check'], FOLDER / 'vault.json', HOUR)}", flush=True)


def chats(megabytes: int) -> None:
    with (
        zipfile.ZipFile(
            path := FOLDER / "export.zip", "w", zipfile.ZIP_DEFLATED, True, 1
        ) as zipped,
        zipped.open("conversations.json", "w", force_zip64=True) as file,
    ):
        for count, line in enumerate(up_to(megabytes, conversation), 1):
            file.write((b"," if count > 1 else b"[") + line)
        file.write(b"]")
    for what in ("first", "again"):
        cost = measure(MYKG, ["ingest", str(path), "--no-review"], FOLDER / "chats.json", HOUR)
        print(f"{megabytes} MB export, {count:,} chats, {what}: {cost}", flush=True)


def memory_file(megabytes: int) -> None:
    with (path := FOLDER / "memory.jsonl").open("wb") as file:
        file.writelines(line + b"\n" for line in up_to(megabytes, entity))
    cost = measure(MYKG, ["import", str(path)], FOLDER / "imported.json", HOUR)
    print(f"{megabytes} MB memory file: {cost}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--chat-megabytes", type=int, default=500)
    parser.add_argument("--import-megabytes", type=int, default=200)
    sizes = parser.parse_args()
    runs = (
        (vault, sizes.notes),
        (chats, sizes.chat_megabytes),
        (memory_file, sizes.import_megabytes),
    )
    for run, size in runs:
        if size:
            shutil.rmtree(FOLDER, ignore_errors=True)
            FOLDER.mkdir(parents=True)
            run(size)


if __name__ == "__main__":
    main()
