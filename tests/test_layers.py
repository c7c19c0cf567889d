"""The rules of DESIGN.md that import-linter cannot check."""

import ast
import re

from conftest import ROOT

SOURCE = ROOT / "mygraph"
CREATED = re.compile(r"CREATE (?:VIRTUAL )?TABLE (?:IF NOT EXISTS )?([a-z_]+[a-z])\b")
QUERIED = re.compile(r"\b(?:FROM|JOIN|INTO|UPDATE) (?:stored_)?([a-z_]+)")


def tables_of(path):
    """Those that a module makes, and those that it queries."""
    made, queried = set(), set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            made.update(CREATED.findall(node.value))
            queried.update(QUERIED.findall(node.value))
        elif isinstance(node, ast.Call) and ast.unparse(node).startswith("checked('"):
            made.add(node.args[0].value)
    return made, queried


def test_only_the_package_that_makes_a_table_queries_it():
    modules = {path.relative_to(SOURCE): tables_of(path) for path in SOURCE.rglob("*.py")}
    owners = {}
    for path, (made, _) in modules.items():
        for table in made:
            owners.setdefault(table, set()).add(path.parts[0])
    assert owners["edges"] == {"store"} and owners["search_claims"] == {"search"}
    strays = [
        f"{path} queries {table}"
        for path, (_, queried) in modules.items()
        for table in queried & owners.keys()
        if path.parts[0] not in owners[table]
    ]
    assert strays == []


# These commands take no graph, name their own, or are for another device.
ANY_GRAPH = re.compile(
    r"`mykg (?:allow|hook|mcp|schema|serve)\b|`mykg [^`]*--space"
    r"|`mykg [^`]*` (?:on a device|and paste)"
)
# Help, a note inside a file, and what is said to a model.
GENERAL_TEXT = ("cli/cards.py", "reports/analytics/discover.py", "server/toolsets/")


def test_a_suggested_command_is_made_by_command_line():
    """Written out, it would lack the --space or --graph that the user gave."""
    written_out = []
    for path in SOURCE.rglob("*.py"):
        nodes = [*ast.walk(ast.parse(path.read_text(encoding="utf-8")))]
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        name = path.relative_to(SOURCE).as_posix()
        written_out += [
            f"{name}:{node.lineno}"
            for node in nodes
            if isinstance(node, ast.Constant) and node not in docstrings
            if "`mykg " in ANY_GRAPH.sub("", str(node.value)) and not name.startswith(GENERAL_TEXT)
        ]
    assert written_out == []
