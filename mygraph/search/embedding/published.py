"""What a model's published files say about running it."""

import json
import logging
import re
import shutil
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from mygraph.core.errors import ModelError
from mygraph.search.embedding.card import CARD, GRAPH, TOKENIZER, Card, local_folder

log = logging.getLogger(__name__)

MAX_TOKENS = 256
# Gives one of the model's files by its name, or None.
Find = Callable[[str], Path | None]

_FILE_NAME = re.compile(r"\w[\w.-]*")
# sentence-transformers once had a flag for each kind of pooling, and now has a name.
_POOLINGS = {
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",  # The same, once the vector has length 1.
    "cls_token": "cls",
    "max_tokens": "max",
    "lasttoken": "lasttoken",
    "weightedmean_tokens": "weightedmean",
}


def settings_in(path: Path | None) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path else {}


def card_for(name: str, config: dict[str, Any], find: Find, graph: Path) -> Card:
    """From the files that sentence-transformers writes, where the model has them."""
    pooling = settings_in(find("1_Pooling/config.json"))
    trained_on = settings_in(find("sentence_bert_config.json")).get("max_seq_length")
    query_prefix, passage_prefix = _prefixes(name, find)
    modules = find("modules.json")
    if modules and any(each["type"].endswith("Dense") for each in json.loads(modules.read_bytes())):
        log.warning("%s ends in dense layers, which mykg does not run. It may rank badly.", name)
    if (query_prefix or passage_prefix) and pooling.get("include_prompt") is False:
        log.warning("%s leaves its prompt out of a vector, and mykg does not.", name)
    return Card(
        max_tokens=min(
            MAX_TOKENS, config.get("max_position_embeddings", MAX_TOKENS), trained_on or MAX_TOKENS
        ),
        query_prefix=query_prefix,
        passage_prefix=passage_prefix,
        # Such a graph rounds a whole batch to one scale, so texts would disturb each other.
        one_by_one=b"DynamicQuantize" in graph.read_bytes(),
        classifies=any("ForSequenceClassification" in k for k in config.get("architectures") or ()),
        pooling=_pooling(name, pooling),
    )


def copy_external_weights(name: str, file: str, find: Find, graph: Path) -> None:
    """A large ONNX file keeps its weights in other files, which must lie beside its copy."""
    import onnx

    model = onnx.load_model(graph, load_external_data=False).graph
    tensors = [*model.initializer, *(each.t for node in model.node for each in node.attribute)]
    entries = (entry for tensor in tensors for entry in tensor.external_data)
    for location in {entry.value for entry in entries if entry.key == "location"}:
        is_beside = _FILE_NAME.fullmatch(location) and location not in (CARD, GRAPH, TOKENIZER)
        if not (found := is_beside and find(str(PurePosixPath(file).with_name(location)))):
            raise ModelError(
                f"The model {name} keeps its weights in {location!r}, which is not a file beside "
                f"{file}. Get its files again, or choose another model."
            )
        shutil.copyfile(found, graph.with_name(location))


def _prefixes(name: str, find: Find) -> tuple[str, str]:
    """For a query, and for a passage."""
    settings = settings_in(find("config_sentence_transformers.json"))
    prompts = settings.get("prompts") or {}
    default = prompts.get(settings.get("default_prompt_name")) or ""
    query = prompts.get("query") or default
    passage = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or default
    # No file of E5's states the prefixes that it was trained with, so its name must.
    is_e5 = "e5" in re.split(r"[\W_]+", Path(local_folder(name) or name).name.lower())
    return ("query: ", "passage: ") if is_e5 and not (query or passage) else (query, passage)


def _pooling(name: str, settings: dict[str, Any]) -> str:
    named = settings.get("pooling_mode") or [
        flag for flag in _POOLINGS if settings.get(f"pooling_mode_{flag}")
    ]
    kinds = [_POOLINGS.get(kind, kind) for kind in ([named] if isinstance(named, str) else named)]
    if len(kinds) > 1 or not {*kinds} <= {*_POOLINGS.values()}:
        raise ModelError(
            f"The model {name} pools its tokens by {' and '.join(kinds)}, which mykg cannot do. "
            "Choose another model."
        )
    return kinds[0] if kinds else "mean"
