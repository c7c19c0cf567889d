"""How far a run over notes has come: a bar at a terminal, and otherwise a line now and then."""

import sys
from typing import TYPE_CHECKING, Self

from mygraph.cli.output import say

if TYPE_CHECKING:
    from rich.progress import Progress


class ProgressBar:
    """A `Progress` for the command line."""

    def __init__(self, noun: str = "notes") -> None:
        self._noun = noun
        self._bar: Progress | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if not total:
            say(stage, err=True)
        elif not sys.stderr.isatty():
            if total > 1 and done % 1000 == 0:
                count = f": {done:,} of {total:,}" if done else f" {total:,}"
                say(f"{stage}{count} {self._noun}", err=True)
        elif done == total:
            self.hide()  # Review needs the terminal next.
        else:
            bar = self._bar = self._bar or _new_bar()
            bar.update(bar.task_ids[0], description=stage, completed=done, total=total)

    def hide(self) -> None:
        """Until the next step."""
        if self._bar:
            self._bar.stop()
        self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.hide()


def _new_bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    bar.add_task("", total=None)
    bar.start()
    return bar
