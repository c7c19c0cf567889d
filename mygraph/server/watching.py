"""Fill the inbox from folders of notes, for as long as the server runs."""

import logging
import time
from collections.abc import Callable, Container

from mygraph.changes.ingest.intake import IngestReport
from mygraph.changes.ingest.watch import watch, watchable, with_news
from mygraph.extract.backends.choice import THE_RULES
from mygraph.server.hub import Hub

log = logging.getLogger(__name__)

_PAUSE = 2.0  # seconds before a watch that failed begins again, doubled while it keeps failing
_LONGEST_PAUSE = 60.0


def keep_watching(hub: Hub, tell: Callable[[IngestReport, Container[object]], None]) -> None:
    """`tell` is given each run that did something, and the faults that were told before."""
    pause, failure = _PAUSE, ""
    while True:
        try:
            with hub.apart() as graph:
                reports = watch(graph, *hub.folders, using=THE_RULES, accept="none")
                for report, told in with_news(reports):
                    if told is not None:
                        tell(report, told)
                    pause, failure = _PAUSE, ""
                    watchable(hub.folders)  # One that is made again needs a new watch.
        except Exception as error:
            if failure != (failure := str(error)):
                log.warning("The watch failed, and will keep trying. %s", error)
        time.sleep(pause)
        pause = min(pause * 2, _LONGEST_PAUSE)
