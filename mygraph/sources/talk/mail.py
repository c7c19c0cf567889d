"""Mail: what each sender wrote, without the history that they quoted or their signature."""

import email
import email.policy
import html
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from email.message import EmailMessage
from email.utils import parsedate_to_datetime
from typing import IO

from mygraph.core.decoding import decoded, plain_text
from mygraph.core.errors import InputError
from mygraph.core.printing import counted, one_line
from mygraph.core.redaction import fit_to_keep, without_private
from mygraph.core.words import plain_spaces
from mygraph.sources import converted
from mygraph.sources.chats import when
from mygraph.sources.dates import find_date
from mygraph.sources.reading import MAIL, MAX_NOTE_BYTES, File, PassedOver, Reading
from mygraph.sources.talk import SOMEONE, Turn, person_name, with_private_parts, written

# What opens each message of a mailbox. Some programs leave a sentence's "From " unescaped.
_ENVELOPE = re.compile(rb"From \S.* \d\d?:\d\d\b.*\d{4}.*\s*|From \s*")
_HEADER = re.compile(rb"[!-9;-~]+:")
_DELIVERED = re.compile(r"(?im)^(?:message-id: <|mime-version: 1|return-path: <)")
_PREFIXES = re.compile(r"^(?:\s*(?:re|aw|sv|fwd?|wg|tr|rv|enc|\[external\])(?: ?:|(?<=\])))*", re.I)
_FORWARDED = re.compile(r"\s*(?:fwd?|wg|tr|rv|enc) ?:", re.IGNORECASE)
_NOT_KEPT = {"Spam", "Trash", "Draft", "Drafts"}  # Gmail's labels
_EXPUNGED = 0x8  # Thunderbird's flag on what was deleted, and is not yet compacted away
_SIGNATURES = ".gmail_signature, .moz-signature, #Signature, #signature, #AppleMailSignature"
_SIGNATURE = re.compile(
    r"^(?:-- ?|Sent from my [^,.\n]{1,30}\.?|Get Outlook for .*)$", re.MULTILINE
)
_SIGN_OFF = re.compile(
    r"(?:(?:best|kind|warm|many|with|all the|yours) (?:best|regards|wishes|thanks|sincerely)|best"
    r"|regards|cheers|thanks(?: again)?|thank you|sincerely|yours|cordialement|saludos"
    r"|(?:viele|beste|liebe|mit freundlichen) grü(?:ß|ss)en?)[,.!]?",
    re.IGNORECASE,
)
_GREETING = re.compile(r"\s*(?:Dear|Hi|Hello|Hey|Good morning)(?: [\w.'’-]+){0,3}[,!]?\n(?=\s*\S)")
_POSTSCRIPT = re.compile(r"P\.? ?S\b")
_LONGEST_SIGNATURE = 25  # lines
# quotequail knows the words of a few languages and programs. The others are known by their shape:
# headers with an address and a time, a ruled line, or a dated line above the quoted lines.
_HISTORY = re.compile(
    r"^(?=(?:.+\n){1,3}.*\d:\d\d)[^\W\d]{2,12} ?[:：] ?.*@.*(?:\n[^\W\d][\w ]{0,16}[:：].*){3}"
    r"|^ *-{3,} ?(?:Original [Mm]essage|On .{10,200} wrote) ?-{2,}",
    re.MULTILINE,
)
_ATTRIBUTION = re.compile(r"^(?=.*\b\d{4}\b).{0,200}(?:\n.{0,80})?[:：]\n+(?=>)", re.MULTILINE)
_MOST_QUOTES = 50  # in one reply that answers point by point


@dataclass(frozen=True)
class _Mail:
    id: str
    subject: str
    turns: list[Turn]  # the sender's, and then those of what was forwarded
    attachments: list[str]
    body: str  # as it was written


def is_mailbox(head: bytes) -> bool:
    first, _, rest = head.removeprefix(b"\xef\xbb\xbf").partition(b"\n")
    return bool(_ENVELOPE.fullmatch(first) and _HEADER.match(rest))


def is_message(opening: str) -> bool:
    """As a Maildir's files are, which have no suffix."""
    headers = opening.replace("\r", "").partition("\n\n")[0]
    return bool(_HEADER.match(headers.encode()) and _DELIVERED.search(headers))


def read_mail(
    file: File, stream: IO[bytes], *, is_box: bool
) -> Iterator[Reading | PassedOver | InputError]:
    """A source for each message."""
    left_out, line = Counter[str](), None
    for line, data in _messages(stream) if is_box else [(0, stream.read(converted.MAX_BYTES))]:
        place = f"{file}: the message at line {line:,}" if is_box else str(file)
        try:
            mail = _parsed(data, place, file.encoding)
        except InputError as error:
            yield error
            continue
        if not mail:
            left_out["spam, deleted or draft message"] += 1
            continue
        left_out["attachment"] += len(mail.attachments)
        reading = _reading(file, mail, is_box)
        if len(reading.text) > MAX_NOTE_BYTES:
            yield InputError(
                f"{place}: its text is over the limit of 10 MB. Copy what matters into a note."
            )
        elif reading.text:
            yield reading
        else:
            left_out["message with no words of its own"] += 1
    if line is None:
        yield PassedOver(str(file), "it holds no message that can be read. Export it again.")
    for what, number in (+left_out).items():
        if what == "attachment":
            attached = counted(number, what) if is_box else "only its attachments"
            yield PassedOver(str(file), f"{attached}. To read one, save it as a file.")
        else:
            yield PassedOver(str(file), counted(number, what) if is_box else f"it is a {what}")


def _messages(stream: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each with its first line. `mailbox` takes only a path, and Google's export is in a zip."""
    first, lines = 1, list[bytes]()
    for number, line in enumerate(stream, 1):
        if number == 1 or (line.startswith(b"From ") and _ENVELOPE.fullmatch(line)):
            if lines:
                yield first, b"".join(lines)
            first, lines = number, []
        else:
            is_escaped = line.startswith(b">") and line.lstrip(b">").startswith(b"From ")
            lines.append(line[1:] if is_escaped else line)
    if lines:
        yield first, b"".join(lines)


def _parsed(data: bytes, place: str, encoding: str) -> _Mail | None:
    """None if its owner has not kept it, or never sent it."""
    try:
        data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
        message = email.message_from_bytes(data, policy=email.policy.default)
        if not ("From" in message or "Subject" in message):
            raise InputError(
                f"{place}: it has no sender or subject, so it does not look like mail. "
                "Export it again."
            )
        for part in message.walk():
            # With a space after its name, the parser would leave the text encoded.
            if form := part.get("Content-Transfer-Encoding"):
                part.replace_header("Content-Transfer-Encoding", form.strip())
        labels = {label.strip() for label in message.get("X-Gmail-Labels", "").split(",")}
        if labels & _NOT_KEPT or int(message.get("X-Mozilla-Status", "0"), 16) & _EXPUNGED:
            return None
        subject = _header(message, "Subject")
        return _Mail(
            id=_header(message, "Message-ID"),
            subject=subject,
            turns=[*_turns(message, place, encoding)],
            attachments=[*filter(None, map(_attachment, message.iter_attachments()))],
            body=html.unescape(_body(message, place, encoding)[0]),
        )
    except InputError:
        raise
    except Exception as error:  # The parsers raise whatever a damaged message leads them to.
        cause = type(error).__name__
        raise InputError(f"{place}: it is damaged ({cause}). Export it again.") from error


def _header(message: EmailMessage, name: str) -> str:
    return _as_unicode(str(message.get(name, ""))).strip()


def _as_unicode(header: str) -> str:
    """The parser keeps the bytes of a header that is in bare UTF-8."""
    return header.encode(errors="surrogateescape").decode(errors="replace")


def _attachment(part: EmailMessage) -> str:
    """Its name, unless it is a picture, a digital signature, or a message that is read."""
    is_left = part.get_content_maintype() not in ("image", "message")
    return part.get_filename("") if is_left and "signature" not in part.get_content_type() else ""


def _turns(message: EmailMessage, place: str, encoding: str) -> Iterator[Turn]:
    raw = {name.lower(): str(value) for name, value in message.raw_items()}
    time = _day_in(raw.get("date", ""))
    with suppress(ValueError):
        time = when(parsedate_to_datetime(message.get("Date", "")).isoformat())
    body, is_html = _body(message, place, encoding)
    # Apple Mail cuts the text wherever a picture stands.
    others = (part for part in message.iter_attachments() if _is_more_text(part))
    more = (_body(part, place, encoding)[0] for part in others)
    text = "\n".join([_from_html(body) if is_html else body, *more])
    whole = Turn(_as_unicode(_sender(message, raw.get("from", ""))), time, text)
    is_forward = bool(_FORWARDED.match(_header(message, "Subject")))
    yield from _own_words(whole, is_forward=is_forward)
    for part in message.iter_attachments():
        if part.get_content_type() == "message/rfc822":
            yield from _turns(part.get_content(), place, encoding)


def _sender(message: EmailMessage, header: str) -> str:
    first = next(iter(getattr(message["From"], "addresses", ())), None)
    # The archives of mailing lists give the name in a comment, which the parser drops.
    comment = re.search(r"\(([^()=]+)\)\s*$", header)
    names = (first and first.display_name, comment and comment[1], first and first.addr_spec)
    return next(filter(None, names), SOMEONE)


def _day_in(header: str) -> str:
    found = find_date(header[:200])
    return found.day() if found else ""


def _is_more_text(part: EmailMessage) -> bool:
    return part.get_content_type() == "text/plain" and not part.get_filename()


def _body(message: EmailMessage, place: str, encoding: str) -> tuple[str, bool]:
    """And whether it is HTML."""
    for form in ("plain", "html"):
        part = message.get_body((form,))
        data = part and part.get_payload(decode=True)
        if not (part and isinstance(data, bytes) and data.strip()):
            continue
        try:
            # Mail programs, like browsers, mean cp1252 by this name.
            charset = re.sub("^iso-8859-1$", "cp1252", part.get_content_charset("ascii"))
            text = plain_text(data.decode(charset))
        except (LookupError, UnicodeError):
            text = decoded(data, place, encoding)
        if str(part.get_param("format")).lower() == "flowed":
            joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
            text = re.sub(r"(?m)^(?!>|-- $)(.+) \n(?=[^>\n])", rf"\1{joint}", text)
        return text, form == "html"
    return "", False


def _from_html(markup: str) -> str:
    # A tag of ours that is the page's own has to go before the page is parsed.
    page = converted.page_of(without_private(markup))
    for signature in page.select(_SIGNATURES):
        signature.extract()
    # Mail is laid out with tables, and the headers of what it quotes are in bold.
    for element in page.select("table, tbody, thead, tr, td, th, b, strong"):
        element.name = "span" if element.name in ("b", "strong") else "div"
    return converted.markdown_of(page)


def _own_words(whole: Turn, *, is_forward: bool) -> Iterator[Turn]:
    """What was forwarded is news, and its writer's. What a reply quotes is not."""
    import quotequail

    # A private part may run into the history, where its closing tag would be lost.
    rest = re.sub(r"(?m)[ \t]+$", "", plain_spaces(without_private(whole.text)))
    own, forwarded = [], None
    for _ in range(_MOST_QUOTES):
        parts = quotequail.unwrap(rest)
        # A ruled line, or "Date:" and "To:" in an invitation, opens no other message.
        if not parts or (parts["type"] == "forward" and "from" not in parts):
            own.append(rest)
            break
        own.append(parts.get("text_top", ""))
        if is_forward and parts["type"] == "forward":
            name, _bracket, address = parts["from"].partition("<")
            sent = _day_in(parts.get("date", "")) or whole.time
            forwarded = Turn(name.strip() or address.strip(">"), sent, parts.get("text", ""))
        rest = parts.get("text_bottom", "")
    text, *history = _HISTORY.split("\n\n".join(own), maxsplit=1)
    if is_forward and history and not forwarded:
        forwarded = Turn(SOMEONE, whole.time, history[0])
    text = re.sub(r"(?m)^>.*", "", _ATTRIBUTION.sub("", text)).rstrip().removesuffix("\n---")
    text = _unsigned(text, person_name(whole.speaker))
    greeting = _GREETING.match(text)
    yield replace(whole, text=text[greeting.end() :] if greeting else text)
    if forwarded:
        yield from _own_words(forwarded, is_forward=False)


def _unsigned(text: str, sender: str) -> str:
    """It ends where the sender signs, though a postscript stays."""
    lines = re.sub(r"\n{3,}", "\n\n", _SIGNATURE.split(text)[0]).strip().split("\n")
    said = [(number, line.strip("*_-–— ")) for number, line in enumerate(lines) if line.strip()]
    names = {sender.casefold(), sender.casefold().partition(" ")[0]}
    for at in range(max(1, len(said) - _LONGEST_SIGNATURE), len(said)):
        (number, line), below = said[at], [line for _, line in said[at + 1 :]]
        is_signed = not below or (len(below[0].split()) <= 3 and below[0].istitle())
        # A name may also head that person's part of a list.
        is_name = line.casefold() in names and not any(x.endswith((".", "?")) for x in below[:1])
        is_name &= not any(each.lstrip().startswith(("- ", "* ")) for each in lines[number + 1 :])
        if is_name or (is_signed and _SIGN_OFF.fullmatch(line)):
            postscript = next((n for n, each in said[at:] if _POSTSCRIPT.match(each)), len(lines))
            return "\n".join([*lines[:number], "", *lines[postscript:]])
    return "\n".join(lines)


def _reading(file: File, mail: _Mail, is_box: bool) -> Reading:
    # Without "Re:", a reply has the subject of its thread.
    subject = one_line(fit_to_keep(_PREFIXES.sub("", mail.subject)), 200)
    text = written(mail.turns, subject)
    reading = Reading(file.path, file.label, MAIL, text, file.part, mail.id)
    reading = with_private_parts(reading, [mail.body])
    if not is_box:
        return reading
    sent = mail.turns[0].time[:16].replace("T", " ")
    title = ", ".join(filter(None, (one_line(subject, 80) or "no subject", sent)))
    part = re.sub(r"[/\\]", " ", title) + ".eml"  # as if the mailbox were a zip
    return replace(reading, label=f"Mail: {title}", part=part, origin=mail.id or text)
