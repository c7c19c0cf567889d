"""Choosing a model, with the user's consent, and saying what a run will use and has used."""

import os
import sys
from importlib.util import find_spec
from typing import Annotated

import click

from mygraph.cli.output import dim, say, short_path, warn
from mygraph.cli.parameters import Option
from mygraph.cli.progress import ProgressBar
from mygraph.cli.terminal import at_terminal
from mygraph.core.errors import MykgError
from mygraph.core.places import host_of, is_loopback
from mygraph.core.printing import counted, one_line
from mygraph.core.vocabulary import RULES
from mygraph.extract.backends import CLAUDE, EXTRAS
from mygraph.extract.backends.choice import Choice, Estimate, Usage
from mygraph.extract.backends.providers import ANTHROPIC, claude_provider
from mygraph.settings import DEFAULT, Setting, save_setting, user_file

_PANEL = "Models"
# A larger run to another machine is worth a second look, unless it has a cap.
_ASK_ABOVE = 25

BackendName = Annotated[
    str | None,
    Option(
        "--backend",
        metavar="NAME",
        help="Who reads the text: rules (built in, no model), claude, openai or ollama.",
        section=_PANEL,
    ),
]
ModelName = Annotated[
    str | None,
    Option("--model", metavar="NAME", help="Which of the backend's models to use.", section=_PANEL),
]
MaxCalls = Annotated[
    int | None,
    Option(
        min=0,
        metavar="N",
        help="Call the model at most N times, counting retries; run again to continue. "
        "With 0, only estimate the cost.",
        section=_PANEL,
    ),
]


def choose(
    settings: dict[str, Setting],
    model: str | None,
    max_calls: int | None,
    *,
    may_ask: bool = True,
    display: ProgressBar | None = None,
) -> Choice:
    """`display` is hidden while the estimate is shown."""
    may_ask = may_ask and at_terminal() and sys.stderr.isatty()
    backend = settings["backend"].value
    if may_ask and settings["backend"].origin == DEFAULT:
        backend = _offer_claude()
    if backend == RULES and model:
        warn(
            "--model is not used, since the built-in rules need no model. Add --backend to use it."
        )

    def approve(estimate: Estimate) -> None:
        if display:
            display.hide()
        _print_estimate(estimate)
        is_large = estimate.calls > _ASK_ABOVE and not is_loopback(estimate.address)
        if may_ask and is_large and max_calls is None and not click.confirm("Go on?", err=True):
            raise MykgError("Nothing was sent. --max-calls N makes a smaller start.")

    preset = settings.get(f"{backend}_model")
    return Choice(backend, model or (preset.value if preset else ""), max_calls, approve)


def _offer_claude() -> str:
    provider = claude_provider()
    if not provider or not find_spec(EXTRAS[CLAUDE]):
        return RULES
    say(f"{provider.variable} is set, so Claude could do this in place of the rules.", err=True)
    service = "" if provider.name == ANTHROPIC else f"{provider.name.upper()}_"
    where = host_of(os.environ.get(f"ANTHROPIC_{service}BASE_URL", "")) or provider.name.title()
    say(f"The text would go to {where}, with related claims, at your cost.", err=True)
    backend = CLAUDE if click.confirm("Use Claude?", err=True) else RULES
    if click.confirm("Remember that answer?", err=True):
        save_setting("backend", backend)
        say(dim(f'Saved backend = "{backend}" in {short_path(str(user_file()))}.'), err=True)
    return backend


def _print_estimate(estimate: Estimate) -> None:
    calls = ("up to " if estimate.is_ceiling else "") + counted(estimate.calls, "call")
    size = f"about {round(estimate.tokens, -2):,} tokens in"
    say(
        f"Estimate for {estimate.what}: {calls} ({size})",
        one_line(f"to {estimate.model} at {estimate.address}."),
        f"Repairing quotes may take {estimate.repairs:,} more." if estimate.repairs else "",
        "" if estimate.max_calls is None else f"The cap is {estimate.max_calls:,}.",
        err=True,
    )


def print_usage(usage: Usage | None, unsent: int = 0, noun: str = "note") -> None:
    if usage and (usage.calls or usage.reused):
        reused = f" Reused {usage.reused:,} of its earlier replies." if usage.reused else ""
        say(one_line(f"{usage.model}: {usage}.{reused}"), err=True)
    if unsent:
        left = f"{counted(unsent, noun)} left to do."
        say(left, "Run this again to go on: the good replies are kept.", err=True)
