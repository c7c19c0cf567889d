"""Fill the inbox from folders of notes, for as long as the server runs."""

import logging
import time
from collections.abc import Callable, Container, Sequence
from importlib.util import find_spec
from pathlib import Path

from mygraph.backends.choice import THE_RULES
from mygraph.errors import InputError, missing_extra
from mygraph.pipeline.ingest import IngestReport
from mygraph.server.hub import Hub

log = logging.getLogger(__name__)

_PAUSE = 2.0  # seconds before a watch that failed begins again, doubled while it keeps failing
_LONGEST_PAUSE = 60.0


def checked(folders: Sequence[Path]) -> list[Path]:
    """The watch would find these faults itself, but only once the server was running."""
    if folders and not find_spec("watchfiles"):
        raise missing_extra("--watch", "watch")
    roots = [folder.expanduser().resolve() for folder in folders]
    for root in (root for root in roots if not root.is_dir()):
        raise InputError(f"{root}: this is not a folder. Make it, or give --watch another.")
    return roots


def watch(hub: Hub, tell: Callable[[IngestReport, Container[object]], None]) -> None:
    """`tell` is given each run that did something, and the faults that were told before."""
    told: set[object] = set()
    pause, failure = _PAUSE, ""
    while True:
        try:
            with hub.apart() as memory:
                reports = memory.watch(*hub.folders, using=THE_RULES, accept="none")
                for number, report in enumerate(reports):
                    faults = {*report.errors, *report.passed_over}
                    if not number or report.change or report.read or faults - told:
                        tell(report, told)
                    told, pause, failure = faults, _PAUSE, ""
                    checked(hub.folders)  # One that is made again needs a new watch.
        except Exception as error:
            if failure != (failure := str(error)):
                log.warning("The watch failed, and will keep trying. %s", error)
        time.sleep(pause)
        pause = min(pause * 2, _LONGEST_PAUSE)
