import json
from pathlib import Path

import docx
import pytest
from chats import chatgpt, lines, row, zipped
from conftest import store_of, write

from mygraph.search import lookup

DECISION = "Decision: Use “Welsh” slate for the café roof"
LABEL = "Use “Welsh” slate for the café roof"
HEX = "0123456789abcdef0123456789abcdef"


def proposed(memory, *paths):
    report = memory.ingest(*paths, dry_run=True)
    assert not report.errors and not report.refused
    return {(c["type"], c["label"]) for c in report.candidates if "label" in c}


def labels(memory, *paths):
    memory.add(*paths)
    return sorted(source.label for source in lookup.nodes(store_of(memory), "source"))


def pdf(*pages):
    """The least that is a PDF."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects.append("<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>")
    for number, page in enumerate(pages):
        shown = " T* ".join(f"({line}) Tj" for line in page.split("\n"))
        stream = f"BT /F 12 Tf 14 TL 72 700 Td {shown} ET"
        box = "/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{box}/Contents {5 + 2 * number} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body, offsets = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        offsets += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{offsets}"
    end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + end).encode("cp1252")


TEXTS = {
    "n.txt": f"{DECISION}\n",
    "n.org": f"* Notes\n** {DECISION}\n",
    "n.html": "<!DOCTYPE html>\n<meta charset=utf-8><script>Goal: no\n</script>"
    f"<p>Decision: Use\n  {LABEL[4:]}",
    "n.py": f"import os\n\n\ndef roof():\n    # {DECISION}\n    return 'Goal: not a comment'\n",
    "n.json": json.dumps([chatgpt("Roof", DECISION)], ensure_ascii=False, indent=1),
    "n.jsonl": lines(row("a", None, "user", DECISION), row("b", "a", "assistant", "Yes.")),
}


@pytest.mark.parametrize("name", TEXTS)
def test_the_same_claims_however_a_file_was_saved(memory, name):
    text = TEXTS[name]
    clean = proposed(memory, write(name, text))
    assert {claim for claim in clean if claim[0] != "topic"} == {("decision", LABEL)}
    windows = text.replace("\n", "\r\n")
    saved = [windows.encode(form) for form in ("utf-8-sig", "utf-16", "utf-16-le")]
    for data in (*saved, text.replace("\n", "\r").encode(), f"\n{text.rstrip()}".encode()):
        assert proposed(memory, write(name, data)) == clean, data
    assert proposed(memory, write(name.upper(), text)) >= {("decision", LABEL)}


def test_files_are_known_by_their_content(memory):
    for name in ("n.html", "n.json", "n.jsonl"):
        assert ("decision", LABEL) in proposed(memory, write(f"{name}.txt", TEXTS[name]))
    page = '<html><meta charset="shift_jis"><p>決定: 屋根にスレートを使う</p>'.encode("shift_jis")
    assert ("decision", "屋根にスレートを使う") in proposed(memory, write("page", page))


def test_a_pdf_is_cited_by_page_and_checked_again(mykg):
    pages = [
        "Some history. <private>A secret",
        "goes on.</private>",
        f"Plans\n{DECISION}\nfile:///a.html 3/3",
    ]
    mykg("ingest", write("plan.pdf", pdf(*pages)), "--auto-accept-all")
    assert (
        "(plan.pdf p. 3, undated)" in mykg("context").stdout
        and not mykg.json("search", "secret goes")["results"]
    )
    assert "a.html" not in mykg("context").stdout
    assert {hit["page"] for hit in mykg.json("search", "slate")["results"]} == {3}
    write("plan.pdf", pdf("New first page.", *pages))
    mykg("check")
    write("plan.pdf", pdf(*pages[:2]))
    mykg("check", status=2)
    assert "Run OCR" in mykg("add", write("scan.pdf", pdf("")), status=1).stderr
    assert "damaged" in mykg("add", write("half.pdf", pdf("x")[:99]), status=1).stderr


def test_word_keeps_its_headings_and_lists(memory):
    document = docx.Document()
    document.add_heading("Decisions", 2)
    item = document.add_paragraph("Use “Welsh” ", style="List Bullet")
    item.add_run("slate").bold = True
    item.add_run(" for the café roof")
    document.add_paragraph("<private>Goal: Keep this from everyone</private>")
    document.save("plan.docx")
    assert proposed(memory, "plan.docx") == {("decision", LABEL), ("topic", "plan")}


def test_code_is_cut_at_its_definitions(memory):
    methods = "".join(
        f"    # About m{n}\n    def m{n}(self):\n" + "        x = 1\n" * 20 for n in range(3)
    )
    write(
        "src/a.py",
        f"import os\n\n@cached\ndef tiles():\n    return 'é slate'\n\nclass Roof:\n{methods}",
    )
    write("src/b.rs", "use a;\n\n/// Lays slate.\nfn lay() {\n    // TODO: order more nails\n}\n")
    write("src/c.tsx", "export function Door() {\n  return <b>oak</b>;\n}\nconst other = 1;\n")
    memory.ingest("src", accept="all")

    def places(words):
        return sorted(
            (Path(h.path).name, h.line, h.end_line) for h in memory.search(words, kind="passage")
        )

    assert places("slate") == [("a.py", 3, 5), ("b.rs", 3, 6)]
    assert places("m1") == [("a.py", 30, 51)] and places("oak") == [("c.tsx", 1, 3)]
    assert [goal.label for goal in lookup.nodes(store_of(memory), "goal")] == ["Order more nails"]


def test_a_folder_leaves_out_settings_trash_backups_and_what_git_ignores(memory):
    kept = ["a.md", "drafts/keep.md", "sub/top.md"]
    others = [".obsidian/x.md", ".trash/x.md", "logseq/bak/pages/a.md", "pic.excalidraw.md"]
    for name in (*kept, *others, "drafts/x.md", "top.md", "sub/build/x.md", "sub/local.md"):
        write(f"repo/v/{name}", name)
    write("repo/.git/HEAD", ""), write("repo/.gitignore", "build/\n")
    write("repo/v/.gitignore", "\ufeffdrafts/*\r\n!drafts/keep.md\r\n/top.md\r\n")
    write("repo/v/sub/.gitignore", "local.md")
    zipped("repo/v/backup.zip", {"a.md": "old"})
    assert labels(memory, "repo/v") == kept
    assert memory.add("repo/v/sub/build").read == 1


def test_logseq(memory):
    block = "  id:: 6512bd43-d9ca-46e0-a1c2-0a9b8c7d6e5f\n"
    write(
        "g/pages/house___roof.md",
        f"alias:: [[The Roof]]\ntags:: home repair\n\n"
        f"- Decision: Use slate on the main roof\n{block}",
    )
    day = (
        "- LATER [#A] Order the nails for [[house/roof]]\n  SCHEDULED: <2024-03-05 Tue>\n"
        "  :LOGBOOK:\n  CLOCK: [2024-03-03 Sun 10:00]\n  :END:\n"
        "- DONE We decided to call the roofer\n- See [[The Roof]] on [[Mar 4th, 2024]]\n"
    )
    write("g/journals/2024_03_03.md", day)
    assert proposed(memory, "g") == {
        ("decision", "Use slate on the main roof"),
        ("goal", "Order the nails for house/roof"),
        ("topic", "house/roof"),
        ("topic", "home-repair"),
    }


def test_notion_from_its_nested_zips_and_again_from_a_newer_one(memory):
    def export(name, more=""):
        pages = {
            f"Roof {HEX}.md": f"# Roof\n\nSee [Door](Roof%20{HEX}/Door%20{HEX[::-1]}.md)\n\n"
            f"<aside>\n{DECISION}\n</aside>\n{more}",
            f"Roof {HEX}/Door {HEX[::-1]}.md": "# Door\n\nIt is made of oak.",
            f"Tasks {HEX}_all.csv": "Name,Done",
        }
        return zipped(name, {"Export-Part-1.zip": zipped("inner", pages).read_bytes()})

    assert proposed(memory, export("a.zip")) == {
        ("topic", "Roof"),
        ("topic", "Door"),
        ("decision", LABEL),
    }
    memory.ingest("a.zip", accept="all")
    report = memory.ingest(export("b.zip", "\nGoal: Finish the roof by May"), accept="all")
    assert (report.read, report.skipped, report.gone) == (1, 1, 0)
    assert labels(memory, "b.zip") == ["Roof.md", "Roof/Door.md"]


def test_basic_memory_links_by_permalink(memory):
    write(
        "m/a.md",
        "---\ntitle: Slate Roof\npermalink: house/slate-roof\n---\n"
        "- [decision] Use slate #roofing (cost)\n",
    )
    write("m/b.md", "---\ntitle: Gutters\n---\n- depends_on [[house/slate-roof]]\n")
    memory.ingest("m", accept="all")
    assert [(link.type, link.label) for link in lookup.show(store_of(memory), "Gutters").links] == [
        ("DEPENDS_ON", "Slate Roof")
    ]


def test_archives_have_limits_and_write_nothing(mykg):
    def error(path):
        return mykg("add", path, status=1).stderr

    assert "200 times its size" in error(zipped("bomb.zip", {"a.md": "a" * 60_000_000}))
    nested = zipped("1.zip", {"a.md": "Deep"})
    for depth in (2, 3):
        nested = zipped(f"{depth}.zip", {"in.zip": nested.read_bytes()})
    assert "nested over 2 deep" in error(nested)
    assert "no notes, chats or documents" in error(zipped("photos.zip", {"a.png": "x"}))
    assert "damaged or cut off" in error(write("half.zip", nested.read_bytes()[:50]))
    before = set(Path("..").rglob("*.md"))
    mykg("ingest", zipped("out.zip", {"../../a.md": DECISION, "/b.md": "x"}), "--keep-candidates")
    assert set(Path("..").rglob("*.md")) == before and not list(
        Path("..").rglob("*.candidates.json")
    )


RST = """Roof
====

:Date: 2024-03-05

.. Decision: this is only a comment

.. code-block:: text
   :caption: Output

   Decision: this is only a sample

.. note:: Decision: this is only a note

.. include:: other.rst

Run it like this::

    Decision: this is only a literal block

Next steps
----------

#. TODO: order ``slate`` from the :term:`quarry <Quarries>` in
   Wales
"""


def test_restructured_text_keeps_its_lines_and_only_prose_gives_claims(memory):
    write("other.rst", "Decision: this file was not named")
    report = memory.ingest(write("roof.rst", RST), dry_run=True)
    found = [
        (c["label"], c["line"]) for c in report.candidates if c.get("type") in ("goal", "decision")
    ]
    assert found == [("Order slate from the quarry in Wales", 24)]
    memory.add("roof.rst")
    assert [(hit.line, hit.date) for hit in memory.search("sample")] == [(7, "2024-03-05")]


def test_ingest_says_by_kind_what_it_passed_over(mykg):
    others = ("a.csv", "b.csv", "c.xlsx", "call.msg", "drafts/d.md", "cat.png", ".obsidian/x.json")
    for name in ("note.md", *others):
        write(f"vault/{name}", DECISION)
    write("vault/.gitignore", "drafts/")
    said = [line for line in mykg("add", "vault").stderr.splitlines() if "passed over" in line]
    assert len(said) == 3
    assert "2 .csv, 1 .xlsx" in said[0] and "as .eml" in said[1] and "git ignores it" in said[2]
