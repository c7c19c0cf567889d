"""Transcripts: WebVTT and SubRip captions, and the text and Word files of Zoom, Meet and Teams."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from mygraph.core.errors import InputError
from mygraph.sources.dates import find_date
from mygraph.sources.outline import speaker_in
from mygraph.sources.reading import MARK, File
from mygraph.sources.talk import CLOCK, SOMEONE, TRANSCRIPT, Turn, person_name, seconds_in, written

CAPTION_SUFFIXES = (".vtt", ".srt")
_TIMING = rf"(?P<time>{CLOCK})(?:[.,]\d+)? *--> *{CLOCK}.*"
_OPENS_CAPTIONS = re.compile(rf"\s*(?:WEBVTT\b|\d+ *\r?\n{_TIMING})")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?\s+([^<>]+)>")
_STYLE = re.compile(r"</?[a-zA-Z\d][^<>]{0,200}>|\{\\[^{}]{0,200}\}")
_NAME = r"(?P<name>[^\s:.!?\[][^:!?\t]{0,70}?)"
_LABEL = re.compile(rf"(?:- ?|>> ?)?(?:\[(?P<square>[^\]]{{1,60}})\]|{_NAME})(?::(?:\s+|$)|：)")
_CAPTION_NAME = re.compile(r"^\(([^()]{1,60})\)\n(?=.)")  # as in a recording of Meet's
_PARTICLES = ("al", "bin", "da", "de", "del", "den", "der", "di", "dos", "la", "le", "van", "von")

# The lines that open a turn, or say what time it is.
_ZOOM_HEAD = re.compile(rf"\[(?P<name>[^\]]{{1,80}})\] (?P<time>{CLOCK})")
_TEAMS_HEAD = re.compile(rf"{_NAME}\s+(?P<time>{CLOCK})(?:\.\d+)?")
_OLD_TEAMS_HEAD = re.compile(_TIMING)  # The name has the next line.
_MEET_CLOCK = re.compile(r"(?:#+ )?(?P<time>\d\d:\d\d:\d\d)(?: \{#.*\})?")
# Zoom's chat, and the captions that are saved a turn to a line.
_TIMED_LINE = re.compile(
    r"(?:(?P<day>[\d-]{10}) )?\[?(?P<time>\d\d?:\d\d:\d\d)\]?\s+"
    r"(?:From\s+(?P<name>[^:]{1,80}?)(?:\s+[Tt]o\s[^:]{1,80})? ?:)?(?P<text>.*)"
)
_TEAMS_NOTICE = re.compile(r".{1,80} (?:started|stopped) transcription")
_TEAMS_TITLE = re.compile(r"\\?-\d{8}\\?_\d{6}(?:-.*)?$")
# Zoom's chat repeats the start of the message that is answered.
_ZOOM_NOTICE = re.compile(
    r'(?:Replying|Reacted) to ".*"(?::| with .{1,12})?|Removed a .* from ".*"'
)
_MEET_TITLE = re.compile(r" (?:\\?- |\()\d{4}[-/]\d\d[-/]\d\d (?:at )?\d\d:\d\d \S+$")
_MEET_NOTICE = re.compile(r"^[*_]?This editable transcript.*(?:\nerrors\..*)?", re.MULTILINE)
_END = re.compile(
    r"^(?:#+ )?\**(?:(?:Transcription|Meeting) ended after \d+:\d\d:\d\d.*"
    r"|.{1,80} stopped transcription *$)",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"[.!?…。！？][\"”’)]?$")
# In characters. A long speech is cut, so that each part is cited by its own time.
_LONG_TURN, _LONGEST_TURN = 400, 1200
_INTERJECTION = 10  # words


def is_captions(opening: str) -> bool:
    return bool(_OPENS_CAPTIONS.match(opening))


def is_signed(text: str) -> bool:
    """Whether it has the line with which Meet or Teams ends a transcript."""
    return ("ended after" in text or "stopped transcription" in text) and bool(_END.search(text))


def is_stored(text: str) -> bool:
    """Whether it is what this module has made of a transcript."""
    return text.startswith(TRANSCRIPT) or f"\n{TRANSCRIPT}" in text


def from_captions(file: File, text: str) -> str:
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    # YouTube opens a cue with a line of one space, which the library would take for its end.
    lines = re.sub(r"(-->.*\n) +\n(?=.)(?!.*-->|.*\n.*-->)", r"\1", text.strip()).split("\n")
    try:
        form = "vtt" if lines[0].startswith("WEBVTT") else "srt"
        captions = webvtt.WebVTT.from_buffer([line.strip() for line in lines], format=form).captions
    except (MalformedFileError, MalformedCaptionError):
        if stored := from_text(text):  # Teams leaves the header out of some.
            return stored
        raise InputError(
            f"{file}: it is neither WebVTT nor SubRip, or is damaged. Download it again."
        ) from None
    cues = [cue for caption in captions for cue in _voices(caption.start, caption.raw_text)]
    if stored := written(_joined(_unrolled(_with_speakers(cues)))):
        return TRANSCRIPT + stored
    raise InputError(f"{file}: it holds no captions. Download it again.")


def from_text(text: str) -> str:
    """Of plain text, or a Word file's Markdown. Empty if it is no transcript."""
    text, notices = _MEET_NOTICE.subn("", text)
    end = [*_END.finditer(text)][-1] if is_signed(text) else None
    talk, after = (text[: end.start()], text[end.end() :]) if end else (text, "")
    raw = _with_first_clock(talk.split("\n")) if end or notices else talk.split("\n")
    # A Word file's Markdown has lost the spaces after a name, but has kept it bold.
    spaced = (re.sub(r"\*\* (?=\d)", "  ", line) for line in raw)
    lines = _with_names_timed([*map(_bare, spaced)])
    for head in (_ZOOM_HEAD, _OLD_TEAMS_HEAD, _MEET_CLOCK, _TIMED_LINE, _TEAMS_HEAD):
        first = next((n for n, line in enumerate(lines) if head.fullmatch(line)), None)
        if first is not None:
            cues = _with_speakers([*_cues(lines[first:], head)])
            opening = head.fullmatch(lines[first])
            named = opening.groupdict() if opening else {}
            is_chat = head is _TIMED_LINE and re.search(r"From .* [Tt]o Everyone", talk)
            is_sure = bool(end or notices or is_chat or any(map(_is_heading, lines[:first])))
            if _is_talk(cues, head, is_sure=is_sure):
                before = [line for line in raw[:first] if not _TEAMS_NOTICE.match(line)]
                before += [named.get("day") or ""]
                turns = written(_joined(_unrolled(cues)))
                rest = TRANSCRIPT + _as_notes(after) if after.strip() else ""
                return f"{_as_notes(_titled(before))}{TRANSCRIPT}{turns}{rest}"
    return ""


def _bare(line: str) -> str:
    """Without the bold and the escapes that Markdown has where a document had none."""
    return re.sub(r"\\([^\w\s]|_)", r"\1", line.replace("**", "")).replace("\xa0", " ").strip()


def _is_heading(line: str) -> bool:
    """Whether only a transcript would open with it."""
    is_from_teams = _TEAMS_NOTICE.fullmatch(line) or _TEAMS_TITLE.search(line)
    return bool(is_from_teams) or line.lstrip("# ") == "Transcript" or line.endswith("- Transcript")


def _with_first_clock(raw: list[str]) -> list[str]:
    """Meet's older transcripts give no time for their first five minutes."""
    lines = [*takewhile(lambda line: not _MEET_CLOCK.fullmatch(line), map(_bare, raw))]
    headings = [n for n, line in enumerate(lines) if line.lstrip("# ") == "Transcript"]
    below = range(headings[-1] + 1 if headings else len(lines), len(lines))
    first = next((n for n in below if lines[n]), None)
    if first is None or not _LABEL.match(lines[first]) or _is_day(lines[first]):
        return raw
    return [*raw[: headings[-1]], "00:00:00", *raw[first:]]


def _with_names_timed(lines: list[str]) -> list[str]:
    """Copied from Teams' pane, each time stands on the line below its speaker."""
    clocks = [n for n, line in enumerate(lines) if re.fullmatch(CLOCK, line)]
    # In Meet's, the speaker comes after the time.
    said = [next(filter(None, lines[n + 1 : n + 5]), "") for n in clocks]
    is_from_meet = 2 * sum(map(bool, map(_LABEL.match, said))) > len(clocks)
    if not is_from_meet and all(n and _is_name(lines[n - 1]) for n in clocks):
        for n in clocks:
            lines[n - 1 : n + 1] = f"{lines[n - 1]}  {lines[n]}", ""
    return lines


def _voices(start: str, payload: str) -> Iterator[Turn]:
    """One cue may hold several speakers."""
    if (caption := _CAPTION_NAME.match(payload)) and _is_name(caption[1]):
        payload = f"{caption[1]}: {payload[caption.end() :]}"
    parts = ["", *_VOICE.split(payload)]
    for name, said in zip(parts[::2], parts[1::2], strict=True):
        if text := html.unescape(_STYLE.sub("", said)).strip():
            yield Turn(html.unescape(name), start.partition(".")[0], text)


def _cues(lines: Sequence[str], head: re.Pattern[str]) -> Iterator[Turn]:
    """A cue for each line that is spoken."""
    name, time, is_named = "", "", True
    for line, following in pairwise([*filter(None, lines), ""]):
        found = head.fullmatch(line)
        # "See you at 10:30" is speech.
        if found and (head is not _TEAMS_HEAD or _is_name(found["name"]) or _is_alias(found)):
            parts = found.groupdict()
            name, time, line = parts.get("name") or "", found["time"], parts.get("text", "").strip()
            is_named = head is not _OLD_TEAMS_HEAD
        elif line.isdigit() and _OLD_TEAMS_HEAD.fullmatch(following):
            continue
        elif not is_named:
            is_named = True
            if following and not (head.fullmatch(following) or _LABEL.match(line)):
                name, line = (line, "") if _is_name(line) else (name, line)
        if head is _TIMED_LINE and not name and (label := re.match(r"([^:\t]+):\t", line)):
            name, line = label[1], line[label.end() :]
        if line and not (_TEAMS_NOTICE.fullmatch(line) or _ZOOM_NOTICE.fullmatch(line)):
            yield from (replace(c, speaker=c.speaker or name) for c in _voices(time, line))


def _is_alias(head: re.Match[str]) -> bool:
    """Teams sets any name off from its time by several spaces."""
    return head.start("time") - head.end("name") > 1


def _with_speakers(cues: Sequence[Turn]) -> list[Turn]:
    """A cue that names nobody may open with a name, and else goes on with the last speaker."""
    labelled = sum(bool(_LABEL.match(cue.text)) for cue in cues if not cue.speaker)
    # Zoom and Meet name every speaker, in whatever way each has signed in.
    is_usual = labelled > 1 and 4 * labelled > 3 * len(cues)
    found: list[Turn] = []
    speaker = SOMEONE
    for cue in cues:
        speaker, lines = cue.speaker or speaker, list[str]()
        for line in cue.text.split("\n"):
            label = None if cue.speaker else _LABEL.match(line)
            name = (label["square"] or label["name"]) if label else ""
            is_label = label and ((is_usual and not lines) or _is_name(name))
            if is_label or (not cue.speaker and line.startswith((">>", "- "))):
                found += [Turn(speaker, cue.time, "\n".join(lines))] if lines else []
                speaker, lines = name if is_label else SOMEONE, []
                line = line[label.end() :] if label and is_label else line.lstrip(">- ")
            lines += [line] if line else []
        found += [Turn(speaker, cue.time, "\n".join(lines))] if lines else []
    return found


def _is_name(shown: str) -> bool:
    parts = [word for word in person_name(shown).split() if word not in _PARTICLES]
    is_marker = bool(parts) and not speaker_in(f"{parts[0][:20]}:") and parts[0].isalpha()
    return 0 < len(parts) <= 4 and not is_marker and not any(w[0].islower() for w in parts)


def _is_talk(cues: Sequence[Turn], head: re.Pattern[str], *, is_sure: bool) -> bool:
    """Agendas, diaries and logs have times too, but nobody who takes turns."""
    if not cues or head in (_ZOOM_HEAD, _OLD_TEAMS_HEAD):
        return bool(cues)
    if is_sure:
        return any(cue.speaker != SOMEONE for cue in cues)
    turns = [*dict.fromkeys((cue.speaker, cue.time) for cue in cues)]
    names = {person_name(name) for name, _ in turns}
    times = [seconds_in(time) for _, time in turns]
    goes_back = sum(later < earlier for earlier, later in pairwise(times))
    if SOMEONE in names or 10 * goes_back > len(times):
        return False
    in_full = [name for name in names if " " in name and _is_name(name) and not name.isupper()]
    takes_turns = 1 < len(names) < len(turns) and any(name.istitle() for name in names)
    if head is _TEAMS_HEAD:
        are_people = len(in_full) == len(names)
        # An agenda's times look like those of a transcript that was started late.
        return (takes_turns or are_people) if times[0] < 60 * 5 else (takes_turns and are_people)
    return bool(in_full)


def _unrolled(cues: Sequence[Turn]) -> Iterator[Turn]:
    """Rolling captions show the end of one cue again at the start of the next."""
    for before, cue in zip([None, *cues], cues, strict=False):
        words, repeated = cue.text.split(), 0
        if before and before.speaker == cue.speaker:
            shown, last_line = before.text.split(), before.text.rpartition("\n")[2].split()
            sizes = range(min(len(shown), len(words), 100), min(len(last_line), 3) - 1, -1)
            repeated = next((n for n in sizes if shown[-n:] == words[:n]), 0)
        if words[repeated:]:
            yield replace(cue, text=" ".join(words[repeated:]))


def _joined(cues: Iterator[Turn]) -> list[Turn]:
    """Cues end wherever a screen is full. A turn holds whole sentences."""
    turns: list[Turn] = []
    aside = None
    for cue in cues:
        at = -1
        if len(turns) > 1 and turns[-1].speaker != cue.speaker and cue.text[0].islower():
            # "Mm-hmm" does not end the sentence that it cuts into.
            is_aside = len(turns[-1].text.split()) <= _INTERJECTION
            at = -2 if is_aside and not _SENTENCE_END.search(turns[-2].text) else -1
            aside = turns[-1] if at == -2 else None
        goes_on = turns and turns[at].speaker == cue.speaker and turns[at] is not aside
        said = turns[at].text if goes_on else ""
        if said and len(said) < (_LONG_TURN if _SENTENCE_END.search(said) else _LONGEST_TURN):
            turns[at] = replace(turns[at], text=f"{said} {cue.text}")
        else:
            turns.append(replace(cue, time=_clock(seconds_in(cue.time))))
    return turns


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"


def _titled(lines: Sequence[str]) -> str:
    """Meet and Teams put the title and the day on bare lines, which a note would mark."""
    shown = [line.strip() for line in lines if line.strip()]
    if shown and shown[0] == "---":  # front matter
        return "\n".join(lines)
    bare = [line.strip("#* ") for line in shown[:4]]
    day = next((line for line in bare if _is_day(line)), "")
    title = next((line for line in bare if line != day and not line.endswith("📖 Transcript")), "")
    rest = "\n".join(line for line in lines if line.strip("#* \t") not in {day, title} - {""})
    title = re.sub(r"[ –-]*(?:Meeting )?(?:Transcript|Recording)$", "", title)
    title = _TEAMS_TITLE.sub("", title).removesuffix("\\").strip()
    if begun := _MEET_TITLE.search(title):
        day, title = day or begun[0], title[: begun.start()]
    written = find_date(day)
    dated = f"---\ndate: {written.day() or written.text}\n---" if written else ""
    return "\n\n".join(filter(None, (dated, title and f"# {title}", rest)))


def _is_day(line: str) -> bool:
    if not (written := find_date(line)):
        return False
    before = line[: written.start]
    return len(before.split()) <= 1 and "-" not in before and len(line) < 50


def _as_notes(text: str) -> str:
    """Nothing in them can imitate a line of ours."""
    return re.sub(f"(?m)^{MARK}", f" {MARK}", text.strip()) + "\n\n" if text.strip() else ""
