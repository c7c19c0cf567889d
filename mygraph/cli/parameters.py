"""A command's parameters, from its signature: `limit: Annotated[int, Option(help=...)] = 10`.

typer does the same, but importing it and its pydantic takes longer than most commands do.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from types import UnionType
from typing import Any, Literal, get_args, get_origin

import click


class Argument:
    """Marks a parameter that is given by position. One without a default is required."""

    def __init__(self, *, metavar: str, help: str) -> None:
        self.metavar = metavar
        self.help = help


class Option:
    """Marks a parameter that is given by a flag: by default, its own name.

    `section` is its heading in the help. Click's own keywords, such as `metavar`, are passed on.
    """

    def __init__(
        self,
        *flags: str,
        section: str = "Options",
        min: int | None = None,
        max: int | None = None,
        **keywords: Any,
    ) -> None:
        self.flags = flags
        self.section = section
        self.min, self.max = min, max
        self.keywords = keywords


class ListedOption(click.Option):
    """An option with the heading that the help lists it under."""

    def __init__(self, names: list[str], section: str, **keywords: Any) -> None:
        super().__init__(names, **keywords)
        self.section = section


def parameters_of(function: Callable[..., None]) -> list[click.Parameter]:
    """Those that are annotated with an `Argument` or an `Option`, in order."""
    return [
        _parameter(declared)
        for declared in inspect.signature(function).parameters.values()
        if hasattr(declared.annotation, "__metadata__")
    ]


def _parameter(declared: inspect.Parameter) -> click.Parameter:
    kind, mark = get_args(declared.annotation)
    if get_origin(kind) is UnionType:
        kind = get_args(kind)[0]  # The other is None.
    is_list = get_origin(kind) is list
    keywords: dict[str, Any] = {"required": declared.default is declared.empty}
    if is_list:
        kind = get_args(kind)[0]
        keywords["callback"] = lambda _context, _parameter, values: list(values) or None
    elif not keywords["required"]:
        keywords["default"] = declared.default

    if isinstance(mark, Argument):
        keywords |= {"metavar": mark.metavar, "help": mark.help, "nargs": -1 if is_list else 1}
        return click.Argument([declared.name], type=_type(kind), **keywords)
    flags = mark.flags or [f"--{declared.name.replace('_', '-')}"]
    keywords |= {"type": _type(kind, mark.min, mark.max), "multiple": is_list}
    if kind is bool:
        keywords["is_flag"] = True
    return ListedOption([*flags, declared.name], mark.section, **keywords | mark.keywords)


def _type(kind: Any, lowest: int | None = None, highest: int | None = None) -> Any:
    if kind is Path:
        # The command that opens it says better what is wrong with it.
        return click.Path(path_type=Path, readable=False)
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    if kind is int:
        whole_number = click.IntRange(lowest, highest)
        whole_number.name = "whole number"
        return whole_number
    return kind
