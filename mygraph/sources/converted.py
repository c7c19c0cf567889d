"""Formats whose text takes a library to get at: HTML, Word and PDF."""

import html
import io
import logging
import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from mygraph.core.decoding import Encoding, decoded, plain_text
from mygraph.core.errors import InputError, UsageError
from mygraph.core.redaction import without_private
from mygraph.sources.reading import MARK, PDF, WORD, File, marked

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

MAX_BYTES = 100 * 2**20

_CHARSET = re.compile(rb"""<meta[^>]{0,200}charset=["']?([\w-]+)""", re.IGNORECASE)
_UNSEEN = "head, script, style, template, noscript, nav, svg, img, iframe, [hidden]"
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# What a browser or a word processor prints at the top or foot of each page.
_MARGIN = re.compile(
    r"(?:Page )?\d{1,4}(?:(?: of |/)\d{1,4})?|.{0,300}(?:file|https?)://\S+ \d+/\d+"
    r"|[\d/.]{6,10}, \d\d?:\d\d\b.*"
)
_PAGE_BREAK = "\n\f\n"


def text_of(file: File, kind: str, data: bytes) -> tuple[str, str]:
    """Its text, and what that was made from, which still has any private parts."""
    try:
        whole = _pdf(data) if kind == PDF else _word(data) if kind == WORD else _html(file, data)
        if kind == PDF:
            text = _in_pages(whole)
        else:
            # A tag may be the page's own, or stand escaped in its text.
            text = markdown_of(page_of(without_private(whole)))
            whole = html.unescape(whole)
    except InputError:
        raise
    except (RecursionError, MemoryError):
        raise InputError(
            f"{file}: it nests too deeply, or is too large to convert. Save it as plain text."
        ) from None
    except Exception as error:  # These parsers raise whatever a damaged file leads them to.
        raise InputError(
            f"{file}: it is damaged or has a password ({type(error).__name__}). Save it again."
        ) from error
    if kind == PDF and not re.search(rf"^(?!{MARK}).*\w", text, re.MULTILINE):
        raise InputError(f"{file}: this PDF has no text, and may be a scan. Run OCR on it first.")
    return text, whole


def _html(file: File, data: bytes) -> str:
    """A page that is not Unicode may name its own encoding."""
    found = _CHARSET.search(data[:4096])
    declared = found[1].decode().lower() if found else ""
    with suppress(UsageError):
        if declared and not declared.startswith("utf"):
            # By the HTML standard, this name means cp1252.
            name = "cp1252" if declared == "iso-8859-1" else Encoding(declared).name
            return decoded(data, file, name)
    return decoded(data, file, file.encoding)


def _word(data: bytes) -> str:
    import mammoth

    options = {"style_map": "p[style-name='Title'] => h1:fresh", "convert_image": lambda _: []}
    return str(mammoth.convert_to_html(io.BytesIO(data), **options).value)


def page_of(markup: str) -> "BeautifulSoup":
    """Without what a reader would not see."""
    from bs4 import BeautifulSoup

    with warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup(markup, "html.parser")
    for element in page.select(_UNSEEN):
        # A page that never closes its head has its body in there.
        element.unwrap() if element.name == "head" else element.extract()
    for title in page.select("title"):
        title.extract()
    return page


def markdown_of(page: "BeautifulSoup") -> str:
    from markdownify import MarkdownConverter

    converter = MarkdownConverter(
        heading_style="ATX",
        bullets="-",
        wrap=True,  # with no width: a paragraph is one line, however the source was indented
        wrap_width=None,
        escape_asterisks=False,
        escape_underscores=False,
    )
    return without_private(plain_text(converter.convert_soup(page))).strip() + "\n"


def _pdf(data: bytes) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    pages = [page.extract_text().replace("\f", "\n") for page in PdfReader(io.BytesIO(data)).pages]
    text = plain_text(_PAGE_BREAK.join(pages))
    return _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)


def _in_pages(text: str) -> str:
    # A private part may run over several pages. Its newlines stay, so they can still be told apart.
    lines, public = text.split("\n"), without_private(text).split("\n")
    found: list[list[str]] = [[]]
    for line, kept in zip(lines, public, strict=True):
        found.append([]) if line == "\f" else found[-1].append(kept.strip())
    return "".join(
        marked(f"Page {n}", "\n".join(_without_margins(page))) for n, page in enumerate(found, 1)
    )


def _without_margins(lines: list[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        if 2 <= number < len(lines) - 3 or not _MARGIN.fullmatch(line):
            yield line
