"""Meetings, mail and Slack: whose words they are, when they were said, and where they stand."""

import json
import shutil
from email.message import EmailMessage
from pathlib import Path

import docx
import pytest
from chats import zipped
from conftest import write

from mygraph.sources.notes import parse_note
from mygraph.sources.recognise import read_one

DECIDED = "We decided to fire the kiln on Fridays."
PREFERS = "I prefer the ash glaze to the tin one."
MEETINGS = {
    "zoom.vtt": f"""WEBVTT

1
00:01:02.100 --> 00:01:04.000
Thandeka Mbeki (she/her): We decided to fire

2
00:01:04.000 --> 00:01:04.500
Wiremu Parata: Mm-hmm.

3
00:01:04.500 --> 00:01:06.000
Thandeka Mbeki (she/her): the kiln on Fridays.

4
00:01:09.000 --> 00:01:12.000
Wiremu Parata: {PREFERS}
""",
    "teams.vtt": f"""WEBVTT

NOTE Decision: this is a comment

9f0c/12-0
00:01:02.100 --> 00:01:04.000
<v Mbeki, Thandeka>We decided to fire
the kiln on Fridays.</v>

9f0c/13-0
00:01:09.000 --> 00:01:12.000
<v Parata, Wiremu (Guest)>{PREFERS}</v>
""",
    "rolling.vtt": f"""WEBVTT
Kind: captions

00:01:02.000 --> 00:01:04.000 align:start position:0%
\x20
Thandeka Mbeki: We<00:01:02.500><c> decided to</c>

00:01:04.000 --> 00:01:04.010
Thandeka Mbeki: We decided to
\x20

00:01:04.010 --> 00:01:06.000
Thandeka Mbeki: We decided to
fire the kiln

00:01:06.000 --> 00:01:08.000
fire the kiln
on Fridays.

00:01:09.000 --> 00:01:12.000
&gt;&gt; Wiremu Parata: {PREFERS}
""",
    "film.srt": "1\r\n00:01:02,100 --> 00:01:04,000\r\n[Thandeka Mbeki]: <i>We decided to\r\n\r\n"
    "2\r\n00:01:04,000 --> 00:01:06,000\r\nfire the kiln on Fridays.</i>\r\n\r\n"
    f"3\r\n00:01:09,000 --> 00:01:12,000\r\nWiremu Parata: {PREFERS}\r\n",
    "zoom captions.txt": "[Thandeka Mbeki] 00:01:02\nWe decided to fire the kiln\n\n"
    f"[Thandeka Mbeki] 00:01:05\non Fridays.\n\n[Wiremu Parata] 00:01:09\n{PREFERS}\n",
    "zoom chat.txt": f"00:01:02 From Thandeka Mbeki to Everyone:\n\t{DECIDED}\n"
    f"00:01:09 From  Wiremu Parata : {PREFERS}\n",
    "meet.txt": f"00:01:02\n\xa0\nThandeka Mbeki: {DECIDED}\n00:01:09\nWiremu Parata: {PREFERS}\n"
    "Transcription ended after 00:01:30\n\nThis editable transcript was computer generated.\n",
    "meet.md": f"### 00:01:02\n\n**Thandeka Mbeki:** {DECIDED}  \n\n### 00:01:09\n\n"
    f"**Wiremu Parata:** {PREFERS}\n\n### Transcription ended after 00:01:30\n",
    "old teams.txt": f"0:1:2.100 --> 0:1:6.0\nThandeka Mbeki\n{DECIDED}\n"
    f"0:1:9.0 --> 0:1:12.40\nWiremu Parata\n{PREFERS}\n",
    "zoom replies.txt": f"00:01:02\tThandeka Mbeki:\t{DECIDED}\n"
    '00:01:05\tWiremu Parata:\tReacted to "We decided to fire..." with 👍\n'
    f'00:01:09\tWiremu Parata:\tReplying to "We decided to fire..."\n\n{PREFERS}\n',
    "meet captions.srt": f"1\n00:01:02,000 --> 00:01:04,000\n(Thandeka Mbeki)\n{DECIDED}\n\n"
    f"2\n00:01:09,000 --> 00:01:12,000\n(Wiremu Parata)\n{PREFERS}\n",
    "gemini.md": f"### 00:01:02 {{#00:01:02}}\n\n**Thandeka Mbeki \\- Kilns:** {DECIDED}\n\n"
    f"### **00:01:09**\n\n**Wiremu Parata:** {PREFERS}\n\n### Transcription ended after 00:01:30\n",
    "teams pane.txt": f"Thandeka Mbeki\n0:01:02\n{DECIDED}\nWiremu Parata\n0:01:09\n{PREFERS}\n",
    "teams.md": f"**Thandeka Mbeki** 1:02.250  \n{DECIDED}\n\n**Wiremu Parata** 1:09.5  \n"
    f"{PREFERS}\n\n**Wiremu Parata** stopped transcription\n",
    "teams.txt": f"Thandeka Mbeki   1:02\n{DECIDED}\n\nWiremu Parata   1:09\n{PREFERS}\n",
}


def turns(path):
    note = read_one(Path(path))
    document = parse_note(note.path, note.text, note.kind, note.part)
    return [(b.speaker, " ".join(document.text_of(b).split())) for b in document.blocks]


def claims(memory, *paths):
    report = memory.ingest(*paths, dry_run=True)
    assert not (report.errors or report.refused or report.warned)
    return {(c["type"], c["label"]) for c in report.candidates if "label" in c}


@pytest.mark.parametrize("name", MEETINGS)
def test_a_transcript_gives_whole_turns_with_their_speakers_and_times(memory, name):
    Path(name).write_bytes(MEETINGS[name].encode())
    said = [turn for turn in turns(name) if turn[1] != "Mm-hmm."]
    assert said == [("Thandeka Mbeki", DECIDED), ("Wiremu Parata", PREFERS)]
    memory.ingest(name, accept="all")
    context = str(memory.context())
    assert f'"{DECIDED}" ({name} at 1:02, undated, said by Thandeka Mbeki)' in context
    assert f"**Wiremu Parata: {PREFERS[:-1]}**" in context


def test_one_speaker_does_not_change_the_mind_of_another(memory):
    turns = {
        "2026-03-04": f"<v Thandeka Mbeki>{PREFERS}",
        "2026-03-11": "<v Wiremu Parata>I prefer the tin glaze to the ash one.",
    }
    for day, turn in turns.items():
        write(f"{day}.vtt", f"WEBVTT\n\n00:00:01.000 --> 00:00:04.000\n{turn}\n")
        memory.ingest(f"{day}.vtt", accept="all")
    context = str(memory.context("ash glaze"))
    assert context.count("- preference: **") == 2 and "later" not in context.lower()


@pytest.mark.parametrize(
    "text",
    [
        "Early Train 7:40\nI read the paper.\nLunch 12:30\nI prefer soup.\nLunch 13:00\nMore.\n",
        "10:00:01 ERROR: no disk\n10:00:02 INFO: retrying\n10:00:03 ERROR: no disk\n",
        "Welcome 0:00\nWhat we cover.\nGlazes 0:45\nHow to mix them.\n",
        "Trip\n\n09:15:00\nWeather: fine\n10:30:00\nWeather: rain\nMood: low\n",
    ],
)
def test_a_diary_or_a_log_is_no_transcript(text):
    assert read_one(write("note.txt", text)).kind == "text"


@pytest.mark.parametrize(
    "text",
    [
        f"Attendees\nAna, Bo\nTranscript\nAna: {DECIDED}\nBo: {PREFERS}\n"
        "Meeting ended after 0:02:12",
        "Transcript\nThis editable transcript was computer generated.\n"
        f"Ana: {DECIDED}\n00:05:00\nBo: {PREFERS}\n",
        f"Kiln - Transcript\n00:00:00\n\nAna: {DECIDED}\nBo: {PREFERS}\n",
        f"10:01:02 From Ana to Everyone:\n\t{DECIDED}\n10:01:09 From Bo to Ana:\n\t{PREFERS}\n",
        f"Kiln-20260304_100000-Aufzeichnung\n\nAna   12:01\n{DECIDED}\nBo   12:17\n{PREFERS}\n",
    ],
)
def test_a_programs_own_lines_tell_a_transcript_with_first_names_or_few_times(text):
    said = [turn for turn in turns(write("call.txt", text)) if turn[0]]
    assert said == [("Ana", DECIDED), ("Bo", PREFERS)]


def test_meets_title_gives_the_subject_and_the_day(memory):
    title = "Glazes - 2026/03/04 10:02 GMT - Transcript"
    write("a.txt", f"{title}\nTranscript\nDr. Ana Silva: {PREFERS}\nMeeting ended after 00:02:12\n")
    assert {("topic", "Glazes"), ("person", "Ana Silva")} <= claims(memory, "a.txt")
    memory.add("a.txt")
    assert memory.search("ash")[0].date == "2026-03-04"


def test_a_word_transcript_has_its_title_and_day_and_is_known_again(memory):
    document = docx.Document()
    for line in ("Studio call-20260304_100000-Meeting Recording", "March 4, 2026, 10:00AM", "2m"):
        document.add_paragraph(line)
    document.add_paragraph("Thandeka Mbeki started transcription")
    for name, time, said in (("Thandeka Mbeki", "1:02", DECIDED), ("wiremu", "1:01:09", PREFERS)):
        paragraph = document.add_paragraph()
        paragraph.add_run(f"{name}   ").bold = True
        paragraph.add_run(f"{time}\nSee you at 10:30\n{said}")
    document.save("call.docx")
    assert ("topic", "Studio") in claims(memory, "call.docx")
    memory.add("call.docx")
    hit = memory.search("ash glaze")[0]
    assert (hit.speaker, hit.date, hit.moment) == ("wiremu", "2026-03-04", "1:01:09")
    assert memory.add("call.docx").skipped == 1


def test_captions_that_name_nobody_are_not_the_owners(memory):
    write("talk.srt", f"1\n00:00:01,000 --> 00:00:03,000\nHere is the thing: no rush. {PREFERS}\n")
    assert claims(memory, "talk.srt") == {("preference", f"Someone: {PREFERS[:-1]}")}


def test_a_cited_time_opens_and_an_edit_shows_as_drift(mykg):
    path = write("calls/zoom.vtt", MEETINGS["zoom.vtt"])
    mykg("ingest", "calls", "--auto-accept-all")
    assert PREFERS in mykg("show", "zoom.vtt at 1:09").stdout
    write(path, MEETINGS["zoom.vtt"].replace("on Fridays", "on Mondays").replace("01:09", "01:10"))
    assert "Fridays" in mykg("check", status=None).stdout
    assert "zoom.vtt at 1:10" in mykg("context").stdout


def mail(body, subject="Re: Kiln", sender="Wiremu Parata", day=4, form="plain", **headers):
    message = EmailMessage()
    message["From"], message["Subject"] = f"{sender} <w@example.org>", subject
    message["Date"] = f"{day} Mar 2026 12:00:00 +0000"
    message["Message-ID"] = f"<{day}@example.org>"
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(body, subtype=form, charset="iso-8859-1", cte="quoted-printable")
    return message


def mailbox(*messages):
    envelope = b"From 17@xxx Wed Mar 04 12:00:00 +0000 2026\n"
    return b"\n".join(envelope + message.as_bytes() for message in messages)


OWN = "I prefer the café's ash glaze."
HISTORY = "On Tue, 3 Mar 2026 at 09:00, Thandeka Mbeki <\nt@example.org> wrote:"
HEADERS = "From: Thandeka Mbeki <t@example.org>\nSent: 3 March 2026 09:00\nSubject: Kiln\n"


@pytest.mark.parametrize(
    ("form", "body"),
    [
        ("plain", f"Hi all,\n\n{OWN}\n\n{HISTORY}\n> {DECIDED}\n"),
        ("plain", f"{HISTORY}\n> {DECIDED}\n\n{OWN}\n\n> And more.\n\n-- \nTODO: visit our shop"),
        ("plain", f"{OWN}\n\nKind regards,\nWiremu\nKilns Ltd\n\n{'_' * 32}\n{HEADERS}\n{DECIDED}"),
        (
            "plain",
            f"{OWN}\n\nSent from my phone\n\n-----Original Message-----\n{HEADERS}\n{DECIDED}",
        ),
        ("plain", f"{OWN}\n\nAm 03.03.26 um 09:00 schrieb Thandeka Mbeki:\n> {DECIDED}\n"),
        ("plain", f"{OWN}\n\nIl 3 mar 2026 09:00 Thandeka <t@x.org> ha\nscritto:\n\n> {DECIDED}"),
        ("plain", f"{OWN}\n\n---- On Tue, 03 Mar 2026 09:00 Thandeka wrote ---\n\n{DECIDED}"),
        (
            "plain",
            f"{OWN}\n\nDe\xa0: Thandeka <t@example.org>\nEnvoyé\xa0: 3 mars 2026 09:00\n"
            f"À\xa0: Wiremu\nObjet\xa0: Kiln\n\n{DECIDED}",
        ),
        (
            "plain",
            f"{OWN}\n\nDa: Thandeka <t@example.org>\nInviato: 3 marzo 2026 09:00\n"
            f"A: Wiremu\nOggetto: Kiln\n\n{DECIDED}",
        ),
        (
            "html",
            f"<style>p{{}}</style><table><tr><td>{OWN}</td></tr></table>"
            '<div class="gmail_signature">Potter</div><div class="gmail_quote">'
            f"<div>On 3 Mar, Thandeka wrote:<br></div><blockquote>{DECIDED}</blockquote></div>",
        ),
        (
            "html",
            f"<p>{OWN}</p><hr><div><b>From:</b> Thandeka<br><b>Sent:</b> Tuesday<br>"
            f"<b>Subject:</b> Kiln</div><p>{DECIDED}</p>",
        ),
    ],
)
def test_a_reply_is_read_without_its_history_or_signature(form, body):
    Path("reply.eml").write_bytes(mail(body, form=form).as_bytes())
    assert turns("reply.eml") == [("", "Kiln"), ("Wiremu Parata", OWN)]


def test_a_mail_keeps_its_own_words_and_what_it_forwards_is_its_writers():
    own = f"Thanks,\nthat helps.\n\nDate: Friday\nTo: the yard\n\n- clay\n- ash\n\n{PREFERS}"
    body = f"{own}\n\nBest,\nWiremu\n\nPS Bring gloves."
    Path("own.eml").write_bytes(mail(body).as_bytes())
    assert " ".join(said for _, said in turns("own.eml")[1:]).split() == [
        word for word in f"{own} PS Bring gloves.".split() if word != "-"
    ]
    body = f"See below.\n\n---------- Forwarded message ---------\n{HEADERS}\n{DECIDED}\n"
    Path("on.eml").write_bytes(mail(body, "Fwd: Kiln").as_bytes())
    assert turns("on.eml")[1:] == [("Wiremu Parata", "See below."), ("Thandeka Mbeki", DECIDED)]


def test_what_is_forwarded_keeps_its_day(memory):
    body = f"See below.\n\n---------- Forwarded message ---------\n{HEADERS}\n{DECIDED}\n"
    Path("on.eml").write_bytes(mail(body, "Fwd: Kiln", day=20).as_bytes())
    memory.ingest("on.eml", accept="all")
    (hit,) = (hit for hit in memory.search("Fridays") if hit.type == "decision")
    assert (hit.speaker, hit.date) == ("Thandeka Mbeki", "2026-03-03")


def test_an_old_mail_has_its_senders_name_and_its_apostrophes():
    head = b"From: w@example.org (Wiremu Parata)\nContent-Type: text/plain; charset=ISO-8859-1\n"
    head += b"Content-Transfer-Encoding: quoted-printable \n\n"
    Path("old.eml").write_bytes(head + b"Sent from my desk, Ana=92s parcel came. It is fine.")
    assert turns("old.eml") == [
        ("Wiremu Parata", "Sent from my desk, Ana’s parcel came. It is fine.")
    ]


def test_a_grown_mailbox_adds_only_its_new_mail_and_replies_are_one_thread(mykg):
    first = mail(f"{DECIDED}\nFrom now on it is so.", "Kiln days", "Thandeka Mbeki", day=3)
    spam = mail("Decision: buy a watch today", day=5, X_Gmail_Labels="Spam,Unread")
    Path("all.mbox").write_bytes(mailbox(first, spam))
    assert "1 spam, deleted or draft message" in mykg("ingest", "all.mbox").stderr
    assert "holds no message" in mykg("ingest", write("none.mbox", ""), status=None).stderr
    grown = mailbox(first, mail(PREFERS, "RE: Kiln days"), spam) + b"\nFrom \n\nno headers\n"
    zipped("takeout.zip", {"Mail/all.mbox": grown})
    report = mykg.json("ingest", "takeout.zip", "--auto-accept-all", status=1)
    assert (report["read"], report["skipped"]) == (1, 1)
    assert "the message at line" in report["errors"][0]
    assert "(Mail: Kiln days, 2026-03-03 12:00, said by Thandeka Mbeki)" in mykg("context").stdout
    thread = mykg("thread", "kiln days").stdout
    assert DECIDED in thread and PREFERS in thread


NOON = 1772625600  # on 4 March 2026


def slack(folder, days):
    people = [
        {"id": "U1", "profile": {"real_name": "Thandeka Mbeki"}},
        {"id": "U2", "name": "user"},
    ]
    write(f"{folder}/users.json", json.dumps(people))
    write(f"{folder}/channels.json", json.dumps([{"id": "C1", "name": "studio"}]))
    for day, messages in days.items():
        write(f"{folder}/studio/2026-03-{day:02}.json", json.dumps(messages))


def message(user, text, after, **more):
    return {"type": "message", "user": user, "text": text, "ts": f"{NOON + after}.0001", **more}


def test_a_slack_export_has_names_and_threads_and_a_newer_one_adds_what_is_new(memory):
    thread = {"thread_ts": f"{NOON}.0001"}
    first = [
        message("U1", "Hi all! Which day suits the kiln?", 0, **thread),
        message("U2", "<@U2> has joined", 5, subtype="channel_join"),
        message("U2", "<@U1> tea &amp; cake in <#C1>, see <https://x.org/a|the menu>", 9),
        message("USLACKBOT", "Reminder: sweep the floor", 12),
        message("U2", "Run ```Decision: only a sample of code``` first", 20, **thread),
    ]
    slack("old", {4: first[:3]})
    memory.add("old")
    guest = {"user_profile": {"real_name": "Wiremu Parata"}}
    slack("new", {4: first, 6: [message("U9", DECIDED, 2 * 86400, **thread, **guest)]})
    assert turns("new/studio/2026-03-04.json")[:3] == [
        ("User", "Thandeka Mbeki tea & cake in #studio, see [the menu](https://x.org/a)"),
        ("", "Which day suits the kiln?"),
        ("Thandeka Mbeki", "Hi all! Which day suits the kiln?"),
    ]
    assert "sweep" not in read_one(Path("new/studio/2026-03-04.json")).text
    export = shutil.make_archive("export", "zip", "new")
    assert not any("sample" in label for _, label in claims(memory, export))
    report = memory.ingest(export, accept="all")
    assert (report.read, report.new_sources, report.passed_over) == (2, 1, ())
    assert memory.add("old").read == 0
    (hit,) = (hit for hit in memory.search("Fridays") if hit.type == "decision")
    assert (hit.speaker, hit.date) == ("Wiremu Parata", "2026-03-06")
    assert [each.date for each in memory.thread("which day suits").steps] == [
        "2026-03-04",
        "2026-03-06",
    ]


def test_private_parts_of_talk_are_never_stored(memory):
    text = "Keep this. <private>Hide the safe.</private> And this."
    write("talk/a.vtt", f"WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ana>{text}\n")
    slack("talk", {4: [message("U1", text.replace("<", "&lt;").replace(">", "&gt;"), 0)]})
    Path("talk/b.eml").write_bytes(mail(text).as_bytes())
    Path("talk/c.eml").write_bytes(mail(text.replace("<", "&lt;"), day=5, form="html").as_bytes())
    memory.add("talk")
    assert [hit.text.split() for hit in memory.search("keep safe")] == [
        ["Keep", "this.", "And", "this."]
    ] * 4
