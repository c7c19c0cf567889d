"""Where a ready model lies, and the card that says how to use it."""

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path

CARD, GRAPH, TOKENIZER = "card.json", "model.onnx", "tokenizer.json"


@dataclass(frozen=True)
class Card:
    max_tokens: int
    query_prefix: str
    passage_prefix: str
    one_by_one: bool
    classifies: bool = False
    pooling: str = "mean"
    version: str = ""  # tells its vectors from those of other files under the same name

    @classmethod
    def read(cls, place: Path) -> "Card":
        fields = json.loads((place / CARD).read_bytes())
        if fields.pop("cls_pooling", False):  # as 0.1.0 wrote it
            fields["pooling"] = "cls"
        return cls(**fields)

    def write(self, place: Path) -> None:
        (place / CARD).write_text(json.dumps(asdict(self)), encoding="utf-8")


def local_folder(name: str) -> Path | None:
    """None if the name is a repository's. A path stays a path after its folder has gone."""
    # pathlib raises on an unknown user, and takes an empty name for the working folder.
    path = os.path.expanduser(name)  # noqa: PTH111
    is_path = name.startswith(".") or Path(path).is_absolute() or os.path.isdir(path)  # noqa: PTH112
    return Path(path).resolve() if is_path else None


def place_of(name: str, folder: Path) -> Path:
    """The digest keeps apart models that have the same last name."""
    origin = local_folder(name) or name
    digest = hashlib.sha256(os.fsencode(origin)).hexdigest()[:12]
    readable = re.sub(r"[^A-Za-z0-9_-]", "-", Path(origin).name)[:60]
    return folder / f"{readable}-{digest}"


def is_whole(place: Path) -> bool:
    return all((place / file).is_file() for file in (CARD, GRAPH, TOKENIZER))
