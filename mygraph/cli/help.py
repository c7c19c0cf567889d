"""What `--help` prints. docs/commands.md is made from the same rows."""

import inspect
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from mygraph.cli.output import styled

MAIN, SHARED = "Start here", "On every command"
GROUPS = {
    MAIN: "ingest, context, audit, setup",
    "Bring more in": "review, remember, add, watch, import, batch, prompt, schema",
    "Look around": "thread, search, query, show, list, path, chain, topics, discover, viz, summary",
    "Keep it true": "check, edit, link, supersede, retract, confirm, pin, merge, split",
    "Take back": "undo, log, forget, restore, purge, reset",
    "Share": "mcp, serve, hook, sync, export, dump",
    "Study one note": "deep-dive, deep-dive inspect, deep-dive add-to-graph",
    "Look after the store": "doctor, config, spaces, allow, index, seed, state",
}

Sections = dict[str, list[tuple[str, str]]]


def summary(command: TyperCommand | TyperGroup) -> str:
    return inspect.cleandoc(command.help or "").partition("\n\n")[0].replace("\n", " ")


def arguments(command: TyperCommand) -> list[str]:
    return [str(each.metavar) for each in command.params if isinstance(each, TyperArgument)]


def sections(command: TyperCommand | TyperGroup) -> Sections:
    """A command's arguments and options, as rows by heading."""
    found: Sections = {}
    for each in command.params:
        if isinstance(each, TyperArgument):
            found.setdefault("Arguments", []).append((str(each.metavar), each.help or ""))
        elif isinstance(each, TyperOption) and not each.hidden:
            term = ", ".join(each.opts) + ("" if each.is_flag else f" {each.metavar}")
            default = f" Default: {each.default}." if each.default and not each.is_flag else ""
            row = term, f"{each.help}{default}"
            found.setdefault(each.rich_help_panel or "Options", []).append(row)
    return dict(sorted(found.items(), key=lambda section: section[0] == SHARED))


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*arguments(self), "[OPTIONS]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write(self, ctx, formatter, sections(self))


class Commands(TyperGroup):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["COMMAND", "[OPTIONS]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        commands: dict[str, Any] = dict(self.commands)
        groups = {
            title: [(name, summary(commands[name])) for name in names.split(", ")]
            for title, names in GROUPS.items()
        }
        _write(self, ctx, formatter, groups | sections(self))


def _write(command: TyperCommand | TyperGroup, ctx: Any, formatter: Any, shown: Sections) -> None:
    command.format_usage(ctx, formatter)
    command.format_help_text(ctx, formatter)
    for title, rows in shown.items():
        colour = "cyan" if title == MAIN else None
        with formatter.section(styled(title, bold=True)):
            formatter.write_dl([(styled(term, colour), text) for term, text in rows])
    formatter.write_paragraph()
    formatter.write(f"{command.epilog}\n")
