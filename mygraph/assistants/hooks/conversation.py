"""What mykg does at each turn of a conversation, whichever assistant it is with."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mygraph.assistants.hooks import jobs
from mygraph.assistants.hooks.given import Given
from mygraph.assistants.hooks.jobs import Job
from mygraph.assistants.hooks.limits import Limits
from mygraph.core.commands import command_line, suggest_commands_with
from mygraph.core.decoding import encodable
from mygraph.core.errors import UsageError
from mygraph.core.ids import conversation_key
from mygraph.core.printing import one_line
from mygraph.core.records import Json
from mygraph.core.redaction import clean_query, fit_to_keep
from mygraph.core.source import NOTICE, without_echoes
from mygraph.core.vocabulary import ACCEPTED, OFF
from mygraph.settings import Setting, Unallowed
from mygraph.store.layout import DEFAULT_SPACE

if TYPE_CHECKING:
    from mygraph.open_graph import OpenGraph
    from mygraph.search.context.forms import Context
    from mygraph.search.context.later import Known
    from mygraph.store.store import Store

log = logging.getLogger(__name__)

_LONGEST_SUMMARY = 30_000
_NO_KEYS = "mykg does not store keys or passwords, so that one was not remembered."
_SCRATCH_WORK = re.compile(r"<analysis>.*?</analysis>|</?summary>", re.DOTALL)


@dataclass(frozen=True)
class Told:
    to_model: str = ""
    to_user: str = ""


class Conversation:
    """A method that yields does so at once, and again whenever it has a better answer."""

    def __init__(self, client: str, session: str, settings: dict[str, Setting]) -> None:
        self.client, self.limits = client, Limits.of(settings)
        self.agent_writes = settings["agent_writes"].value
        self._graph, self._space = settings["graph"].value, settings["space"].value
        self._key = conversation_key(client, encodable(session))
        self.given = Given(self._key)
        self.needs_worker = False
        space = settings["space"]
        self.warning = f"mykg: {space.notice}" if isinstance(space, Unallowed) else ""

    @cached_property
    def graph(self) -> "OpenGraph":
        """Never closed, since that would write the graph file."""
        from mygraph.open_graph import OpenGraph

        return OpenGraph(self._graph, self._space, project=True)

    def start(self, *, afresh: bool = True) -> str:
        self.needs_worker = bool(jobs.waiting())
        if afresh:
            self.given.forget()
        limits = self.limits
        context = self._opening(limits.profile_budget, limits.project_budget, self.given.has)
        return self._give(context)

    def for_summary(self) -> str:
        """The project's memory, or outside a project the user's."""
        context = self._opening(0, self.limits.project_budget, lambda _: False)
        return str(context) if context.contents else ""

    def prompt(self, text: str, is_typed: Callable[[], bool]) -> Iterator[Told]:
        """`is_typed` may read a transcript, so it is asked only of a request to remember."""
        from mygraph.assistants.hooks.prose import paragraphs
        from mygraph.assistants.hooks.requests import names_a_key, requests

        queued = []
        found = requests(text, self.limits.patterns)
        if found and not is_typed():
            found = [replace(request, is_doubtful=True) for request in found]
        for request in found:
            if request.is_doubtful and self.agent_writes == OFF:
                continue
            job = Job(
                kind=jobs.NOTE if request.is_doubtful else jobs.REMEMBER,
                graph=self._graph,
                space=DEFAULT_SPACE if request.is_for_user else self._space,
                client=self.client,
                conversation=self._key,
                text=request.sentence,
                gist=request.gist,
                agent_writes=self.agent_writes,
            )
            queued.append((job, job.queue()))
        self.needs_worker = bool(queued)
        refusal = [_NO_KEYS] if names_a_key(text, self.limits.patterns) else []
        yield _notice([_promise(job) for job, _ in queued] + refusal)
        yield (told := _notice([self._remember(job, path) for job, path in queued] + refusal))
        self.needs_worker = False
        asked = [
            clean_query(sentence.text) for paragraph in paragraphs(text) for sentence in paragraph
        ]
        if asked and (most := self.limits.prompt_claims):
            from mygraph.search.context.reminders import reminders

            claims = self._give(reminders(self.graph.scopes(), asked, most, self.given.has))
            yield replace(told, to_model="\n".join(filter(None, (told.to_model, claims))))

    def compacted(self, summary: str) -> Iterator[None]:
        text = _SCRATCH_WORK.sub("", without_echoes(fit_to_keep(summary)))
        text = text.strip()[:_LONGEST_SUMMARY]
        if self.agent_writes == OFF or not any(map(str.isalnum, text)):
            return
        path = self._queue(jobs.SUMMARY, text)
        yield
        from mygraph.changes.agents.agent import Agent
        from mygraph.changes.agents.notes import save_summary

        save_summary(Agent(self.graph.store, self.client, self.agent_writes), self._key, text)
        path.unlink(missing_ok=True)
        self.needs_worker = False

    def end(self, transcript: str = "", messages: Sequence[Json] = (), part: str = "") -> None:
        if self.limits.keep_transcripts and (transcript or messages):
            self._queue(jobs.TRANSCRIPT, transcript, messages, part)

    def catch_up_later(self) -> None:
        """An index that a hook has no time to build must be ready for the next one."""
        for space in {self._space, DEFAULT_SPACE}:
            Job(jobs.INDEX, self._graph, space).queue()
        self.needs_worker = True

    def _opening(self, profile_budget: int, project_budget: int, is_known: "Known") -> "Context":
        from mygraph.search.context.opening import opening

        own, *user = self.graph.scopes()
        if not user:
            return opening([(own, profile_budget + project_budget, False)], is_known)
        return opening([(user[0], profile_budget, True), (own, project_budget, False)], is_known)

    def _queue(self, kind: str, text: str, messages: Sequence[Json] = (), part: str = "") -> Path:
        job = Job(kind, self._graph, self._space, self.client, self._key, text)
        path = replace(job, agent_writes=self.agent_writes, messages=[*messages], part=part).queue()
        self.needs_worker = True
        return path

    def _remember(self, job: Job, path: Path) -> str:
        graph = self.graph if job.space == self._space else self.graph.user or self.graph
        store = graph.store
        flags = () if job.space == DEFAULT_SPACE else ("--space", job.space)
        suggest_commands_with(*flags)
        try:
            line = self._note(job, store) if job.kind == jobs.NOTE else self._keep(job, store)
        except UsageError as error:
            line = f"mykg did not remember {_what(job, job.gist)}. {error}"
        path.unlink(missing_ok=True)
        return line

    def _keep(self, job: Job, store: "Store") -> str:
        from mygraph.changes.curation.remarks import keep

        claim, hints = keep(store, job.text, job.gist, job.conversation)
        self.given.add([claim])
        back = f"To take it back: {command_line('forget', claim.id)}"
        return "\n".join([f"mykg remembered {_what(job, claim.label)}. {back}", *hints])

    def _note(self, job: Job, store: "Store") -> str:
        from mygraph.changes.agents.agent import Agent
        from mygraph.changes.agents.notes import overheard

        agent = Agent(store, job.client, job.agent_writes)
        claim, is_stored = overheard(agent, job.text, job.gist, job.conversation).result
        self.given.add([claim])
        if claim.status == ACCEPTED:
            return f"mykg already has {_what(job, claim.label)}."
        accept = command_line("confirm", claim.id) if is_stored else command_line("review")
        return f"mykg noted {_what(job, claim.label)}, unreviewed. If it should last: {accept}"

    def _give(self, context: "Context") -> str:
        self.given.add(context.contents)
        return str(context) if context.contents else ""


def _what(job: Job, words: str) -> str:
    scope = "all projects" if job.space == DEFAULT_SPACE else "this project"
    return f"“{one_line(words, 120).rstrip('.')}” for {scope}"


def _promise(job: Job) -> str:
    if job.kind == jobs.NOTE:
        return f"mykg will note {_what(job, job.gist)}, unreviewed."
    return f"mykg will remember {_what(job, job.gist)}."


def _notice(lines: list[str]) -> Told:
    if not lines:
        return Told()
    text = "\n".join(lines)
    inside = text.replace(f"</{NOTICE}", "")
    return Told(f"<{NOTICE}>\n{inside}\nThere is no need to store it again.\n</{NOTICE}>", text)
