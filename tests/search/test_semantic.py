"""Search by meaning, with tiny real models from a hub on loopback."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import write
from tiny_model import Hub, cross_encoder, embedder

from mygraph import Memory
from mygraph.search import nearest
from mygraph.search.embedding.download import PINNED
from mygraph.search.embedding.encoder import Encoder
from mygraph.search.models import DEFAULTS, models_folder
from mygraph.search.vectors import Vectors

CAR = "Parked the car."


@pytest.fixture
def hub(own_home, tmp_path, monkeypatch):
    repositories = {
        DEFAULTS["semantic"]: embedder(tmp_path / "one", [["car", "automobile"], ["tea", "brew"]]),
        DEFAULTS["rerank"]: cross_encoder(tmp_path / "judge", "spoon"),
        "acme/other": embedder(tmp_path / "other", [["car", "motor"]]),
    }
    with Hub(repositories) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        write("notes/a.md", CAR)
        write("notes/b.md", "Fed the dog.\n\nWashed my hair.\n")
        yield server


def top(mykg, *arguments, **options):
    return [hit["text"] for hit in mykg.json("search", *arguments, **options)["results"]][:1]


def count(mykg):
    return [len(Vectors(path).keys()) for path in mykg.sidecar.glob("vectors/*.sqlite")]


def test_nothing_downloads_until_asked_and_then_new_text_is_embedded(mykg, hub):
    mykg("add", "notes")
    mykg("index")
    assert top(mykg, "automobile") == [] and not hub.requests
    assert "Fetching intfloat/e5-small-v2" in mykg("index", "--semantic").stderr
    asked = len(hub.requests)
    assert {each.path.split("/")[4] for each in hub.requests} == {*PINNED.values()}
    assert top(mykg, "automobile") == [CAR] and CAR in mykg("context", "automobile").stdout
    mykg("add", write("notes/c.md", "Made tea."))
    assert count(mykg) == [4] and top(mykg, "brew") == ["Made tea."]
    mykg("remember", "Sold the car")
    assert top(mykg, "automobile", "--kind", "claim", "--lens", "semantic") == ["Sold the car"]
    (mykg.sidecar / "index.sqlite").unlink()
    held = count(mykg)
    mykg("index", "--semantic")
    assert count(mykg) == held and len(hub.requests) == asked


def test_the_newest_notes_come_first_and_a_stopped_run_goes_on(mykg, memory, hub):
    lines = "\n\n".join(f"Line {n}." for n in range(150))
    write("log/2020-01-01.md", f"Made tea.\n\n{lines}\n\nOiled the hinge.")
    write("log/2024-01-01.md", f"{CAR}\n\nOiled the hinge of the shed door and the gate.")
    memory.add(write("log/undated.md", lines.replace("Line", "Row")).parent)
    steps = []

    def stop(stage, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        memory.index(semantic=True, progress=stop)
    assert "Only words can find 179 texts" in mykg("search", "line").stderr
    assert top(mykg, "automobile") == [CAR] and top(mykg, "brew") == ["Made tea."]
    assert top(mykg, "oiled hinge") == ["Oiled the hinge."], "though it has no vector yet"
    memory.add(write("2025-01-01.md", "Sold the boat."))
    assert count(mykg) == [125], "a write does not wait for the rest"
    memory.index(semantic=True, progress=lambda *step: steps.append(step))
    assert steps[-1] == ("Embedding", 180, 180) and count(mykg) == [305]


def test_vectors_of_two_versions_never_mix(mykg, memory, hub):
    memory.add("notes")
    memory.index(semantic=True, models={"semantic": "acme/other"})
    (before,) = mykg.sidecar.glob("vectors/*.sqlite")
    assert memory.search("motor")[0].text == CAR
    shutil.rmtree(models_folder())
    embedder(hub.repositories["acme/other"], [["dog", "hound"], ["car", "wagon"]])
    mykg("index", "--semantic", "--space", "another", env={"MYGRAPH_SEMANTIC_MODEL": "acme/other"})
    assert memory.search("wagon")[0].text == CAR
    memory.index(semantic=True)
    assert count(mykg) == [3] and not before.exists()


def test_the_models_and_vectors_of_the_first_release_stay_in_use(mykg, memory, hub):
    memory.add("notes")
    memory.index(semantic=True)
    for path in models_folder().glob("*/card.json"):
        card = json.loads(path.read_text()) | {"cls_pooling": False}
        del card["pooling"], card["version"]
        path.write_text(json.dumps(card))
    assert (mykg.sidecar / "vectors/e5-small-v2-13d129625817.sqlite").exists()
    assert top(mykg, "automobile") == [CAR] and count(mykg) == [3]


def test_the_models_are_settings_and_a_second_one_adds_paraphrases(mykg, hub):
    mykg("add", "notes")
    mykg("index", "--semantic", env={"MYGRAPH_PARAPHRASE_MODEL": "acme/other"})
    assert count(mykg) == [3, 3] and top(mykg, "motor", "--lens", "paraphrase") == [CAR]
    mykg("index", "--semantic", env={"MYGRAPH_SEMANTIC_MODEL": "acme/other"})
    assert count(mykg) == [3] and top(mykg, "motor", "--lens", "semantic") == [CAR]


def test_rerank_reorders_the_best(mykg, hub):
    mykg("add", write("a.md", "Drawer, drawer."), write("b.md", "A drawer with a spoon."))
    mykg("index", "--semantic")
    assert top(mykg, "drawer", "--lens", "keyword") == ["Drawer, drawer."]
    assert top(mykg, "drawer", "--lens", "rerank") == ["A drawer with a spoon."]


@pytest.mark.parametrize("lost", ["models", "vectors"])
def test_search_and_ingest_go_on_when_a_model_or_its_vectors_are_lost(mykg, hub, lost):
    mykg("add", "notes")
    mykg("index", "--semantic")
    asked = len(hub.requests)
    if lost == "models":
        shutil.rmtree(models_folder())
    else:
        write(next(mykg.sidecar.glob("vectors/*.sqlite")), "junk" * 1000)
    result = mykg("search", "car")
    assert CAR in result.stdout and "without the semantic lens" in result.stderr
    assert "index --semantic" in mykg.json("search", "car")["failures"]["semantic"]
    assert (
        "saved, but search by meaning cannot find it"
        in mykg("add", write("c.md", "Made tea.")).stderr
    )
    assert top(mykg, "tea") == ["Made tea."] and len(hub.requests) == asked
    mykg("index", "--semantic")
    assert top(mykg, "brew") == ["Made tea."]


def test_a_store_keeps_its_models_until_a_setting_names_others(mykg, memory, hub):
    memory.add("notes")
    memory.index(semantic=True, models={"semantic": "acme/other", "rerank": ""})
    asked = len(hub.requests)
    mykg("index", "--semantic")
    assert len(hub.requests) == asked and top(mykg, "motor") == [CAR]


def test_an_open_memory_notices_that_the_vectors_were_made_anew(mykg, memory, hub):
    memory.add("notes")
    memory.index(semantic=True)
    assert memory.search("automobile")[0].text == CAR
    shutil.rmtree(mykg.sidecar / "vectors")
    mykg("add", write("c.md", "Made tea."))
    mykg("index", "--semantic")
    assert memory.search("brew")[0].text == "Made tea."


def test_a_purge_during_embedding_leaves_no_vector(mykg, memory, hub, monkeypatch):
    memory.add("notes")
    passages = Encoder.passages

    def purging_meanwhile(encoder, texts):
        mykg("purge", "notes/a.md", "--yes")
        return passages(encoder, texts)

    monkeypatch.setattr(Encoder, "passages", purging_meanwhile)
    memory.index(semantic=True)
    assert count(mykg) == [2]


def test_a_failed_download_leaves_search_as_it_was(mykg, hub):
    mykg("add", "notes")
    hub.failing, hub.status = "", 507
    assert "Cannot download" in mykg("index", "--semantic", status=1).stderr
    assert not mykg("search", "car").stderr


def test_beyond_a_size_an_hnsw_graph_answers_and_a_purge_reaches_it(mykg, memory, hub, monkeypatch):
    monkeypatch.setattr(nearest, "EXACT_UP_TO", 100)
    memory.add("notes", write("many.md", "\n\n".join(f"Line {n}." for n in range(150))))
    memory.index(semantic=True)
    (graph,) = mykg.sidecar.glob("vectors/*.hnsw")
    memory.add(write("c.md", "Made tea."))
    assert graph.exists(), "one more text is compared exactly"
    assert [top(mykg, word) for word in ("automobile", "brew")] == [[CAR], ["Made tea."]]
    memory.add(write("more.md", "\n\n".join(f"Row {n}." for n in range(20))))
    assert not graph.exists() and len([*mykg.sidecar.glob("vectors/*.hnsw")]) == 1
    assert memory.search("brew")[0].text == "Made tea."

    monkeypatch.setattr(nearest, "sys", SimpleNamespace(platform="win32"))
    with monkeypatch.context() as patch, Memory.open(mykg.path) as on_windows:
        patch.delattr("usearch.index.Index.view")  # There, a mapped file cannot be purged.
        assert on_windows.search("brew")[0].text == "Made tea."

    write(next(mykg.sidecar.glob("vectors/*.hnsw")).with_suffix(".new"), "junk" * 99).replace(
        next(mykg.sidecar.glob("vectors/*.hnsw"))
    )
    assert "is damaged" in mykg("search", "brew").stderr
    memory.index(semantic=True)
    assert not mykg("search", "brew").stderr

    vectors = Vectors(next(mykg.sidecar.glob("vectors/*.sqlite")))
    before = {bytes(row.astype(np.float16)) for *_, rows in vectors.batches(0) for row in rows}
    mykg("purge", "notes/a.md", "--yes")
    after = {bytes(row.astype(np.float16)) for *_, rows in vectors.batches(0) for row in rows}
    (erased,) = before - after
    assert not any(erased in path.read_bytes() for path in mykg.sidecar.glob("vectors/*"))
    assert memory.search("brew")[0].text == "Made tea."
