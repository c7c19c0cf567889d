"""Click's command and group, made to load only the command that was asked for."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import click

from mygraph.cli import help
from mygraph.cli.parameters import parameters_of

# The commands that each module of this package registers when it is imported.
_MODULES = {
    "browse": "query, show, list, path, summary, dump",
    "chain": "chain",
    "check": "check",
    "context": "context, export_context",
    "curate": "remember, edit, link, supersede, retract, confirm, pin, merge, split, forget, "
    "restore",
    "deepdive": "deep-dive, deep-dive inspect, deep-dive add-to-graph",
    "exchange": "import, export",
    "history": "log, undo, purge",
    "ingest": "ingest, add, watch, prompt, batch, schema",
    "insight": "audit, discover, viz, topics",
    "manage": "seed, reset, index, state, spaces, allow, config, doctor",
    "review": "review",
    "search": "search",
    "serve": "mcp, serve",
    "setup": "setup, hook",
    "sync": "sync",
    "thread": "thread",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split(", ")}
_INTERRUPTED = 130


class Command(click.Command):
    """A function as a command. Its signature gives the parameters, and its docstring the help."""

    def __init__(self, name: str, function: Callable[..., None], **keywords: Any) -> None:
        super().__init__(
            name,
            callback=function,
            params=parameters_of(function),
            help=function.__doc__,
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
            **keywords,
        )

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*help.arguments(self), "[OPTIONS]"]

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        help.write_help(ctx, formatter, help.sections(self))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)


class Commands(Command, click.Group):
    """`mykg` itself."""

    def load_all(self) -> dict[str, click.Command]:
        for module in _MODULES:
            import_module(f"mygraph.cli.{module}")
        return dict(self.commands)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _MODULE_OF:
            import_module(f"mygraph.cli.{_MODULE_OF[cmd_name]}")
        else:
            self.load_all()  # Click suggests a near name among those that are loaded.
        return self.commands.get(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # `deep-dive` takes a file or a subcommand, and a group cannot.
        if (two_words := " ".join(args[:2])) in _MODULE_OF:
            args = [two_words, *args[2:]]
        return super().resolve_command(ctx, args)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["COMMAND", "[OPTIONS]"]

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = self.load_all()
        groups = {
            title: [(name, help.summary(commands[name])) for name in names.split(", ")]
            for title, names in help.GROUPS.items()
        }
        help.write_help(ctx, formatter, groups | help.sections(self))
