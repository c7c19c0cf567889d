"""Every call to a model goes through a Caller, which counts it, caps it and keeps its reply."""

import json
import logging
import math
import random
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from typing import TypeVar

from mygraph.core.errors import InputError, ModelError, NotAskedError
from mygraph.core.ids import digest
from mygraph.core.printing import one_line
from mygraph.core.records import Json
from mygraph.extract.backends import (
    Reply,
    SchemaRefused,
    Task,
    Transient,
    Unavailable,
    open_backend,
)
from mygraph.extract.backends.choice import Choice, Estimate, Usage
from mygraph.extract.candidates_file import json_in
from mygraph.extract.llm.parts import TokenBudget, tokens
from mygraph.store.disk import cannot_write
from mygraph.store.layout import Layout
from mygraph.store.replies import Replies

log = logging.getLogger(__name__)

T = TypeVar("T")
# Makes something of a reply, or raises InputError.
Reading = Callable[[Json], T]

# So many failures in a row are no accident, and each may be paid for.
_MAX_FAILURES = 8
_TRIES = 5
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60  # seconds
_FAILED = ".failed"
_REPLY = "the reply"
_BARE = re.compile(r"\s*(?:<think>.*?</think>\s*)?(?:```\w*\s*)?\{", re.DOTALL)


class Caller:
    """Makes one run's calls to a model. Each request is a call, so retries are made here."""

    def __init__(self, choice: Choice, layout: Layout, *, afresh: bool = False) -> None:
        """With `afresh`, the replies of earlier runs are not used."""
        self._backend = open_backend(choice.backend, choice.model)
        self.usage = Usage(choice.backend, self._backend.model)
        self.room = TokenBudget.within(self._backend.window)
        self._choice, self._layout = choice, layout
        self.replies = Replies(layout, afresh=afresh)
        self._lock = threading.Lock()
        self._left = math.inf if choice.max_calls is None else choice.max_calls
        self._failures, self._stopped_by = 0, ""
        self._is_ready = self._is_cut_short = False
        # Ollama's cloud takes a schema, and does not apply it.
        self._spells_out = bool(self._backend.relay)

    @property
    def is_spent(self) -> bool:
        """No further call will be made, though a kept reply may still be used."""
        return self._left <= 0

    def announce(
        self, what: str, tasks: Sequence[Task], *, repairs: bool, later: Sequence[Task] = ()
    ) -> None:
        """Offer the estimate for approval. `later` are of the size of those that may follow."""
        unpaid = [task for task in tasks if self._kept(task) is None]
        sent = [*unpaid, *later]
        if sent:
            backend, cap = self._backend, self._choice.max_calls
            size = sum(tokens(task.instructions + task.message) for task in sent)
            more = len(unpaid) * repairs
            if backend.relay:
                log.warning(
                    "%s does not run at %s. Ollama passes your text on to %s.",
                    backend.model,
                    backend.address,
                    backend.relay,
                )
            address = backend.relay or backend.address
            self._choice.approve(
                Estimate(what, backend.model, address, len(sent), size, more, cap, bool(later))
            )

    def ask(self, task: Task, read: Reading[T]) -> T:
        """Only a reply that `read` accepts is kept. Safe to call from several threads."""
        if self._choice.max_calls != 0 and (kept := self._kept(task)) is not None:
            with suppress(ModelError):
                result = _understood(kept, task, read)
                with self._lock:
                    self.usage.reused += 1
                return result
        if not self._take_call():
            raise NotAskedError
        try:
            text, result = self._answer(task, read)
        except ModelError as error:
            if not self._count_failure(task, error):
                raise NotAskedError from error
            raise
        self._failures = 0
        self.replies.put(self._key(task), text)
        return result

    def each(self, jobs: Iterable[Callable[[], T]]) -> Iterator[T | ModelError]:
        """Run jobs of one or two calls, a few at once, and give their results in order.

        `jobs` is drawn from in the caller's thread, so making one may read the store.
        """
        try:
            yield from self._each(jobs)
        except KeyboardInterrupt:
            log.warning("Stopped after %s. Run this again to go on from there.", self.usage)
            raise

    def _each(self, jobs: Iterable[Callable[[], T]]) -> Iterator[T | ModelError]:
        queue: deque[Future[T | ModelError]] = deque()
        for job in jobs:
            queue.append(_started(job))
            while running := [future for future in queue if not future.done()]:
                # Near the cap, a job that is under way has first claim on the calls that are left.
                if len(running) < self._backend.parallel and self._left >= 2 * len(running) + 2:
                    break
                wait(running, return_when=FIRST_COMPLETED)
            while queue and queue[0].done():
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()

    def _take_call(self) -> bool:
        """False if there is none left."""
        with self._lock:
            if self._left <= 0:
                self._is_cut_short = True
                return False
            if not self._is_ready:
                try:
                    self.replies.prepare()
                except OSError as error:
                    raise cannot_write(self._layout.sidecar, error) from error
                self._is_ready = True
            self._left -= 1
            self.usage.calls += 1
            return True

    def _answer(self, task: Task, read: Reading[T]) -> tuple[str, T]:
        """The reply's text, and what `read` makes of it. The first call has been taken."""
        tries = 0
        while True:
            tries += 1
            sent = task.spelt_out() if self._spells_out else task
            try:
                reply = self._call(sent)
                return reply.text, _read_reply(reply, task, read)
            except SchemaRefused:
                self._spells_out = True
                if sent.is_spelt_out or not self._take_call():
                    raise
            except Transient as error:
                if tries >= _TRIES or not self._take_call_after(_pause(error, tries)):
                    raise error.lasting from error

    def _take_call_after(self, seconds: float) -> bool:
        if not self.is_spent:
            time.sleep(seconds)
        return self._take_call()

    def _call(self, task: Task) -> Reply:
        reply = self._backend.complete(task, self.room.reply)
        with self._lock:
            self.usage.input_tokens += reply.input_tokens or 0
            self.usage.output_tokens += reply.output_tokens or 0
        return reply

    def _has_failed(self, task: Task) -> bool:
        """In an earlier run."""
        return self._kept(task) is None and self.replies.get(self._key(task) + _FAILED) is not None

    def finish(self) -> None:
        """Every task of the run has been tried."""
        if not self._is_cut_short:
            self.replies.finish()

    def _count_failure(self, task: Task, error: ModelError) -> bool:
        """False if it is the very error that stopped the run, which has been told."""
        is_new = not self._has_failed(task)
        if not isinstance(error, Unavailable):
            self.replies.put(self._key(task) + _FAILED, "")
        with self._lock:
            self._failures += is_new
            if self._stopped_by == str(error):
                return False
            if isinstance(error, Unavailable):
                self._left, self._stopped_by = 0, str(error)
            elif self._failures == _MAX_FAILURES:
                self._left = 0
                log.warning("%d calls in a row failed, so the run stops.", _MAX_FAILURES)
            return True

    def _kept(self, task: Task) -> str | None:
        return self.replies.get(self._key(task))

    def _key(self, task: Task) -> str:
        asked = task.instructions, task.text, json.dumps(task.schema)
        return digest(self.usage.backend, self.usage.model, *asked, length=32)


def _pause(error: Transient, tries: int) -> float:
    """By chance a little shorter, so that calls that failed together do not return together."""
    doubling = _FIRST_WAIT * 2.0 ** (tries - 1) * random.uniform(0.75, 1)
    return min(doubling if error.wait is None else error.wait, _LONGEST_WAIT)


def _read_reply(reply: Reply, task: Task, read: Reading[T]) -> T:
    if reply.fault:
        raise ModelError(reply.fault)
    try:
        return _understood(reply.text, task, read)
    except ModelError as error:
        if reply.ignores_schema:
            raise SchemaRefused(f"{error} A newer Ollama may mend it.") from error
        raise


def _understood(text: str, task: Task, read: Reading[T]) -> T:
    keys = task.schema["required"]
    try:
        data = json_in(str(text), _REPLY, keys)
        if not isinstance(data, dict) or not data.keys() >= {*keys}:
            raise InputError
        # "I cannot help with that" followed by empty lists is a refusal, not a note with no claims.
        if not any(data[key] for key in keys) and not _BARE.match(text):
            raise InputError
        return read(data)
    except InputError:
        begins = f"begins {one_line(str(text), 60)!r}" if text else "is empty"
        raise ModelError(
            f"the reply is not the JSON that was asked for: it {begins}. "
            "Try again, or use another --model."
        ) from None


def _started(job: Callable[[], T]) -> Future[T | ModelError]:
    """Not in an executor, whose threads would hold up Ctrl-C until their calls had ended."""
    future: Future[T | ModelError] = Future()

    def run() -> None:
        try:
            future.set_result(job())
        except ModelError as error:
            future.set_result(error)
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
