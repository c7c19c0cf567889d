"""Render a page as one piece of HTML that holds its style and its script, and offline its data."""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from mygraph.core.errors import NotFoundError
from mygraph.core.printing import counted, one_line, printable, without_addresses
from mygraph.core.records import Json
from mygraph.core.vocabulary import SOURCE, type_rank
from mygraph.reports.analytics.analysis import Analysis
from mygraph.reports.analytics.snapshot import Snapshot
from mygraph.reports.digest.rows import Action
from mygraph.reports.export.view import Selection, chosen_by, colour_of, part, view_data
from mygraph.store.tally import claims_and_names, counted_kinds

_LISTED = 1000

# The address at which a cited place, with these words, can be read.
NoteAt = Callable[[str, str], str]


def viewer_page(snapshot: Snapshot, selection: Selection, name: str) -> tuple[str, Snapshot]:
    """Also returns the part of the graph that the page holds."""
    if selection.around and selection.around not in snapshot.nodes:
        raise NotFoundError("That claim's words are now inside <private>. Choose another.")
    chosen = chosen_by(snapshot, selection)
    if not selection.is_whole:
        snapshot = part(snapshot, chosen)
    analysis = Analysis(snapshot, is_for_a_map=True)
    show_sources = not snapshot.claims or any(snapshot.nodes[i].type == SOURCE for i in chosen)
    listed = sorted(snapshot.claims.values(), key=lambda node: -analysis.degree[node.id])[:_LISTED]
    listed.sort(key=lambda node: (type_rank(node.type), node.type))
    data = view_data(analysis, focus=selection.around, show_sources=show_sources)
    return render(
        "viewer.html", snapshot, data, name=name, selection=selection, listed=listed
    ), snapshot


def render(
    template: str, snapshot: Snapshot, data: Json, note_at: NoteAt | None = None, **context: object
) -> str:
    """An offline page, with `data` inside it for its script."""
    # With no "<" in it, no text can end the script element or open a comment.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    environment = _environment()
    environment.globals.update(snapshot=snapshot, action=Action.of, note_at=note_at)
    drawn = {kind["name"]: kind["colour"] for kind in data["types"]}
    environment.filters["colour"] = lambda kind: drawn.get(kind) or colour_of(kind)
    return environment.get_template(template).render(
        _bundle("viewer"), data=Markup(text), **context
    )


def served_page(template: str, bundle: str, **context: object) -> str:
    """The template extends served.html."""
    return _environment().get_template(template).render(_bundle(bundle, "served.css"), **context)


def with_bar(page: str, kind: str, **site: object) -> str:
    """An offline page, with the bar that leads to the other pages of `mykg serve`."""
    bar = _environment().get_template("nav.html").render(kind=kind, **site)
    body = f'<body class="{kind}"'
    styled = page.replace("</style>", f"{_asset('served.css')}</style>", 1)
    return styled.replace(f"{body}>", f'{body} data-space="{escape(site["space"])}">{bar}', 1)


def app_page() -> str:
    """The viewer as an MCP App. It holds no data: it asks its host for that."""
    return _environment().get_template("app.html").render(_bundle("app"))


def has_canvas() -> bool:
    """Whether the viewer's script was built into this installation."""
    return bool(_asset("viewer.js"))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        claims_and_names=claims_and_names,
        held=_held,
        colour=colour_of,
        line=one_line,
        plain=without_addresses,
        printable=printable,
        commands=_commands,
        days=_days,
    )
    return environment


def own_assets(name: str) -> dict[str, str]:
    """A script and a style sheet that are kept as they are written, and so need no npm."""
    return _bundle(name, base=())


def _bundle(name: str, *sheets: str, base: tuple[str, ...] = ("page.css",)) -> dict[str, str]:
    script = _asset(f"{name}.js")
    return {
        "style": Markup("".join(map(_asset, (*base, *sheets, f"{name}.css")))),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }


def _asset(name: str) -> str:
    """Empty for a bundle if the package was built without npm."""
    file = resources.files(__package__) / "assets" / name
    return file.read_text("utf-8") if file.is_file() else ""


def _held(types: Mapping[str, int] | Iterable[str]) -> str:
    """Such as "3 claims and 1 name", for nodes of these types."""
    return " and ".join(counted_kinds(Counter(types))) or "0 claims"


def _days(text: str) -> Markup:
    """So that no line breaks at a date's hyphen."""
    return Markup(re.sub(r"\b\d{4}-\d\d-\d\d\b", r"<time>\g<0></time>", str(escape(text))))


def _commands(sentence: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))
