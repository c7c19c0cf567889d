"""Formats whose text takes a library to get at: HTML, Word and PDF."""

import io
import logging
import re
import unicodedata
import warnings
from contextlib import suppress

from mygraph.errors import InputError
from mygraph.model.text import decoded, plain_text, without_private
from mygraph.readers.reading import HTML, MARK, PDF, WORD, File, marked

EXTRA = "documents"
NEEDS = {HTML: ("markdownify",), WORD: ("mammoth", "markdownify"), PDF: ("pypdf",)}
MAX_BYTES = 100 * 2**20

_CHARSET = re.compile(rb"""<meta[^>]{0,200}charset=["']?([\w-]+)""", re.IGNORECASE)
_UNSEEN = "head, script, style, template, noscript, nav, svg, img, iframe, [hidden]"
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_PAGE_BREAK = "\n\f\n"


def text_of(file: File, kind: str, data: bytes) -> str:
    try:
        text = (
            _pdf(data)
            if kind == PDF
            else _markdown(_word(data) if kind == WORD else _html(file, data))
        )
    except InputError:
        raise
    except Exception as error:  # These parsers raise whatever a damaged file leads them to.
        raise InputError(
            f"{file}: it is damaged or has a password ({type(error).__name__}). Save it again."
        ) from error
    if kind == PDF and not re.search(rf"^(?!{MARK}).*\w", text, re.MULTILINE):
        raise InputError(f"{file}: this PDF has no text, as a scan has none. Run OCR on it first.")
    return text


def _html(file: File, data: bytes) -> str:
    # A page that was saved again as UTF-8 often still names its old encoding.
    is_utf8 = "\ufffd" not in data.decode(errors="replace")
    declared = None if is_utf8 else _CHARSET.search(data[:4096])
    if declared and not declared[1].lower().startswith((b"utf", b"iso-8859-1")):
        with suppress(LookupError, UnicodeDecodeError):
            data = data.decode(declared[1].decode()).encode()
    return without_private(decoded(data, file))


def _word(data: bytes) -> str:
    import mammoth

    options = {"style_map": "p[style-name='Title'] => h1:fresh", "convert_image": lambda _: []}
    return str(mammoth.convert_to_html(io.BytesIO(data), **options).value)


def _markdown(html: str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    with warnings.catch_warnings(action="ignore"):
        page = BeautifulSoup(html, "html.parser")
    for element in page.select(_UNSEEN):
        # A page that never closes its head has its body in there.
        element.unwrap() if element.name == "head" else element.extract()
    for title in page.select("title"):
        title.extract()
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
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    # A private part may run over several pages. Its newlines stay, so they can still be told apart.
    lines, public = text.split("\n"), without_private(text).split("\n")
    found: list[list[str]] = [[]]
    for line, kept in zip(lines, public, strict=True):
        found.append([]) if line == "\f" else found[-1].append(kept.strip())
    return "".join(marked(f"Page {n}", "\n".join(page)) for n, page in enumerate(found, 1))
