import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
import tiny_model
from conftest import HOSTILE
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer

from mygraph.core.errors import ModelError, MykgError
from mygraph.search.embedding import bert, hub, runtime
from mygraph.search.embedding.encoder import CrossEncoder, Encoder

MODELS = Path("models")
NAME = "acme/tiny"
SYNONYMS = [["car", "automobile", "motor vehicle"], ["db", "database"]]
TEXTS = [
    "The car is red.",
    "",
    "The cat is big.",
    "Кошка 猫",
    "A longer note on the database. " * 3,
]


@pytest.fixture(autouse=True)
def server(own_home, monkeypatch):
    with tiny_model.Hub() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def source(server):
    """An embedder, both in a folder and on the server."""
    server.repositories[NAME] = tiny_model.embedder(Path("source").resolve(), SYNONYMS)
    return server.repositories[NAME]


def load(name, kind=Encoder):
    hub.fetch(str(name), MODELS)
    return kind(str(name), MODELS)


def refusal(name):
    """Why the model cannot be fetched. Nothing of it may be left."""
    with pytest.raises(ModelError) as raised:
        hub.fetch(str(name), MODELS)
    assert not hub.is_ready(str(name), MODELS) and not list(MODELS.iterdir())
    return str(raised.value)


def configure(folder, file="config.json", **settings):
    path = folder / file
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


def reweigh(folder, change):
    path = folder / "model.safetensors"
    save_file(dict(change(name, array.copy()) for name, array in load_file(path).items()), path)


def export(folder, file):
    """Swaps the weights for an ONNX file."""
    (folder / file).parent.mkdir(exist_ok=True)
    config = json.loads((folder / "config.json").read_text())
    bert.convert(config, folder / "model.safetensors", folder / file, quantise=False)
    (folder / "model.safetensors").unlink()


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def forward(folder, text):
    """BERT as its paper has it: the tokens' vectors or, from a classifier, the logits."""
    config = json.loads((folder / "config.json").read_text())
    stored = load_file(folder / "model.safetensors")
    weights = {name.removeprefix("bert."): array.astype(float) for name, array in stored.items()}
    encoding = Tokenizer.from_file(folder / "tokenizer.json").compile().encode(text)
    length = len(encoding.ids)

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": encoding.ids, "token_type": encoding.type_ids, "position": range(length)}
    x = sum(weights[f"embeddings.{name}_embeddings.weight"][list(at)] for name, at in rows.items())
    x = norm("embeddings", x)
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        query, key, value = (
            dense(f"{layer}.attention.self.{part}", x)
            .reshape(length, config["num_attention_heads"], -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        shares = softmax(query @ key.swapaxes(1, 2) / key.shape[-1] ** 0.5, axis=-1)
        mixed = (shares @ value).swapaxes(0, 1).reshape(length, -1)
        x = norm(f"{layer}.attention.output", x + dense(f"{layer}.attention.output.dense", mixed))
        wide = dense(f"{layer}.intermediate.dense", x)
        wide = wide * (1 + erf(wide / 2**0.5)) / 2
        x = norm(f"{layer}.output", x + dense(f"{layer}.output.dense", wide))
    if "classifier.bias" in weights:
        return dense("classifier", np.tanh(dense("pooler.dense", x[0])))
    return x


# Getting a model


def test_a_downloaded_model_finds_a_synonym(server, source, capfd):
    assert not hub.is_ready(NAME, MODELS)
    encoder = load(NAME)
    vectors = encoder.passages(["We parked the car outside.", "A new carpet.", "The db is slow."])
    assert (vectors.shape, vectors.dtype) == ((3, encoder.dimensions), np.float32)
    near, *far = vectors @ encoder.query("Automobile")
    assert near > 0.4 and max(np.abs(far)) < 0.1
    assert server.downloads == ["config.json", "tokenizer.json", "model.safetensors"]
    (place,) = MODELS.iterdir()
    assert {file.name for file in place.iterdir()} == {"card.json", "model.onnx", "tokenizer.json"}
    assert capfd.readouterr().out == ""


def test_a_ready_model_needs_no_request(server, source):
    hub.fetch(NAME, MODELS)
    server.requests.clear()
    assert hub.is_ready(NAME, MODELS) and load(NAME).query("car").any()
    assert server.requests == []


def test_neither_a_token_nor_telemetry_is_sent(server, source, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    # As it is in a program that imported the library first.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", False)
    hub.fetch(NAME, MODELS)
    assert all(request.path.startswith(f"/{NAME}/resolve/") for request in server.requests)
    assert "hf_secret" not in str(server.requests)
    assert not list(Path.home().iterdir())


def test_a_folder_needs_no_request_and_may_go_afterwards(server, source):
    before = load("source").query("car")
    assert hub.is_ready(str(source), MODELS)
    shutil.rmtree(source)
    assert np.array_equal(load("./source").query("car"), before)
    assert server.requests == []


def test_models_with_one_last_name_are_kept_apart(server, source):
    server.repositories["other/tiny"] = tiny_model.random_bert("other")
    assert load(NAME).dimensions != load("other/tiny").dimensions


@pytest.mark.parametrize("file", ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"])
def test_a_repository_with_its_own_graph_may_be_of_any_type(server, source, file):
    export(source, file)
    configure(source, model_type="roberta")
    encoder = load(NAME)
    assert encoder.query("car") @ encoder.query("motor vehicle") > 0.9
    assert server.downloads == ["config.json", "tokenizer.json", file]


def test_weights_are_preferred_to_a_published_graph(server, source):
    (source / "model.onnx").write_text("four times the size")
    assert load(NAME).query("car").any() and "model.onnx" not in server.downloads


@pytest.mark.parametrize("location", ["model.onnx_data", "gone.data", "../config.json"])
def test_a_graph_whose_weights_are_in_another_file(source, location):
    export(source, "onnx/model.onnx")
    graph = source / "onnx/model.onnx"
    onnx.save_model(onnx.load(graph), graph, save_as_external_data=True, location="model.onnx_data")
    if location == "model.onnx_data":
        assert load(NAME).query("car") @ load(NAME).query("automobile") > 0.9
        return
    model = onnx.load(graph, load_external_data=False)
    next(t for t in model.graph.initializer if t.external_data).external_data[0].value = location
    graph.write_bytes(model.SerializeToString())
    assert f"keeps its weights in {location!r}" in refusal(NAME)


def test_two_fetches_at_once_leave_one_model(source):
    with ThreadPoolExecutor() as pool:
        list(pool.map(hub.fetch, [str(source)] * 2, [MODELS] * 2))
    assert len(list(MODELS.iterdir())) == 1 and hub.is_ready(str(source), MODELS)


def test_what_a_killed_run_left_is_swept_after_a_day(source):
    old, young = MODELS / ".fetching-old", MODELS / ".fetching-young"
    for scratch in (old, young):
        scratch.mkdir(parents=True)
    os.utime(old, (0, 0))
    hub.fetch(str(source), MODELS)
    assert young.exists() and not old.exists()


# What it computes


@pytest.fixture(params=[(8, 0.03), (32, 1e-5)], ids=["8 bits", "32 bits"])
def tolerance(request, monkeypatch):
    """Weights stay in 32 bits for a GPU. The CPU stands in for one."""
    bits, tolerance = request.param
    monkeypatch.setattr(runtime, "gpu_providers", lambda: ["CPUExecutionProvider"] * (bits == 32))
    return tolerance


@pytest.mark.parametrize("width", [64, 40], ids=["whole blocks", "odd width"])
@pytest.mark.filterwarnings("ignore:Duplicate provider")
def test_vectors_agree_with_plain_numpy(tolerance, width):
    folder = tiny_model.random_bert("random", width=width)
    expected = unit(np.array([forward(folder, text).mean(axis=0) for text in TEXTS]))
    assert np.linalg.norm(load(folder).passages(TEXTS) - expected, axis=1).max() < tolerance


@pytest.mark.filterwarnings("ignore:Duplicate provider")
def test_scores_agree_with_plain_numpy(tolerance):
    folder = tiny_model.random_bert("random", labels=1)
    expected = [forward(folder, ("Which car?", text))[0] for text in TEXTS]
    scores = load(folder, CrossEncoder).scores("Which car?", TEXTS)
    assert scores == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    ("setting", "pool"),
    [
        ({"pooling_mode_cls_token": True}, lambda states: states[0]),
        ({"pooling_mode_lasttoken": True}, lambda states: states[-1]),
        ({"pooling_mode": "max"}, lambda states: states.max(axis=0)),
        ({"pooling_mode": ["weightedmean"]}, lambda s: sum(n * v for n, v in enumerate(s, 1))),
    ],
)
def test_tokens_are_pooled_as_the_model_says(setting, pool):
    folder = tiny_model.random_bert("random")
    configure(folder, "1_Pooling/config.json", **setting)
    assert load(folder).query("red car") @ unit(pool(forward(folder, "red car"))) > 0.999


def test_what_cannot_be_done_is_said(source, caplog):
    (source / "modules.json").write_text('[{"type": "sentence_transformers.models.Dense"}]')
    configure(source, "1_Pooling/config.json", pooling_mode=["cls", "mean"])
    assert "pools its tokens by cls and mean" in refusal(NAME) and "dense layers" in caplog.text


def test_a_models_own_prompts_and_length(source):
    plain = load(tiny_model.embedder("plain", SYNONYMS))
    configure(source, "config_sentence_transformers.json", prompts={"query": "db ", "document": ""})
    configure(source, "sentence_bert_config.json", max_seq_length=8)
    encoder = load(source)
    assert np.allclose(encoder.query("car"), plain.query("db car"))
    assert np.allclose(encoder.passages(["car " * 6 + "db"]), plain.passages(["car " * 6]))


def test_an_old_checkpoint_in_half_precision():
    def aged(name, array):
        name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        return f"bert.{name}", array.astype(np.float16)

    folder = tiny_model.random_bert("random")
    expected = unit(forward(folder, "red car").mean(axis=0))
    reweigh(folder, aged)
    assert load(folder).query("red car") @ expected > 0.999


def test_e5_gets_its_prefixes(monkeypatch):
    plain = load(tiny_model.random_bert("base5"))
    monkeypatch.chdir(tiny_model.random_bert("e5-small"))
    e5 = load(".")
    assert np.allclose(e5.query("car"), plain.query("query: car"))
    assert np.allclose(e5.passages(["car"]), plain.passages(["passage: car"]))


def test_a_vector_does_not_depend_on_its_batch():
    encoder = load(tiny_model.random_bert("random"))
    texts = [*TEXTS, *(f"note {number}" for number in range(300))]
    assert np.allclose(encoder.passages(texts), [encoder.query(t) for t in texts], atol=1e-3)


def test_unrelated_words_are_far_apart(source):
    vectors = load(source).passages(["car", "db", "zebra", "quilt", "x", "y", "кошка", "猫", ""])
    assert np.abs(vectors @ vectors.T - np.eye(len(vectors))).max() < 0.25


@pytest.mark.parametrize("query", ["What do I drink?", "tea", "word " * 1000])
def test_a_cross_encoder_reads_the_text_whatever_the_query(query):
    judge = load(tiny_model.cross_encoder("judge", "tea"), CrossEncoder)
    scores = judge.scores(query, ["A team.", "word " * 20 + "Tea.", "", "tea"])
    assert scores == pytest.approx([-4, 4, -4, 4], abs=0.1)


# Odd text

ODD = ["", " \n", "\ud800", "\0", HOSTILE, "x" * 3_000_000, "猫 " * 1_000_000]


def test_any_text_has_a_unit_vector(source):
    encoder = load(source)
    assert encoder.passages([]).shape == (0, encoder.dimensions)
    assert np.allclose(np.linalg.norm(encoder.passages(ODD), axis=1), 1)
    for text in ("car \udc80", " " * 100_000 + "car", "car " * 1_000_000 + "db " * 1_000_000):
        assert encoder.query(text) @ encoder.query("car") > 0.999
    assert np.allclose(encoder.query("[SEP]"), encoder.query("[ sep ]")), "a word, not a separator"


def test_any_pair_has_a_score():
    judge = load(tiny_model.cross_encoder("judge", "tea"), CrossEncoder)
    assert judge.scores("tea", []).shape == (0,)
    for query in ("", "\ud800", ODD[-1]):
        assert list(judge.scores(query, [*ODD, "tea"]) > 0) == [False] * len(ODD) + [True]


def test_text_is_cut_to_the_positions_that_the_model_has(source):
    reweigh(source, lambda name, array: (name, array[:16] if "position" in name else array))
    configure(source, max_position_embeddings=16)
    encoder = load(source)
    assert encoder.query("car " * 14 + "db " * 50) @ encoder.query("car") > 0.999


# Failures


@pytest.mark.parametrize("status", [401, 403, 404])
def test_an_unknown_model(server, status):
    server.failing, server.status = "", status
    assert f"Cannot find the model acme/none: {server.url} has no config" in refusal("acme/none")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("./gone", "gone has no config.json"),
        ("a/b/c", "neither a folder"),
        ("", "neither a folder"),
    ],
)
def test_a_bad_name_needs_no_request(server, name, reason):
    assert reason in refusal(name) and server.requests == []


@pytest.mark.parametrize("file", ["config.json", "safetensors", "1_Pooling"])
def test_an_outage_does_not_pass_for_a_missing_file(server, source, monkeypatch, file):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    server.failing = file
    message = refusal(NAME)
    assert all(part in message for part in ("Cannot download", file, NAME, server.url, "500"))
    server.failing = None
    assert load(NAME).query("car").any()


@pytest.mark.parametrize("status", [404, 507])
def test_an_error_hides_the_password_of_a_mirror(server, monkeypatch, status):
    monkeypatch.setenv("HF_ENDPOINT", server.url.replace("//", "//ada:hunter2@"))
    server.failing, server.status = "", status
    message = refusal(NAME)
    assert server.url in message and "hunter2" not in message


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_file_that_is_cut_short_or_missing(source, file):
    whole = (source / file).read_bytes()
    (source / file).write_bytes(whole[: len(whole) // 2])
    assert f"{NAME} are damaged" in refusal(NAME)
    (source / file).unlink()
    assert f"has no {file}" in refusal(NAME)


def test_a_damaged_graph(source):
    (source / "model.safetensors").unlink()
    (source / "model.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    assert "damaged" in refusal(source)


def test_weights_that_give_no_numbers(source):
    reweigh(source, lambda name, array: (name, array * np.nan if "Norm.bias" in name else array))
    assert "not a finite number" in refusal(source)


def test_a_token_that_has_no_weights(source):
    reweigh(source, lambda name, array: (name, array[:-1] if "word" in name else array))
    with pytest.raises(ModelError, match="source failed on a text"):
        load(source).query("database")


@pytest.mark.parametrize("setting", [{"model_type": "llama"}, {"hidden_act": "relu"}])
def test_weights_that_cannot_be_converted_are_not_downloaded(server, source, setting):
    configure(source, **setting)
    assert "not a plain BERT" in refusal(NAME) and "model.safetensors" not in server.downloads


@pytest.mark.parametrize(
    ("labels", "kind", "reason"),
    [
        (1, Encoder, "gives no vectors"),
        (3, Encoder, "gives no vectors"),
        (0, CrossEncoder, "does not give one score"),
        (3, CrossEncoder, "does not give one score"),
    ],
)
def test_the_wrong_kind_of_model(labels, kind, reason):
    with pytest.raises(ModelError, match=reason):
        load(tiny_model.random_bert("random", labels), kind)


def test_loading_never_downloads(server, source):
    with pytest.raises(ModelError, match="Fetch it first"):
        Encoder(NAME, MODELS)
    assert server.requests == []


@pytest.mark.parametrize("file", ["card.json", "model.onnx", "tokenizer.json"])
def test_a_ready_model_that_is_damaged_later(source, file):
    hub.fetch(str(source), MODELS)
    (place,) = MODELS.iterdir()
    (place / file).write_text("spoilt")
    with pytest.raises(ModelError, match=f"Delete .*{place.name} and fetch"):
        load(source)
    (place / file).unlink()
    assert not hub.is_ready(str(source), MODELS)
    assert load(source).query("car").any()


def test_a_folder_that_cannot_be_made(source):
    MODELS.touch()
    with pytest.raises(ModelError, match="Cannot put the model"):
        hub.fetch(NAME, MODELS)


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: name != "onnx")
    with pytest.raises(MykgError, match="needs the semantic extra"):
        hub.fetch(NAME, MODELS)
