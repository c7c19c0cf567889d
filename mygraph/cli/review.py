"""The review command, and the flags that say how candidates are decided."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

from mygraph.changes.ingest.intake import IngestReport
from mygraph.changes.review.run import AskAgain, Reviewer, review_waiting
from mygraph.changes.review.session import Review, SecondLook
from mygraph.changes.review.verdicts import Outcome
from mygraph.cli.app import AsJson, Session, command
from mygraph.cli.outcome import print_faults, print_outcome, print_validation
from mygraph.cli.output import dim, say, say_json, short_path, warn
from mygraph.cli.parameters import Argument, Option
from mygraph.cli.terminal import at_terminal
from mygraph.core.commands import command_line
from mygraph.core.errors import UsageError
from mygraph.core.vocabulary import OFF
from mygraph.store.superseding import superseded_by_nothing, told_of_stranded

_REVIEW = "Review without asking"

AcceptHigh = Annotated[
    bool,
    Option(
        "--auto-accept-high",
        help="Accept the high-confidence claims. The rest wait in the inbox.",
        section=_REVIEW,
    ),
]
NonInteractive = Annotated[
    bool,
    Option("--non-interactive", help="The same as --auto-accept-high.", section=_REVIEW),
]
AcceptAll = Annotated[
    bool,
    Option(
        "--auto-accept-all",
        help="Accept every claim whose quote is still in its note.",
        section=_REVIEW,
    ),
]
NoReview = Annotated[
    bool,
    Option("--no-review", help="Leave every claim in the inbox, to review later.", section=_REVIEW),
]


@command("review", "--auto-accept-high")
def review(
    session: Session,
    file: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]", help="A file of suggested links, written by `discover --candidates`."
        ),
    ] = None,
    accept_high: AcceptHigh = False,
    accept_all: AcceptAll = False,
    non_interactive: NonInteractive = False,
    web: Annotated[bool, Option("--web", help="Review in a browser. Ctrl-C stops.")] = False,
    as_json: AsJson = False,
) -> None:
    """Accept or reject the claims that wait in the inbox.

    With FILE, review the links that `discover` suggested instead.
    """
    if web and (file or accept_high or accept_all or non_interactive or as_json):
        raise UsageError("--web shows the inbox. Leave out FILE, --json and the accept flags.")
    if web:
        _review_in_browser(session)
    accept, reviewer = how_to_decide(accept_high or non_interactive, accept_all, False, as_json)
    outcome = review_waiting(
        session.graph,
        file,
        accept=accept,
        reviewer=reviewer,
        second_look=looking_again(reviewer, as_json),
    )
    for node in session.store.read(superseded_by_nothing):
        warn(told_of_stranded(node))
    if isinstance(outcome, IngestReport):
        print_faults(outcome)
    if as_json:
        say_json(outcome)
    elif isinstance(outcome, IngestReport):
        print_validation(outcome)
        print_outcome(outcome)
    elif outcome == Outcome():
        say(f"The inbox is empty. `{command_line('ingest')}` fills it.")
    else:
        print_outcome(outcome)


def _review_in_browser(session: Session) -> NoReturn:
    from mygraph.cli.serve import open_hub, printable_token

    # The user asked for a page, not for a way in for agents.
    hub = open_hub(session, "native", OFF, [])
    from urllib.parse import urlencode

    from mygraph.cli import serve
    from mygraph.server import web
    from mygraph.server.auth.token import load_token, token_file

    def ready(url: str) -> None:
        inbox = f"{url}/inbox?{urlencode({'topic': hub.space})}&token="
        say(f"The inbox is at {inbox}{printable_token()}", dim("Ctrl-C stops."), err=True)
        say(dim(f"Its token is kept in {short_path(str(token_file()))}."), err=True)
        # A text browser does not return at once.
        hub.in_background(partial(serve.open_page, inbox + load_token(), opener))

    with serve.private_file() as opener:
        web.serve(hub, "native", "127.0.0.1", 0, ready)
    os._exit(0)  # as `serve` does


def looking_again(reviewer: Reviewer | None, as_json: bool) -> AskAgain | None:
    """Whoever is asked about candidates is asked about the rest too."""

    def ask(look: SecondLook) -> None:
        from mygraph.cli.cards import ask_again

        ask_again(look, err=as_json)

    return ask if reviewer else None


def how_to_decide(
    high: bool, everything: bool, later: bool, as_json: bool
) -> tuple[str, Reviewer | None]:
    """The accept policy that the flags name, and who is asked about the rest."""
    if later and (high or everything):
        raise UsageError(
            "--no-review accepts nothing, so it cannot go with a flag that accepts. Give only one."
        )
    if later:
        return "none", None

    def ask(review: Review) -> None:
        from mygraph.cli.cards import CandidatePrompt
        from mygraph.cli.steps import StepPrompt

        # Piped answers cannot see a step, so each decides one claim.
        prompt = StepPrompt if at_terminal() else CandidatePrompt
        prompt(to_stderr=as_json)(review)

    return ("all", None) if everything else ("high", None) if high else ("none", ask)
