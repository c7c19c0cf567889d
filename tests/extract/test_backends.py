"""Each API through its real SDK."""

import json
import socket
import threading

import pytest
from conftest import edge, node, write
from standin import Answer

NOTE = "# Roof\n\nWe chose slate for the roof. The scaffold comes on Friday.\n"
FILLER = "Nothing else happened that day. " * 70  # so that a small window holds one note
SLATE = node("decision:use-slate", "Use slate for the roof", "We chose slate for the roof.")
INVENTED = node("decision:sell", "Sell the house", "We agreed to sell the house.")
GOOD = {"nodes": [SLATE], "edges": []}


@pytest.fixture(params=["claude", "responses", "chat", "ollama"])
def backend(request, model, monkeypatch):
    if request.param == "responses":
        monkeypatch.setenv("MYGRAPH_OPENAI_API", "responses")
    monkeypatch.setenv("MYGRAPH_WINDOW", "8192")
    name = request.param if request.param in ("claude", "ollama") else "openai"
    return ["--backend", name, "--model", "m", "--auto-accept-all"]


def test_only_what_the_note_says_is_merged_after_errors_that_pass(mykg, model, backend):
    wrong = edge("decision:use-slate", "CAUSES", "decision:sell", "slate made us sell")
    model.script = [Answer(status=429), Answer(status=500)]
    model.answer = lambda call: {"nodes": [SLATE, INVENTED], "edges": [wrong]}
    report = mykg.json("ingest", write("roof.md", NOTE), *backend)
    assert mykg.claims() == {"decision:use-slate"} and "sell" not in mykg.path.read_text()
    assert [r["reason"] for r in report["refused"]] == ["excerpt_not_in_source", "orphan_dst"]
    assert [call.is_repair for call in model.calls] == [False, False, False, True]
    used = {"calls": 4, "reused": 0, "input_tokens": 200, "output_tokens": 40}
    assert report["usage"] == {"backend": backend[1], "model": "m", **used}


def test_a_reply_that_cannot_be_used_fails_its_note_by_name(mykg, model, backend):
    cases = {
        "a-cut": (Answer(GOOD, end="cut"), "cut off"),
        "b-refused": (Answer(GOOD, end="refused"), "refused to answer|not the JSON"),
        "c-half": (json.dumps(GOOD)[:70], "not the JSON"),
        "d-shape": ({"claims": ["slate"]}, "not the JSON"),
        "e-good": (GOOD, ""),
        "f-items": ({"nodes": ["I cannot do this"], "edges": []}, "not the JSON"),
        "f-prose": ('I will not. {"nodes": [], "edges": []}', "not the JSON"),
        "g-empty": ("", "is empty"),
        "h-page": (Answer(raw=b"<html>Sign in</html>"), "not in the format of this API"),
        "i-error": (
            Answer(raw=b'{"error": {"message": "No GPU"}}'),
            "an error: No GPU|of this API",
        ),
        "i-other": (Answer(raw=b'{"hello": 1}'), "not in the format of this API"),
    }
    for name in cases:
        write(f"notes/{name}.md", f"{NOTE}{FILLER}{name}")
    model.answer = lambda call: cases[call.note.split()[-1]][0]
    errors = mykg.json("ingest", "notes", *backend, status=1)["errors"]
    failing = [(name, said) for name, (_, said) in cases.items() if said]
    for error, (name, said) in zip(errors, failing, strict=True):
        assert f"{name}.md: " in error and any(words in error for words in said.split("|")), error
    assert len(mykg.graph()["nodes"]) == 2

    model.answer, model.calls = lambda call: GOOD, []
    assert mykg.json("ingest", "notes", *backend)["skipped"] == 1
    assert sorted(call.note.split()[-1] for call in model.calls) == [name for name, _ in failing]


def test_a_wrong_key_stops_the_run(mykg, model, backend):
    for number in range(20):
        write(f"notes/{number}.md", f"{NOTE}{FILLER}{number}")
    model.answer = lambda call: Answer("invalid key", status=401)
    report = mykg.json("ingest", "notes", *backend, status=1)
    assert "401: invalid key. Check your key" in report["errors"][0]
    assert len(model.calls) <= 4 and (len(report["errors"]), len(report["unsent"])) == (1, 19)


def test_a_time_out_is_retried(mykg, model, backend):
    retried = threading.Event()

    def answer(call):
        retried.wait(60) if len(model.calls) == 1 else retried.set()
        return GOOD

    model.answer = answer
    mykg("ingest", write("roof.md", NOTE), *backend, env={"MYGRAPH_TIMEOUT": "1"})
    assert len(model.calls) >= 2 and mykg.claims() == {"decision:use-slate"}


def test_retries_count_towards_the_cap(mykg, model, backend):
    for number in range(6):
        write(f"notes/{number}.md", f"{NOTE}{FILLER}{number}")
    model.answer = lambda call: Answer("busy", status=503)
    report = mykg.json("ingest", "notes", *backend, "--max-calls", 2, status=1)
    assert len(model.calls) == report["usage"]["calls"] == 2 and "503: busy" in report["errors"][0]


def error_body(status, **error):
    return Answer(status=status, raw=json.dumps({"error": error}).encode())


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("openai", error_body(429, message="You exceeded your quota", type="insufficient_quota")),
        ("openai", error_body(200, message="Pay first", code=402)),
        ("claude", Answer("Your credit balance is too low to access the API.", status=400)),
        ("claude", Answer("You have reached your specified API usage limits.", status=400)),
        ("claude", error_body(429, details={"error_code": "enforced_spend_limit_reached"})),
        ("ollama", Answer("you (ana) have reached your session usage limit", status=429)),
    ],
)
def test_no_credit_stops_the_run(mykg, model, name, answer):
    for number in range(12):
        write(f"notes/{number}.md", f"{NOTE}{FILLER}{number}")
    model.answer = lambda call: answer
    report = mykg.json(
        "ingest", "notes", "--backend", name, status=1, env={"MYGRAPH_WINDOW": "8192"}
    )
    (error,) = report["errors"]
    assert "Add credit" in error and len(model.calls) <= 4 and len(report["unsent"]) == 11


def test_where_a_schema_is_refused_or_ignored_the_prompt_gives_it(mykg, model, backend):
    def answer(call):
        if call.body.get("think") is False:
            return "The roof is to be of slate."
        if named := {"output_config", "response_format", "text"} & call.body.keys():
            return Answer(f"{named.pop()}.format: Extra inputs are not permitted", status=400)
        assert "additionalProperties" in str(call.body | {"format": None})
        return f"```json\n{json.dumps(GOOD)}\n```"

    for number in range(8):
        write(f"notes/{number}.md", f"{NOTE}{FILLER}{number}")
    model.answer = answer
    assert mykg.json("ingest", "notes", *backend)["usage"]["calls"] == len(model.calls) <= 12
    assert mykg.claims() == {"decision:use-slate"}


def test_a_reply_is_judged_by_what_it_holds(mykg, model):
    def ingest(body, api, status):
        model.answer = lambda call: Answer(raw=json.dumps(body).encode())
        arguments = write("roof.md", NOTE), "--backend", "openai", "--auto-accept-all"
        return mykg("ingest", *arguments, env={"MYGRAPH_OPENAI_API": api}, status=status).stderr

    failed = {"status": "failed", "error": {"code": "invalid_prompt", "message": "It is flagged."}}
    assert "It is flagged" in ingest(failed | {"output": []}, "responses", 1)
    choice = {"message": {"content": json.dumps(GOOD)}, "finish_reason": "eos"}
    ingest({"choices": [choice]}, "chat", 0)
    assert mykg.claims() == {"decision:use-slate"}


@pytest.mark.parametrize(
    ("backend", "name", "is_cloud"),
    [
        ("ollama", "big:120b-cloud", True),
        ("ollama", "library/helper", True),
        ("openai", "helper:latest", True),
        ("claude", "big:Cloud", True),
        ("ollama", "word-cloud", False),
    ],
)
def test_ollamas_cloud_models_are_remote(mykg, model, backend, name, is_cloud):
    arguments = write("roof.md", NOTE), "--backend", backend, "--model", name
    said = mykg("ingest", *arguments).stderr
    assert ("passes your text on to ollama.com" in said) == ("at ollama.com" in said) == is_cloud
    assert ("one JSON object alone" in str(model.calls[0].body)) == is_cloud


def is_strict(schema):
    if schema["type"] == "array":
        return is_strict(schema["items"])
    return schema["type"] != "object" or (
        schema["additionalProperties"] is False
        and schema["required"] == list(schema["properties"])
        and all(map(is_strict, schema["properties"].values()))
    )


def test_what_each_api_is_sent(mykg, model):
    note = write("roof.md", f"{NOTE}<private>The key is under the mat.</private>")
    mykg("ingest", note, "--backend", "claude", env={"MYGRAPH_MODEL": "mine"})
    mykg("ingest", note, "--backend", "openai", env={"MYGRAPH_OPENAI_API": "responses"})
    mykg("ingest", note, "--backend", "openai", "--model", "local")
    mykg("ingest", note, env={"MYGRAPH_BACKEND": "ollama", "GEMMA_NUM_CTX": "16384"})
    assert not any("the mat" in json.dumps(call.body) for call in model.calls)
    claude, responses, chat, ollama = (call.body for call in model.calls)
    assert (claude["model"], chat["model"], ollama["model"]) == ("mine", "local", "gemma4:e4b")
    assert responses["store"] is False and responses["text"]["format"]["strict"]
    assert (ollama["truncate"], ollama["shift"]) == (False, False)
    assert ollama["options"]["num_ctx"] == 16384
    schema = claude["output_config"]["format"]["schema"]
    assert is_strict(schema) and schema == chat["response_format"]["json_schema"]["schema"]
    assert "maxItems" in ollama["format"]["properties"]["nodes"] and "maxItems" not in str(schema)


def service_account(url):
    from cryptography.hazmat.primitives import serialization as form
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(form.Encoding.PEM, form.PrivateFormat.PKCS8, form.NoEncryption())
    account = {"type": "service_account", "project_id": "p", "client_email": "a@p.example"}
    account |= {"private_key": pem.decode(), "token_uri": f"{url}/token"}
    return str(write("account.json", json.dumps(account)))


@pytest.mark.parametrize("cloud", ["foundry", "bedrock", "bedrock with keys", "vertex"])
def test_claude_through_a_cloud(mykg, model, cloud):
    aws = {"ANTHROPIC_BEDROCK_BASE_URL": model.url, "AWS_REGION": "eu-west-1"}
    invoke = "/model/global.anthropic.claude-sonnet-5-6/invoke"
    env, path, credential = {
        "foundry": (
            {"ANTHROPIC_FOUNDRY_BASE_URL": model.url, "ANTHROPIC_FOUNDRY_API_KEY": "azure-key"},
            *("/v1/messages", "azure-key"),
        ),
        "bedrock": (aws | {"AWS_BEARER_TOKEN_BEDROCK": "aws-token"}, invoke, "Bearer aws-token"),
        "bedrock with keys": (
            aws | {"AWS_ACCESS_KEY_ID": "AKID", "AWS_SECRET_ACCESS_KEY": "secret"},
            *(invoke, "Credential=AKID/"),
        ),
        "vertex": (
            {"ANTHROPIC_VERTEX_BASE_URL": model.url, "CLOUD_ML_REGION": "global"}
            | {"ANTHROPIC_PROVIDER": "google-vertex", "ANTHROPIC_VERTEX_PROJECT_ID": "p"}
            | {"GOOGLE_APPLICATION_CREDENTIALS": service_account(model.url)},
            *("/models/claude-sonnet-5-6:rawPredict", "Bearer google-token"),
        ),
    }[cloud]
    model.answer = lambda call: GOOD
    mykg("ingest", write("roof.md", NOTE), "--backend", "claude", "--auto-accept-high", env=env)
    (call,) = model.calls
    assert call.path.endswith(path) and credential in str(call.headers)
    assert "test-key" not in str(call.headers) and mykg.claims() == {"decision:use-slate"}


def test_errors_that_last_say_what_to_do(mykg, model):
    def error(backend, answer=None, **env):
        model.answer, model.calls = lambda call: answer, []
        return mykg("ingest", "roof.md", "--backend", backend, status=1, env=env).stderr

    write("roof.md", NOTE)
    assert "roof.md: 127.0.0.1" in error("openai", Answer(status=500)) and len(model.calls) == 5
    assert "ollama pull gemma4:e4b" in error("ollama", Answer("model not found", status=404))
    overlong = Answer("the input length exceeds the context length", status=400)
    assert "told not to cut" in error("ollama", overlong)
    assert "Set ANTHROPIC_API_KEY" in error("claude", ANTHROPIC_API_KEY="")
    assert "Set OPENAI_API_KEY" in error("openai", OPENAI_BASE_URL="")
    assert "MYGRAPH_WINDOW is 'big'" in error("ollama", MYGRAPH_WINDOW="big")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"0.0.0.0:{closed.getsockname()[1]}"
        assert "`ollama serve`" in error("ollama", OLLAMA_BASE_URL="", OLLAMA_HOST=address)
    write("hidden/ollama.py", "raise ImportError")
    assert 'pip install ".[ollama]"' in error("ollama", PYTHONPATH="hidden")
    assert not mykg.path.exists()
