"""Input that fuzzing, or measuring the limits, showed to be mishandled."""

import json
import zipfile
from pathlib import Path

import pytest
import zstandard
from chats import MARCH_10, lines, row, zipped
from conftest import candidates, graph_of, node, store_of, write

from mygraph.compat.formats.run import import_path
from mygraph.core.candidates import Quote
from mygraph.core.errors import InputError
from mygraph.core.proof import locate, normalise
from mygraph.extract.candidates_file import Pasted
from mygraph.extract.rules import RulesExtractor
from mygraph.sources.notes import parse_note
from mygraph.sources.recognise import read_one
from mygraph.store.publish import current_bytes

DECISION = "Decision: use slate for the roof"
ENTITY = {"type": "entity", "name": "Ines", "entityType": "person"}


def proposal(text):
    return next(RulesExtractor(lambda _: ()).extract([parse_note("note.md", text)]))


def headings(text):
    return {text[p.start : p.end]: p.headings for p in parse_note("note.md", text).source.passages}


def refusal(path):
    with pytest.raises(InputError, match=f"{path.name}: ") as refused:
        read_one(path)
    return str(refused.value)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data.replace("é".encode(), b"\xff\xff"), "damaged"),
        (lambda data: data.replace("é".encode(), b"\xff\xff", 1), "damaged"),
        (lambda data: data.replace(b"Caf", b"\0af"), "no notes"),
        (lambda data: data[:-6] + b"\xff\xff\xff\x0f\0\0", "damaged|Check the path"),
    ],
)
def test_a_damaged_zip_is_named(damage, cause):
    path = zipped("notes.zip", {"Café.md": DECISION})
    with pytest.raises(InputError, match=cause):
        read_one(write(path, damage(path.read_bytes())))


def test_what_could_unpack_without_bound_is_refused():
    with zipfile.ZipFile("notes.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("roof.md", DECISION)
    assert "not Deflate" in refusal(Path("notes.zip"))
    with zipfile.ZipFile("notes.zip", "w") as archive:
        archive.writestr("roof.md", DECISION)
        archive.infolist()[0].file_size = archive.infolist()[0].compress_size = 2**30
    assert "200 times" in refusal(Path("notes.zip"))
    assert "200 times" in refusal(write("a.jsonl.zst", zstandard.compress(b"\n" * 2**20) * 51))


def test_deep_nesting_is_refused_by_name(memory):
    assert "nests too deeply" in refusal(write("a.html", "<div>" * 2000 + "slate"))
    deep = json.dumps(ENTITY)[:-1] + ', "a": ' + "[" * 5000 + "]" * 5000 + "}"
    assert import_path(graph_of(memory), write("a.jsonl", lines(ENTITY) + deep), bool)[0].errors
    with pytest.raises(InputError, match="nests too deeply"):
        import_path(
            graph_of(memory), write("a.jsonl", deep.replace("[" * 4100 + "]" * 4100, "")), bool
        )


def test_an_import_keeps_no_number_that_json_lacks(memory):
    import_path(
        graph_of(memory), write("a.jsonl", json.dumps(ENTITY)[:-1] + ', "a": [NaN, 1e999]}'), bool
    )
    json.loads(b"".join(current_bytes(store_of(memory))), parse_constant=pytest.fail)


def test_a_note_may_open_with_many_comments():
    assert read_one(write("roof.md", "<!-- a -->\n" * 200 + DECISION)).kind == "markdown"


def test_colour_codes_and_milliseconds():
    coloured = f"\x1b[1;32m{DECISION}\x1b[0m"
    assert read_one(write("a.md", coloured)).text == DECISION
    chat = lines(row("a", None, "user", coloured, timestamp=MARCH_10 * 1000))
    assert f"2022-03-10T12:00:00+00:00\n{DECISION}\n" in read_one(write("a.jsonl", chat)).text


def test_a_huge_run_of_accents_is_broken_up():
    assert read_one(write("a.md", "a" + "\u0301\u0323" * 500)).text.count("\u034f") == 5
    assert read_one(write("a.md", "─" * 500)).text == "─" * 500


@pytest.mark.parametrize("opener", ["- ", "> "])
def test_nothing_is_lost_after_deep_nesting(opener):
    text = f"{opener * 200}deep down\n\n{DECISION}\n"
    assert set(headings(text)) == {"deep down", DECISION}


@pytest.mark.parametrize("value", ['"\\UFFFFFFFF"', '"\\U00110000"', '"a\\0b"', "[" * 5000])
def test_front_matter_may_hold_anything(value):
    (title,) = parse_note("note.md", f"---\ntitle: {value}\n---\n{DECISION}").values("title")
    assert "\0" not in title


def test_a_bold_line_ends_with_its_list():
    prose = "The gutters were cleared on the same day."
    found = headings(f"# House\n\n**Roof**\n\n- slate\n\nConsensus:\n\n- buy it\n\n{prose}")
    assert found["buy it"] == ("House", "Roof", "Consensus:")
    assert found[prose] == ("House",)
    assert headings(f"**Roof**\n\nIt has leaked since the storm.\n\n{prose}")[prose] == ("Roof",)
    ticket = "[**Roof**](https://example.org/1)\n\n- slate\n\n"
    assert headings(ticket + prose)[prose] == ("Roof",)
    assert headings(f"{ticket}**Gutters** {prose}")[f"**Gutters** {prose}"] == ()


MANY = [f"name{number}" for number in range(400)]


@pytest.mark.parametrize(
    "opening",
    [
        f"# {' '.join(MANY)}",
        f"## {'roof. ' * 1000}",
        f"---\ntags: [{', '.join(MANY)}]\nsee: {' '.join(f'[[{n}]]' for n in MANY)}\n---",
        f"---\naliases: [{', '.join(MANY)}]\n---\n# Roof",
        f"{'roof ' * 1000}\n\nTODO Pay",
    ],
    ids=["title", "heading", "properties", "aliases", "short task"],
)
def test_nothing_huge_is_repeated_for_each_claim(opening):
    found = proposal(f"{opening}\n\n{DECISION}")
    assert "decision" in {each.node.type for each in found.nodes}
    assert all(len(each.quote.text) <= 2400 for each in (*found.nodes, *found.edges))
    assert all(len(each.node.label) < 700 and len(each.node.aliases) <= 50 for each in found.nodes)


@pytest.mark.parametrize("quote", ["-- it lasts longer", "We use slate --"])
def test_a_quote_may_open_or_end_with_a_typed_dash(quote):
    note = locate.Locator(parse_note("note.md", "We use slate -- it lasts longer").source)
    assert note.find(Quote(quote)).excerpt == quote


def test_a_long_text_is_searched_as_a_short_one_is(monkeypatch):
    folded = normalise.fold(
        "abababababababab slate for the roof, 屋根にスレートを使うことにした " * 3
    )
    spans = [(at, at + size) for at in range(60) for size in (11, 12, 13, 17, 40, 999)]
    needles = [*(folded.text[start:end] for start, end in spans), "slate for the shed"]
    scanned = [list(folded.occurrences(needle)) for needle in needles]
    monkeypatch.setattr(normalise, "_LONG", 0)
    assert [list(folded.occurrences(needle)) for needle in needles] == scanned


def test_hints_end_but_refusals_do_not(memory, monkeypatch):
    monkeypatch.setattr(locate, "_HINT_WORK", 0)
    file = candidates(node(f"idea:{n}", "Slate", f"use slate for {n}") for n in ("ab", "cd"))
    report = memory.ingest(write("roof.md", DECISION), candidates_file=file)
    assert [refused.hint for refused in report.refused] == [DECISION, ""]


def test_a_reply_with_endless_faults_is_refused():
    with pytest.raises(InputError, match="line 1, column"):
        Pasted('{"a"} ' * 300 + '{"nodes": []}').as_candidates()
