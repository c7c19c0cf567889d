"""Gets a model ready to run. Nothing else in this package uses the network."""

import hashlib
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from mygraph.core.errors import ModelError, MykgError, missing_extra
from mygraph.search.embedding.card import GRAPH, TOKENIZER, is_whole, local_folder, place_of
from mygraph.search.embedding.download import PINNED, download, shown_endpoint
from mygraph.search.embedding.published import Find, card_for, copy_external_weights, settings_in

_NEEDS = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
_SCRATCH = ".fetching-"
_DAY = 24 * 60 * 60


def is_ready(name: str, folder: Path) -> bool:
    return is_whole(place_of(name, folder))


def fetch(name: str, folder: Path) -> None:
    """Get a Hugging Face repository, or a folder laid out like one, ready under `folder`."""
    place = place_of(name, folder)
    if is_whole(place):
        return
    if not all(map(find_spec, _NEEDS)):
        raise missing_extra(f"The model {name}", "semantic")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _sweep(folder)
        with TemporaryDirectory(prefix=_SCRATCH, dir=folder, ignore_cleanup_errors=True) as scratch:
            built = Path(scratch, "built")
            built.mkdir()
            _build(name, _finder(name, Path(scratch, "downloads")), built)
            _publish(built, place)
    except OSError as error:
        raise ModelError(
            f"Cannot put the model {name} in {folder}: {error}. "
            "Check the permissions and the free space."
        ) from error


def _finder(name: str, downloads: Path) -> Find:
    if local := local_folder(name):
        return lambda file: local / file if (local / file).is_file() else None
    return partial(download, name, into=downloads)


def _build(name: str, find: Find, built: Path) -> None:
    from mygraph.search.embedding.runtime import Runner

    try:
        config = settings_in(find("config.json") or _lacks(name, "config.json"))
        shutil.copyfile(find(TOKENIZER) or _lacks(name, TOKENIZER), built / TOKENIZER)
        _graph(name, config, find, built / GRAPH)
        card = card_for(name, config, find, built / GRAPH)
        card.write(built)
        # A pinned model has had one version only, so its vectors need not be told apart.
        if name not in PINNED:
            replace(card, version=_digest(built)).write(built)
        # A model that cannot run must never count as ready.
        Runner(built).trial()
    except (MykgError, OSError):
        raise
    except Exception as error:  # The native libraries' errors have no other root.
        raise ModelError(
            f"The files of the model {name} are damaged or of an unknown form "
            f"({type(error).__name__}: {error}). Get them again, or choose another model."
        ) from error


def _graph(name: str, config: dict[str, Any], find: Find, target: Path) -> None:
    from mygraph.search.embedding import bert, runtime

    # A GPU provider hands many 8-bit operations back to the CPU.
    quantise = not runtime.gpu_providers()
    # Weights come first: a published graph is often four times the size, or rounded more roughly.
    if bert.can_convert(config) and (weights := find("model.safetensors")):
        bert.convert(config, weights, target, quantise=quantise)
        return
    files = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"]
    for file in files if quantise else reversed(files):
        if found := find(file):
            shutil.copyfile(found, target)
            copy_external_weights(name, file, find, target)
            return
    if bert.can_convert(config):
        _lacks(name, "model.safetensors or ONNX file")
    raise ModelError(
        f"The model {name} has no ONNX file, and is not a plain BERT (its type is "
        f"{config.get('model_type')}). Choose a BERT model, or one with onnx/model.onnx."
    )


def _digest(built: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(built.iterdir()):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]


def _lacks(name: str, file: str) -> NoReturn:
    origin = local_folder(name) or shown_endpoint()
    at = f" at the commit {PINNED[name]}" if name in PINNED else ""
    raise ModelError(
        f"Cannot find the model {name}: {origin} has no {file} for it{at}. "
        "Check the name, and give a public model or a folder that holds one."
    )


def _publish(built: Path, place: Path) -> None:
    """One rename, so that a reader finds all of the model or none of it."""
    if place.exists() and not is_whole(place):
        shutil.rmtree(place, ignore_errors=True)
    try:
        built.rename(place)
    except OSError:
        if not is_whole(place):  # Otherwise another process has just done the same work.
            raise


def _sweep(folder: Path) -> None:
    """A killed run leaves its downloads behind. A young folder may be a living run's."""
    for scratch in folder.glob(f"{_SCRATCH}*"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _DAY:
                shutil.rmtree(scratch)
