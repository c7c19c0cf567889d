"""What `--help` prints. docs/commands.md is made from the same rows."""

import inspect

import click

from mygraph.cli.output import styled
from mygraph.cli.parameters import ListedOption

MAIN, SHARED = "Start here", "On every command"
GROUPS = {
    MAIN: "ingest, review, context, audit, setup",
    "Other ways to add": "remember, add, watch, import, batch, prompt, schema",
    "Browse": "thread, search, query, show, list, path, chain, topics, discover, viz, summary",
    "Check and correct claims": "check, edit, link, supersede, retract, confirm, pin, merge, split",
    "Undo and remove": "undo, log, forget, restore, purge, reset",
    "Share with assistants, devices and other tools": "mcp, serve, hook, sync, export, dump",
    "Study one note": "deep-dive, deep-dive inspect, deep-dive add-to-graph",
    "Settings and maintenance": "doctor, config, spaces, allow, index, seed, state",
}

Sections = dict[str, list[tuple[str, str]]]


def summary(command: click.Command) -> str:
    return inspect.cleandoc(command.help or "").partition("\n\n")[0].replace("\n", " ")


def arguments(command: click.Command) -> list[str]:
    return [str(each.metavar) for each in command.params if isinstance(each, click.Argument)]


def sections(command: click.Command) -> Sections:
    """A command's arguments and options, as rows by heading."""
    found: Sections = {}
    for each in command.params:
        if isinstance(each, click.Argument):
            found.setdefault("Arguments", []).append((str(each.metavar), each.help or ""))
        elif isinstance(each, ListedOption) and not each.hidden:
            term = ", ".join(each.opts) + ("" if each.is_flag else f" {each.metavar}")
            has_default = each.default and not (each.is_flag or each.multiple)
            default = f" Default: {each.default}." if has_default else ""
            found.setdefault(each.section, []).append((term, f"{each.help}{default}"))
    return dict(sorted(found.items(), key=lambda section: section[0] == SHARED))


def write_help(context: click.Context, formatter: click.HelpFormatter, shown: Sections) -> None:
    command = context.command
    command.format_usage(context, formatter)
    command.format_help_text(context, formatter)
    for title, rows in shown.items():
        colour = "cyan" if title == MAIN else None
        with formatter.section(styled(title, bold=True)):
            formatter.write_dl([(styled(term, colour), text) for term, text in rows])
    formatter.write_paragraph()
    formatter.write(f"{command.epilog}\n")
