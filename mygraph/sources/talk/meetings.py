"""Transcripts: WebVTT and SubRip captions, and the text and Word files of Zoom, Meet and Teams."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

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
_PARTICLES = ("al", "bin", "da", "de", "del", "den", "der", "di", "dos", "la", "le", "van", "von")

# The lines that open a turn, or say what time it is.
_ZOOM_HEAD = re.compile(rf"\[(?P<name>[^\]]{{1,80}})\] (?P<time>{CLOCK})")
_TEAMS_HEAD = re.compile(rf"{_NAME}\s+(?P<time>{CLOCK})")
_OLD_TEAMS_HEAD = re.compile(_TIMING)  # The name has the next line.
_MEET_CLOCK = re.compile(r"(?:#+ )?(?P<time>\d\d:\d\d:\d\d)")
# Zoom's chat, and the captions that are saved a turn to a line.
_TIMED_LINE = re.compile(
    r"(?:[\d-]{10} )?\[?(?P<time>\d\d?:\d\d:\d\d)\]?\s+"
    r"(?:From\s+(?P<name>[^:]{1,80}?)(?:\s+[Tt]o\s[^:]{1,80})? ?:)?(?P<text>.*)"
)
_TEAMS_NOTICE = re.compile(r".{1,80} (?:started|stopped) transcription")
_MEET_END = re.compile(
    r"^(?:#+ )?\**(?:Transcription|Meeting) ended after \d+:\d\d:\d\d.*"
    r"(?:\s*\*?This editable transcript.*(?:\nerrors\..*)?)?",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"[.!?…。！？][\"”’)]?$")
# In characters. A long speech is cut, so that each part is cited by its own time.
_LONG_TURN, _LONGEST_TURN = 400, 1200
_INTERJECTION = 3  # words


def is_captions(opening: str) -> bool:
    return bool(_OPENS_CAPTIONS.match(opening))


def is_from_meet(text: str) -> bool:
    return bool(_MEET_END.search(text))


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
    end = _MEET_END.search(text)
    talk, after = (text[: end.start()], text[end.end() :]) if end else (text, "")
    raw = talk.split("\n")
    # A Word file's Markdown has lost the spaces after a name, but has kept it bold.
    spaced = (re.sub(r"\*\* (?=\d)", "  ", line) for line in raw)
    lines = [line.replace("**", "").replace("\xa0", " ").strip() for line in spaced]
    for head in (_ZOOM_HEAD, _OLD_TEAMS_HEAD, _MEET_CLOCK, _TIMED_LINE, _TEAMS_HEAD):
        first = next((n for n, line in enumerate(lines) if head.fullmatch(line)), None)
        if first is not None:
            cues = _with_speakers([*_cues(lines[first:], head)])
            is_signed = bool(end) or any(map(_TEAMS_NOTICE.fullmatch, lines[:first]))
            if _is_talk(cues, head, is_signed=is_signed):
                before = [line for line in raw[:first] if not _TEAMS_NOTICE.match(line)]
                turns = written(_joined(_unrolled(cues)))
                rest = TRANSCRIPT + _as_notes(after) if after.strip() else ""
                return f"{_as_notes(_titled(before))}{TRANSCRIPT}{turns}{rest}"
    return ""


def _voices(start: str, payload: str) -> Iterator[Turn]:
    """One cue may hold several speakers."""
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
        if line and not _TEAMS_NOTICE.fullmatch(line):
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


def _is_talk(cues: Sequence[Turn], head: re.Pattern[str], *, is_signed: bool) -> bool:
    """Agendas, diaries and logs have times too, but nobody who takes turns."""
    if not cues or is_signed or head in (_ZOOM_HEAD, _OLD_TEAMS_HEAD):
        return bool(cues)
    turns = [*dict.fromkeys((cue.speaker, cue.time) for cue in cues)]
    names = {person_name(name) for name, _ in turns}
    times = [seconds_in(time) for _, time in turns]
    goes_back = sum(later < earlier for earlier, later in pairwise(times))
    if SOMEONE in names or 10 * goes_back > len(times):
        return False
    in_full = [name for name in names if " " in name and _is_name(name) and not name.isupper()]
    takes_turns = 1 < len(names) < len(turns) and any(name.istitle() for name in names)
    if head is _TEAMS_HEAD:
        return times[0] < 60 * 5 and (takes_turns or len(in_full) == len(names))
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
    title = re.sub(r"-\d{8}_\d{6}$", "", title)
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
