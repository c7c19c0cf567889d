"""Tiny real BERT models, and a loopback server that offers them as Hugging Face does."""

import hashlib
import json
import re
import string
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
# The characters that a byte-level tokenizer writes bytes as, so that no script is unknown.
_BYTES = [chr(code) for code in (*range(33, 127), *range(161, 173), *range(174, 324))]
_PAIRS = list(product(string.ascii_lowercase + string.digits, repeat=2))
_PIECES = _BYTES + ["".join(pair) for pair in _PAIRS]
_FIRST_WORD = len(SPECIAL) + len(_PIECES)
_FILE = re.compile(r"/(.+)/resolve/\w+/(.+)")
_SPELLING = 256  # Dimensions for the pieces. Two of them have a cosine of about ±1/16.


def embedder(folder, synonyms):
    """Words of one group are near each other. Any other word is only as near as its spelling.

    A text's vector is the sum of its tokens', and a listed word weighs as much as four pieces.
    """
    group_of = {word.lower(): number for number, group in enumerate(synonyms, 1) for word in group}
    width = _SPELLING + 32 * ((len(synonyms) + 1) // 16 + 1)
    weights = _blank(len(group_of), width)
    table = weights["embeddings.word_embeddings.weight"]
    spelling = np.random.default_rng(0).standard_normal((len(table), _SPELLING), np.float32)
    table[:, :_SPELLING] = (spelling - spelling.mean(axis=1, keepdims=True)) / _SPELLING**0.5
    table[: len(SPECIAL)] = 0
    table[[len(SPECIAL) + _PIECES.index(mark) for mark in string.punctuation]] = 0
    # Lone letters are in every text, so most of their length goes to an axis that is dropped.
    letters = [len(SPECIAL) + _PIECES.index(letter) for letter in string.ascii_lowercase]
    table[letters, _SPELLING:] = 5 * _axis(0, width - _SPELLING)
    weights["encoder.layer.0.output.LayerNorm.weight"][_SPELLING : _SPELLING + 2] = 0
    for row, group in enumerate(group_of.values(), _FIRST_WORD):
        table[row, _SPELLING:] = _axis(group, width - _SPELLING)
    weights["encoder.layer.0.output.LayerNorm.weight"][_SPELLING + 2 :] = 4
    weights["encoder.layer.0.output.LayerNorm.bias"][-1] = 1e-3  # An empty text has a direction.
    return _save(folder, [*group_of], weights)


def cross_encoder(folder, favourite):
    """Scores about 4 for a text that holds the word and -4 for any other, whatever the query."""
    width = 32
    weights = _blank(1, width, labels=1)
    plain, liked, in_text = (_axis(number, width) for number in range(3))
    weights["embeddings.word_embeddings.weight"][:] = plain
    weights["embeddings.word_embeddings.weight"][_FIRST_WORD] = liked
    weights["embeddings.token_type_embeddings.weight"][1] = in_text
    # Attention goes to the word if the text has it, else to the rest of the text, never the query.
    attention = "encoder.layer.0.attention"
    weights[f"{attention}.self.query.bias"][0] = 30
    weights[f"{attention}.self.key.weight"][0] = liked + 3 * in_text
    weights[f"{attention}.self.value.weight"][:] = np.outer(liked, liked)
    weights[f"{attention}.output.dense.weight"][:] = np.eye(width)
    weights["pooler.dense.weight"][0] = liked
    weights["classifier.weight"][0, 0] = 8
    weights["classifier.bias"][0] = -4
    return _save(folder, [favourite.lower()], weights)


def random_bert(folder, labels=0, width=64):
    """Two layers of four heads in which every weight matters. With labels, a classifier."""
    random = np.random.default_rng(0)
    weights = _blank(0, width, layers=2, labels=labels)
    for array in weights.values():
        array += random.standard_normal(array.shape, np.float32) / width**0.5
    return _save(folder, [], weights, heads=4)


def _axis(number, width):
    """Unit vectors at right angles, whose mean is zero, so that layer norm only scales them."""
    axis = np.zeros(width, np.float32)
    axis[2 * number : 2 * number + 2] = 0.5**0.5, -(0.5**0.5)
    return axis


def _blank(words, width, layers=1, labels=0):
    """Weights with which each layer passes its input on."""
    tables = {"word": _FIRST_WORD + words, "position": 512, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (n, width) for name, n in tables.items()}
    parts = {"embeddings.LayerNorm": (width,)}
    for layer in (f"encoder.layer.{number}" for number in range(layers)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            parts[f"{layer}.attention.{name}"] = (width, width)
        parts[f"{layer}.intermediate.dense"] = (96, width)
        parts[f"{layer}.output.dense"] = (width, 96)
        parts[f"{layer}.attention.output.LayerNorm"] = parts[f"{layer}.output.LayerNorm"] = (width,)
    if labels:
        parts |= {"pooler.dense": (width, width), "classifier": (labels, width)}
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return {
        name: np.full(shape, name.endswith("LayerNorm.weight"), np.float32)
        for name, shape in shapes.items()
    }


def _save(folder, words, weights, heads=1):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    classifies = "classifier.bias" in weights
    size, width = weights["embeddings.word_embeddings.weight"].shape
    config = {
        "model_type": "bert",
        "architectures": ["BertForSequenceClassification" if classifies else "BertModel"],
        "vocab_size": size,
        "hidden_size": width,
        "intermediate_size": 96,
        "max_position_embeddings": 512,
        "num_attention_heads": heads,
        "num_hidden_layers": sum(name.endswith("query.bias") for name in weights),
    }
    if classifies:
        weights = {
            name if name.startswith("classifier") else f"bert.{name}": array
            for name, array in weights.items()
        }
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(_tokenizer(words)))
    return folder


def _tokenizer(words):
    # Listed words are added tokens, which match only whole: "carpet" must not begin with "car".
    # Each also needs a place in the vocabulary, and one such as "db" has it already.
    vocabulary = {token: number for number, token in enumerate(SPECIAL + _PIECES)}
    for number, word in enumerate(words, _FIRST_WORD):
        if word in vocabulary:
            vocabulary[f"[unused{number}]"] = vocabulary[word]
        vocabulary[word] = number
    added = [
        {"id": vocabulary[token], "content": token, "lstrip": False, "rstrip": False}
        | {"special": token in SPECIAL, "single_word": token in words, "normalized": token in words}
        for token in SPECIAL + words
    ]
    as_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    return {
        "version": "1.0",
        "added_tokens": added,
        "normalizer": {"type": "BertNormalizer", "strip_accents": None}
        | {"clean_text": True, "handle_chinese_chars": True, "lowercase": True},
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [{"type": "BertPreTokenizer"}, as_bytes | {"use_regex": False}],
        },
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {"type": "BPE", "unk_token": "[UNK]", "vocab": vocabulary, "merges": _PAIRS},
    }


@dataclass
class Request:
    method: str
    path: str
    headers: dict


class Hub:
    """Serves `repositories`, a folder for each name, while it is open.

    A request whose path holds the text `failing` ("" for all of them) is answered with `status`.
    The client waits five seconds in all between its tries after a 500, and does not retry a 507.
    """

    def __init__(self, repositories=()):
        self.repositories = dict(repositories)
        self.requests = []
        self.failing, self.status = None, 500
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        # A request for the real hub is sent here too, and fails.
        self.environment = {"HF_ENDPOINT": self.url, "HTTPS_PROXY": self.url}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def downloads(self):
        """The names of the files that were asked for in full."""
        return [_FILE.fullmatch(r.path)[2] for r in self.requests if r.method == "GET"]

    def _answer(self, path):
        if self.failing is not None and self.failing in path:
            return self.status, {"Retry-After": "0"}, b""
        name, file = asked.groups() if (asked := _FILE.fullmatch(path)) else ("", "")
        if name not in self.repositories:
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        found = Path(self.repositories[name], file)
        if not found.is_file():
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        body = found.read_bytes()
        etag = hashlib.sha256(body).hexdigest()
        return 200, {"ETag": f'"{etag}"', "X-Repo-Commit": "c" * 40}, body


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server.hub
        headers = {name.lower(): value for name, value in self.headers.items()}
        hub.requests.append(Request(self.command, self.path, headers))
        status, fields, body = hub._answer(self.path)
        self.send_response(status)
        for name, value in {**fields, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_CONNECT = do_GET

    def log_message(self, *_):
        pass
