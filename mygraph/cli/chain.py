"""The command that follows causes and effects."""

from typing import Annotated

from mygraph.cli.app import AsJson, Session, command
from mygraph.cli.browse import NAME, marks, print_quote
from mygraph.cli.output import dim, hint, say, say_json, styled, type_tag
from mygraph.cli.parameters import Argument, Option
from mygraph.core.commands import command_line
from mygraph.core.printing import counted, one_line
from mygraph.core.records import Node
from mygraph.core.vocabulary import ACCEPTED, LOW
from mygraph.search import lookup
from mygraph.search.chain import CYCLE, MERGE, Step, Tree

_REPEATS = {CYCLE: "a cycle, back to a claim above", MERGE: "also in another branch"}
_INDENT = 3


@command("chain", "event:gap --causes")
def chain(
    session: Session,
    name: Annotated[list[str], Argument(metavar="ID", help=NAME)],
    causes: Annotated[bool, Option("--causes", help="Only what led to it.")] = False,
    effects: Annotated[bool, Option("--effects", help="Only what it led to.")] = False,
    depth: Annotated[int, Option(min=1, metavar="N", help="Follow at most N links.")] = 5,
    limit: Annotated[
        int,
        Option("--limit", "-n", min=1, metavar="N", help="Show at most N causes and N effects."),
    ] = 30,
    as_json: AsJson = False,
) -> None:
    """Follow a claim's causes and effects, each with its quote."""
    found = lookup.causal_chain(
        session.store,
        " ".join(name),
        causes=causes or not effects,
        effects=effects or not causes,
        depth=depth,
        limit=limit,
    )
    if as_json:
        return say_json(found)
    say(*_heading(found.node))
    both = {"cause": found.causes, "effect": found.effects}
    trees = {noun: tree for noun, tree in both.items() if tree}
    if not any(tree.steps for tree in trees.values()):
        say(f"No {' or '.join(f'{noun}s' for noun in trees)} are recorded.", indent=2)
        node_id = found.node.id
        ends = ("CAUSE", "CAUSES", node_id) if found.causes else (node_id, "CAUSES", "EFFECT")
        link, show = command_line("link", *ends), command_line("show", node_id)
        steps = f"`{link}` records one. `{show}` has its other links."
        return hint(one_line(steps), err=True)
    for noun, tree in trees.items():
        _print_tree(tree, noun, depth)
    return None


def _print_tree(tree: Tree, noun: str, depth: int) -> None:
    say(styled(f"{noun.capitalize()}s", bold=True), "" if tree.steps else dim("(none)"), indent=2)
    # What was left out of a branch is said where the branch ends.
    unfinished = [(0, tree.more)]

    def finish_branches(down_to: int) -> None:
        while unfinished and unfinished[-1][0] >= down_to:
            level, more = unfinished.pop()
            if more:
                option = "--depth" if level == depth else "--limit"
                note = f"and {counted(more, f'more {noun}')}; raise {option}"
                say(dim(note), indent=_margin(level + 1))

    for step in tree.steps:
        finish_branches(step.depth)
        _print_step(step)
        unfinished.append((step.depth, step.more))
    finish_branches(0)


def _print_step(step: Step) -> None:
    link, margin = step.via, _margin(step.depth)
    marks = ["derived link"] if link.derived else []
    if step.link_status != ACCEPTED:
        marks.append(f"{step.link_status} link")
    if link.confidence == LOW:
        marks.append("link of low confidence")
    say(
        styled("->" if link.outgoing else "<-", "blue"),
        *_heading(step.node),
        styled(one_line(f"({', '.join(marks)})"), "yellow") if marks else "",
        dim(f"({_REPEATS[step.repeat]})") if step.repeat else "",
        indent=margin,
    )
    if link.derived:
        reason = f"No note states this link. {link.rationale}"
        say(dim(one_line(reason, 300)), indent=margin + _INDENT)
    print_quote(link.quote, margin + _INDENT, 300)
    if step.quote_count > 1:
        say(dim(f"and {counted(step.quote_count - 1, 'more quote')}"), indent=margin + _INDENT)


def _heading(node: Node) -> tuple[str, ...]:
    return type_tag(node.type), one_line(node.label, 120), dim(f"({node.id})"), marks(node)


def _margin(depth: int) -> int:
    return 4 + _INDENT * (depth - 1)
