"""Render the pages that come before the owner is let in, and the list of clients."""

import time
import unicodedata
from functools import cache
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mygraph.core.printing import one_line
from mygraph.server.auth.clients import OAuthClient, destination


def render(name: str, **values: object) -> str:
    """Each template needs `issuer`, the server's address, and `wrong`, a fault to show or None."""
    return _environment().get_template(f"{name}.html").render(**values)


@cache
def _environment() -> Environment:
    pages = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    pages.filters.update(name=_name, destination=destination, when=_when)
    style = resources.files("mygraph.reports.export") / "assets" / "page.css"
    pages.globals.update(style=Markup(style.read_text("utf-8")))
    return pages


def _name(client: OAuthClient | None) -> str:
    """A stranger chose it. Invisible characters could reorder the words around it."""
    name = " ".join(((client and client.client_name) or "").split())
    seen = "".join(each for each in name if not unicodedata.category(each).startswith("C"))
    return one_line(seen, 60) or "A client with no name"


def _when(moment: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(moment))
