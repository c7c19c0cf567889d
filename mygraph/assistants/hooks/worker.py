"""The process that a hook leaves behind. It does the jobs that wait, and ends."""

import logging
import time
from contextlib import suppress
from pathlib import Path

from mygraph.assistants.hooks import jobs
from mygraph.assistants.hooks.files import folder, log_faults
from mygraph.assistants.hooks.jobs import Job
from mygraph.changes.agents import notes
from mygraph.changes.agents.agent import Agent
from mygraph.changes.curation.remarks import keep
from mygraph.changes.ingest.run import ingest
from mygraph.core.errors import UsageError
from mygraph.open_graph import OpenGraph
from mygraph.store.disk import Lock

log = logging.getLogger("mygraph.hooks")

_TRIED_FOR_SECONDS = 30 * 86400


def main() -> None:
    log_faults()
    tried: set[Path] = set()
    # The last look at the queue is without the lock: a job may come just as we let go of it.
    while paths := [path for path in jobs.waiting() if path not in tried]:
        try:
            with Lock(folder() / "lock").held(wait=False):
                for path in paths:
                    tried.add(path)
                    _attempt(path)
        except BlockingIOError:
            return


def _attempt(path: Path) -> None:
    try:
        job = Job.read(path)
        with OpenGraph(job.graph, job.space, project=True) as graph:
            _do(job, path, graph)
    except UsageError as error:
        log.warning("%s was refused: %s", path.name, error)
    except Exception as error:
        # If it is gone, a hook has done it, or a newer job has taken its place.
        with suppress(FileNotFoundError):
            may_wait = path.stat().st_mtime > time.time() - _TRIED_FOR_SECONDS
            log.warning("%s failed: %s: %s", path.name, type(error).__name__, error)
            if may_wait:
                return
    path.unlink(missing_ok=True)


def _do(job: Job, path: Path, graph: OpenGraph) -> None:
    if job.kind == jobs.REMEMBER:
        keep(graph.store, job.text, job.gist, job.conversation)
    elif job.kind == jobs.NOTE:
        agent = Agent(graph.store, job.client, job.agent_writes)
        notes.overheard(agent, job.text, job.gist, job.conversation)
    elif job.kind == jobs.SUMMARY:
        notes.save_summary(
            Agent(graph.store, job.client, job.agent_writes), job.conversation, job.text
        )
    elif job.kind == jobs.TRANSCRIPT:
        with graph.store.unattended():
            for error in ingest(graph, job.text or path).errors:
                log.warning("%s", error)
    graph.catch_up()


if __name__ == "__main__":
    main()
