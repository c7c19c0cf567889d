"""docs/commands.md, made from the commands themselves. `make generated` writes it."""

from pathlib import Path

from mygraph.cli import app, help

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
OPENING = """# Commands

<!-- Generated from the commands' help by `make generated`. -->

`mygraph` is another name for `mykg`. Where a command takes the ID of a claim, its start, a label,
an alias or a note's path will do. [Exit statuses and JSON](api.md) and [settings](settings.md) have
pages of their own.
"""
MORE = {
    "ingest.md": "ingest, review",
    "context.md": "context",
    "audit.md": "audit, discover, viz",
    "assistants.md": "setup",
    "sources.md": "add, import",
    "models.md": "prompt",
    "search.md": "search, index",
    "topics.md": "topics",
    "curation.md": "remember, watch, check, supersede, retract, merge, forget, purge, doctor",
    "mcp.md": "mcp",
    "serving.md": "serve",
    "hooks.md": "hook",
    "sync.md": "sync",
    "export.md": "export",
    "deep-dive.md": "deep-dive",
    "settings.md": "config, spaces",
}


def table(sections):
    rows = [f"| `{term}` | {text} |" for rows in sections.values() for term, text in rows]
    return ["\n".join(["| | |", "|---|---|", *rows])] if rows else []


def entry(name, command):
    pages = [page for page, names in MORE.items() if name in names.split(", ")]
    own = {title: rows for title, rows in help.sections(command).items() if title != help.SHARED}
    return [
        f"### {name}",
        " ".join([*command.help.split(), *(f"See [{page}]({page})." for page in pages)]),
        *table(own),
        f"```sh\n{command.epilog.removeprefix('Example: ')}\n```",
    ]


def page():
    commands = app.load_all()
    groups = {title: names.split(", ") for title, names in help.GROUPS.items()}
    index = "\n".join(
        f"- **{title}:** " + ", ".join(f"[{name}](#{name.replace(' ', '-')})" for name in names)
        for title, names in groups.items()
    )
    own = help.sections(app)
    parts = [OPENING.rstrip(), index, "With no command:", *table({"": own["Options"]})]
    parts += [f"{help.SHARED}:", *table({"": own[help.SHARED]})]
    for title, names in groups.items():
        parts.append(f"## {title}")
        parts += (part for name in names for part in entry(name, commands[name]))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
