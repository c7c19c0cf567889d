"""Where the parts of a store are."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mygraph.core.errors import UsageError
from mygraph.core.ids import digest, name_key

DEFAULT_SPACE = "default"
_SPACE_NAME = re.compile(r"\w(?:[\w.-]{0,62}\w)?")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


@dataclass(frozen=True)
class Layout:
    """The paths of one graph and of its store, the folder beside it."""

    graph: Path
    # The graph that a space belongs to.
    parent: "Layout | None" = None

    @property
    def root(self) -> "Layout":
        return self.parent or self

    @property
    def sidecar(self) -> Path:
        return self.graph.with_name(self.graph.name + ".d")

    @property
    def journal(self) -> Path:
        return self.sidecar / "journal.jsonl"

    @property
    def index(self) -> Path:
        return self.sidecar / "index.sqlite"

    @property
    def sources(self) -> Path:
        return self.sidecar / "sources"

    @property
    def vectors(self) -> Path:
        return self.sidecar / "vectors"

    @property
    def inbox(self) -> Path:
        return self.sidecar / "inbox" / "inbox.sqlite"

    @property
    def set_aside(self) -> Path:
        return self.sidecar / "set-aside"

    @property
    def sync_state(self) -> Path:
        return self.root.sidecar / "sync.json"

    def space(self, name: str) -> "Layout":
        """The layout of a named space. Raises UsageError if the name cannot be a folder's."""
        # One case only: a name must mean the same folder on every file system.
        folder = name_key(name)
        if folder == DEFAULT_SPACE:
            return self
        if not _SPACE_NAME.fullmatch(folder) or _WINDOWS_DEVICE.match(folder):
            raise UsageError(
                f"{name!r} cannot name a space. Use up to 64 letters and digits, "
                "with - _ or . between them."
            )
        return Layout(self.sidecar / "spaces" / folder / "mygraph.json", parent=self)

    def space_for(self, topic: str, *, is_shadowed: bool = False) -> str:
        """The space for another program's topic or group, whose name may be any text.

        It `is_shadowed` if another topic differs from it in letter case alone.
        """
        hashed = "-".join([*re.findall("[a-z0-9]+", topic.lower()[:50]), digest(topic, length=6)])
        with suppress(UsageError):
            if not is_shadowed and not self.space(hashed).sidecar.exists():
                return self.space(topic).space_name
        return hashed

    @property
    def space_name(self) -> str:
        return self.graph.parent.name if self.parent else DEFAULT_SPACE

    def space_names(self) -> list[str]:
        found = (path.parent.name for path in self.sidecar.glob("spaces/*/mygraph.json.d"))
        return [DEFAULT_SPACE, *sorted(filter(_SPACE_NAME.fullmatch, found))]

    def create(self) -> None:
        """Make the store's folder, private and ignored by git, if it is not there."""
        if self.parent:
            self.parent.create()
        self.sidecar.mkdir(mode=0o700, parents=True, exist_ok=True)
        ignore = self.sidecar / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_bytes(b"*\n")
